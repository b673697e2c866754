//===- FuseElementwise.cpp - Merge elementwise generics -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Ops are visited from last to first. Each gathers the whole cone of producers
// that only it uses and is rebuilt once, which keeps the pass linear where
// merging pair by pair would not be, and handles values that are used twice,
// as in x * sigmoid(x).
//
//===----------------------------------------------------------------------===//

#include "Scores.h"

#include "onnxcc/Dialect/Kernel/Extents.h"
#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Transforms/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

#include <map>

namespace onnxcc {
#define GEN_PASS_DEF_FUSEELEMENTWISE
#include "onnxcc/Transforms/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

/// Bounds a fused body, so that long chains do not run out of registers.
static constexpr size_t maxFusedOps = 64;

/// Whether `op` only moves elements, so that repeating it costs nothing.
static bool onlyMovesElements(GenericOp op) {
  return llvm::all_of(op.getBody()->without_terminator(), [](Operation &inner) {
    return inner.hasTrait<OpTrait::ConstantLike>();
  });
}

/// Whether `op` reads across memory as it writes along it.
static bool turnsLastAxis(GenericOp op) {
  return op.getNumLoops() > 2 &&
         llvm::any_of(op.getIndexingMapsArray(), [](AffineMap map) {
           unsigned last = map.getNumDims() - 1;
           return map.isFunctionOfDim(last) &&
                  !map.getResults().back().isFunctionOfDim(last);
         });
}

/// Whether `op` can run in registers at the end of the reduction before it.
static bool canBeEpilogue(GenericOp op) {
  return llvm::any_of(op.getInputs(), [](Value input) {
    auto producer = input.getDefiningOp<GenericOp>();
    if (!producer || producer.getNumReductionLoops() == 0)
      return false;
    Structure structure = getStructure(producer);
    return structure == Structure::Contraction ||
           structure == Structure::Window;
  });
}

namespace {
/// A root and the producers that are merged into it.
class Cone {
public:
  Cone(GenericOp root, DenseMap<Operation *, size_t> &positions);
  /// Replaces the root, and erases the producers that nothing else uses.
  void fuse();

private:
  void add(GenericOp op, AffineMap loops);
  AffineMap getLoopsIfFusible(GenericOp producer);
  AffineMap getRootMap(OpOperand &operand);
  Value inlineBody(OpBuilder &b, GenericOp op);

  GenericOp root;
  DenseMap<Operation *, size_t> &positions;
  /// Each member's loops in terms of the root's, consumers first.
  llvm::MapVector<Operation *, AffineMap> members;
  std::map<size_t, GenericOp> candidates;
  /// The members that also serve ops outside the cone.
  SmallPtrSet<Operation *, 4> shared;

  Block *body = nullptr;
  llvm::MapVector<std::pair<Value, AffineMap>, Value> inputs;
  DenseMap<Operation *, Value> computed;
};

struct FuseElementwisePass
    : onnxcc::impl::FuseElementwiseBase<FuseElementwisePass> {
  void runOnOperation() override;
};
} // namespace

Cone::Cone(GenericOp root, DenseMap<Operation *, size_t> &positions)
    : root(root), positions(positions) {
  add(root,
      AffineMap::getMultiDimIdentityMap(root.getNumLoops(), root.getContext()));
  // The latest candidate has met all the members that may use it.
  while (!candidates.empty() && members.size() < maxFusedOps) {
    GenericOp producer =
        candidates.extract(std::prev(candidates.end())).mapped();
    if (AffineMap loops = getLoopsIfFusible(producer))
      add(producer, loops);
  }
}

void Cone::add(GenericOp op, AffineMap loops) {
  members[op] = loops;
  for (Value input : op.getInputs())
    if (auto producer = input.getDefiningOp<GenericOp>())
      if (producer->getBlock() == root->getBlock())
        candidates[positions.lookup(producer)] = producer;
}

/// Where a member reads `operand`, in terms of the root's loops.
AffineMap Cone::getRootMap(OpOperand &operand) {
  auto member = cast<GenericOp>(operand.getOwner());
  return member.getMatchingIndexingMap(&operand).compose(
      members.lookup(member));
}

AffineMap Cone::getLoopsIfFusible(GenericOp producer) {
  if (producer.getNumReductionLoops() != 0 ||
      getStructure(producer) != Structure::Map)
    return {};
  bool free = onlyMovesElements(producer);
  bool reduces = root.getNumReductionLoops() != 0;
  if (reduces && canBeEpilogue(producer))
    return {};
  // The layout chose a transposition here so that the reduction reads well.
  if (reduces && free && producer.getNumDpsInputs() == 1 &&
      producer.getIndexingMapsArray()[0].isPermutation())
    return {};

  // And here, so that each head's scores read their own bias along memory.
  if (free && turnsLastAxis(producer) &&
      llvm::any_of(producer->getUsers(), [](Operation *user) {
        return llvm::any_of(user->getOperands(),
                            [](Value x) { return comesFromProduct(x); });
      }))
    return {};

  free = free || (isComputedMask(producer.getResult(0)) &&
                  llvm::all_of(producer->getUses(), [&](OpOperand &use) {
                    return !members.contains(use.getOwner()) ||
                           endsInLastLoops(getRootMap(use));
                  }));

  AffineMap loops;
  for (OpOperand &use : producer->getUses()) {
    Operation *user = use.getOwner();
    if (!members.contains(user) || shared.contains(user)) {
      if (!free || canBeEpilogue(producer))
        return {};
      shared.insert(producer);
    }
    if (!members.contains(user))
      continue;
    AffineMap map = getRootMap(use);
    if (cast<GenericOp>(user).isDpsInit(&use) || (loops && loops != map))
      return {};
    loops = map;
  }
  return loops.isPermutation() || (free && loops.isProjectedPermutation())
             ? loops
             : AffineMap();
}

Value Cone::inlineBody(OpBuilder &b, GenericOp op) {
  IRMapping mapping;
  for (OpOperand *operand : op.getDpsInputOperands()) {
    BlockArgument argument = op.getMatchingBlockArgument(operand);
    Value element = computed.lookup(operand->get().getDefiningOp());
    if (!element) {
      Value &input = inputs[{operand->get(), getRootMap(*operand)}];
      if (!input)
        input = body->insertArgument(body->getNumArguments() - 1,
                                     argument.getType(), argument.getLoc());
      element = input;
    }
    mapping.map(argument, element);
  }
  if (op == root)
    mapping.map(op.getBody()->getArguments().back(),
                body->getArguments().back());
  for (Operation &inner : op.getBody()->without_terminator())
    if (auto index = dyn_cast<linalg::IndexOp>(b.clone(inner, mapping)))
      index.setDim(members.lookup(op).getDimPosition(index.getDim()));
  return mapping.lookupOrDefault(op.getBody()->getTerminator()->getOperand(0));
}

void Cone::fuse() {
  if (members.size() == 1)
    return;
  SmallVector<Location> locations;
  for (auto [member, loops] : llvm::reverse(members))
    locations.push_back(member->getLoc());
  Location loc = FusedLoc::get(root.getContext(), locations);
  Value init = root.getOutputs()[0];
  Region region;
  OpBuilder b(root.getContext());
  body = b.createBlock(&region, {}, getElementTypeOrSelf(init), loc);
  for (auto [member, loops] : llvm::reverse(members)) {
    Value element = inlineBody(b, cast<GenericOp>(member));
    computed[member] = element;
  }
  linalg::YieldOp::create(b, loc, computed.lookup(root));

  b.setInsertionPoint(root);
  SmallVector<Value> operands;
  SmallVector<AffineMap> maps;
  for (auto [input, argument] : inputs) {
    operands.push_back(input.first);
    maps.push_back(input.second);
  }
  // A reduction loop whose extent came from a merged op keeps it this way.
  for (unsigned loop = root.getNumParallelLoops(); loop < root.getNumLoops();
       ++loop) {
    AffineExpr dim = b.getAffineDimExpr(loop);
    if (llvm::any_of(maps,
                     [&](AffineMap map) { return map.getResultPosition(dim); }))
      continue;
    auto [tensor, axis] = getLoopSource(root, loop);
    operands.push_back(tensor::EmptyOp::create(
        b, loc, createExtent(b, tensor, axis), b.getI8Type()));
    maps.push_back(AffineMap::get(root.getNumLoops(), 0, dim));
    body->insertArgument(body->getNumArguments() - 1, b.getI8Type(), loc);
  }
  maps.push_back(root.getIndexingMapsArray().back());
  auto fused = GenericOp::create(b, loc, init.getType(), operands, init, maps,
                                 root.getIteratorTypesArray());
  fused.getRegion().takeBody(region);
  root->replaceAllUsesWith(fused);
  for (auto [member, loops] : members) {
    if (!member->use_empty())
      continue;
    positions.erase(member);
    member->erase();
  }
}

/// Contractions and windows read each input many times, so they merge nothing.
static bool takesProducers(GenericOp op) {
  Structure structure = getStructure(op);
  if (structure == Structure::Map || structure == Structure::Row)
    return true;
  return structure == Structure::Window &&
         llvm::all_of(op.getIndexingMapsArray(), [](AffineMap map) {
           return map.isProjectedPermutation();
         });
}

void FuseElementwisePass::runOnOperation() {
  if (failed(expectStage(getOperation(), Stage::Linalg, Stage::Linalg)))
    return signalPassFailure();
  SmallVector<GenericOp> generics;
  DenseMap<Operation *, size_t> positions;
  getOperation().walk([&](GenericOp op) {
    positions[op] = generics.size();
    generics.push_back(op);
  });
  for (GenericOp op : llvm::reverse(generics)) {
    if (positions.contains(op) && takesProducers(op))
      Cone(op, positions).fuse();
  }
}
