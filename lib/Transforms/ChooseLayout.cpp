//===- ChooseLayout.cpp - Rewrite ops onto permuted tensors ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "AxisOrder.h"
#include "StoredTensors.h"

#include "onnxcc/Dialect/Kernel/Extents.h"
#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Support/DeadOps.h"
#include "onnxcc/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

namespace onnxcc {
#define GEN_PASS_DEF_CHOOSELAYOUT
#include "onnxcc/Transforms/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

template <typename T>
static SmallVector<T> pickAxes(ArrayRef<T> items, const Order &order) {
  SmallVector<T> picked;
  for (unsigned axis : order)
    picked.push_back(items[axis]);
  return picked;
}

static RankedTensorType getPermutedType(Value tensor, const Order &order) {
  auto type = cast<RankedTensorType>(tensor.getType());
  return type.clone(pickAxes(type.getShape(), order));
}

static unsigned getPosition(const Order &order, unsigned item) {
  return llvm::find(order, item) - order.begin();
}

namespace {
/// Each `rewrite` builds an op's counterpart on stored tensors, or declines.
class LayoutRewriter {
public:
  explicit LayoutRewriter(MLIRContext *context) : b(context) {}
  void run(ModuleOp module);

private:
  void visit(Block &block);
  bool rewrite(GenericOp op);
  bool rewrite(tensor::CollapseShapeOp op);
  bool rewrite(tensor::ExpandShapeOp op);
  bool rewrite(tensor::ConcatOp op);
  bool rewrite(tensor::PadOp op);
  bool rewrite(tensor::ExtractSliceOp op);
  bool forwardTranspose(GenericOp op);
  void redirectExtract(tensor::ExtractOp op);
  Value trimToLoops(Value input, AffineMap map, ArrayRef<int64_t> extents);
  Order getCommonOrder(ValueRange sources, Value result);

  OpBuilder b;
  StoredTensors stored;
  VectorInputs vectorInputs;
  SmallVector<Operation *> replaced;
};

struct ChooseLayoutPass : onnxcc::impl::ChooseLayoutBase<ChooseLayoutPass> {
  void runOnOperation() override {
    if (failed(expectStage(getOperation(), Stage::Linalg, Stage::Linalg)))
      return signalPassFailure();
    LayoutRewriter(&getContext()).run(getOperation());
  }
};
} // namespace

/// A transpose is only another order for its input's storage.
bool LayoutRewriter::forwardTranspose(GenericOp op) {
  if (op.getNumDpsInputs() != 1 || op.getNumReductionLoops() != 0 ||
      op.getBody()->getTerminator()->getOperand(0) !=
          op.getBody()->getArgument(0))
    return false;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  Value input = op.getInputs()[0], result = op.getResult(0);
  Order from = stored.getOrder(input), to;
  for (unsigned axis : from) {
    std::optional<unsigned> position =
        maps[1].getResultPosition(maps[0].getResult(axis));
    if (!position || llvm::is_contained(to, *position))
      return false;
    to.push_back(*position);
  }
  if (to.size() != getNonUnitAxes(result).size() ||
      getPermutedType(input, from) != getPermutedType(result, to))
    return false;
  stored.set(result, stored.get(input, from), to);
  return true;
}

/// Once a unit loop is gone, `i + k` may be a plain `k` that covers only the
/// start of an axis, which linalg does not allow.
Value LayoutRewriter::trimToLoops(Value input, AffineMap map,
                                  ArrayRef<int64_t> extents) {
  auto type = cast<RankedTensorType>(input.getType());
  SmallVector<OpFoldResult> sizes;
  for (auto [axis, expr] : llvm::enumerate(map.getResults())) {
    auto dim = dyn_cast<AffineDimExpr>(expr);
    int64_t extent = dim ? extents[dim.getPosition()] : ShapedType::kDynamic;
    if (ShapedType::isDynamic(extent) || extent == type.getDimSize(axis))
      continue;
    if (sizes.empty())
      sizes = createExtents(b, input);
    sizes[axis] = b.getIndexAttr(extent);
  }
  if (sizes.empty())
    return input;
  return tensor::ExtractSliceOp::create(
      b, input.getLoc(), input,
      SmallVector<OpFoldResult>(sizes.size(), b.getIndexAttr(0)), sizes,
      SmallVector<OpFoldResult>(sizes.size(), b.getIndexAttr(1)));
}

void LayoutRewriter::redirectExtract(tensor::ExtractOp op) {
  Order order = stored.getOrder(op);
  SmallVector<Value> indices(op.getIndices());
  op.getTensorMutable().set(stored.get(op.getTensor(), order));
  op.getIndicesMutable().assign(pickAxes<Value>(indices, order));
}

bool LayoutRewriter::rewrite(GenericOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (op.getNumResults() != 1 || !maps.back().isProjectedPermutation() ||
      !llvm::all_of(op.getInputs().getTypes(), llvm::IsaPred<TensorType>))
    return false;
  if (forwardTranspose(op))
    return true;

  GenericLayout layout = chooseGenericLayout(op, stored, vectorInputs);
  unsigned numLoops = layout.loops.size();
  SmallVector<AffineExpr> renamed(op.getNumLoops(), b.getAffineConstantExpr(0));
  SmallVector<utils::IteratorType> iterators;
  Order resultOrder;
  for (auto [position, loop] : llvm::enumerate(layout.loops)) {
    renamed[loop] = b.getAffineDimExpr(position);
    std::optional<unsigned> axis =
        maps.back().getResultPosition(b.getAffineDimExpr(loop));
    if (axis)
      resultOrder.push_back(*axis);
    iterators.push_back(axis ? utils::IteratorType::parallel
                             : utils::IteratorType::reduction);
  }
  layout.inputs.push_back(resultOrder);

  SmallVector<int64_t> extents =
      pickAxes<int64_t>(getLoopExtents(op), layout.loops);
  SmallVector<Value> operands;
  for (auto [operand, order, map] :
       llvm::zip_equal(op->getOperands(), layout.inputs, maps)) {
    map = AffineMap::get(op.getNumLoops(), 0, pickAxes(map.getResults(), order),
                         b.getContext())
              .replaceDimsAndSymbols(renamed, {}, numLoops, 0);
    operands.push_back(stored.get(operand, order));
    if (operands.size() < maps.size())
      operands.back() = trimToLoops(operands.back(), map, extents);
  }
  Value init = operands.pop_back_val();
  auto generic = GenericOp::create(b, op.getLoc(), init.getType(), operands,
                                   init, maps, iterators);
  generic.getRegion().takeBody(op.getRegion());
  generic.getBody()->walk([&](Operation *inner) {
    if (auto extract = dyn_cast<tensor::ExtractOp>(inner))
      redirectExtract(extract);
    auto index = dyn_cast<linalg::IndexOp>(inner);
    if (!index)
      return;
    if (llvm::is_contained(layout.loops, index.getDim()))
      return index.setDim(getPosition(layout.loops, index.getDim()));
    OpBuilder inside(index);
    index.replaceAllUsesWith(
        inside.create<arith::ConstantIndexOp>(index.getLoc(), 0).getResult());
    index.erase();
  });
  stored.set(op.getResult(0), generic.getResult(0), resultOrder);
  if (layout.givesScores)
    stored.markScores(op.getResult(0));
  return true;
}

bool LayoutRewriter::rewrite(tensor::CollapseShapeOp op) {
  SmallVector<ReassociationIndices> groups = op.getReassociationIndices();
  Order current = stored.getOrder(op.getSrc());
  SmallVector<Order> members(groups.size());
  for (auto [group, kept] : llvm::zip_equal(groups, members))
    for (int64_t axis : group)
      if (llvm::is_contained(current, axis))
        kept.push_back(axis);

  // Each group must be adjacent and in order. It goes where its last axis is.
  Order resultOrder = getNonUnitAxes(op);
  if (llvm::any_of(resultOrder,
                   [&](unsigned axis) { return members[axis].empty(); }))
    return false;
  llvm::sort(resultOrder, [&](unsigned x, unsigned y) {
    return getPosition(current, members[x].back()) <
           getPosition(current, members[y].back());
  });
  Order sourceOrder;
  SmallVector<ReassociationIndices> storedGroups;
  for (unsigned axis : resultOrder) {
    storedGroups.emplace_back();
    for (unsigned member : members[axis]) {
      storedGroups.back().push_back(sourceOrder.size());
      sourceOrder.push_back(member);
    }
  }
  if (sourceOrder.size() != current.size())
    return false;
  Value result = stored.get(op.getSrc(), sourceOrder);
  if (sourceOrder.size() != resultOrder.size())
    result = tensor::CollapseShapeOp::create(
        b, op.getLoc(), getPermutedType(op, resultOrder), result, storedGroups);
  stored.set(op, result, resultOrder);
  return true;
}

bool LayoutRewriter::rewrite(tensor::ExpandShapeOp op) {
  SmallVector<ReassociationIndices> groups = op.getReassociationIndices();
  Order sourceOrder = stored.getOrder(op.getSrc()), resultOrder;
  SmallVector<ReassociationIndices> storedGroups;
  for (unsigned axis : sourceOrder) {
    storedGroups.emplace_back();
    for (int64_t member : groups[axis]) {
      if (op.getType().getDimSize(member) == 1)
        continue;
      storedGroups.back().push_back(resultOrder.size());
      resultOrder.push_back(member);
    }
    if (storedGroups.back().empty())
      return false;
  }
  if (resultOrder.size() != getNonUnitAxes(op).size())
    return false;
  Value result = stored.get(op.getSrc(), sourceOrder);
  if (sourceOrder.size() != resultOrder.size())
    result = tensor::ExpandShapeOp::create(
        b, op.getLoc(), getPermutedType(op, resultOrder), result, storedGroups,
        pickAxes<OpFoldResult>(op.getMixedOutputShape(), resultOrder));
  stored.set(op, result, resultOrder);
  return true;
}

/// One order for tensors of equal rank, with each axis that is not unit in all.
Order LayoutRewriter::getCommonOrder(ValueRange sources, Value result) {
  Order order = getNonUnitAxes(result), leader;
  for (Value source : sources) {
    Order own = stored.getOrder(source);
    order.append(own);
    if (std::pair(own.size(), !llvm::is_sorted(own)) >
        std::pair(leader.size(), !llvm::is_sorted(leader)))
      leader = own;
  }
  llvm::sort(order);
  order.erase(llvm::unique(order), order.end());
  return followOrder(order, leader);
}

bool LayoutRewriter::rewrite(tensor::ConcatOp op) {
  Order order = getCommonOrder(op.getInputs(), op);
  // A cache comes from the caller and goes back, and is larger than the rest.
  if (isa<BlockArgument>(op.getInputs().front()) &&
      llvm::any_of(op->getUsers(), [](Operation *user) {
        return user->hasTrait<OpTrait::IsTerminator>();
      }))
    llvm::sort(order);
  if (!llvm::is_contained(order, op.getDim()))
    return false;
  SmallVector<Value> inputs;
  for (Value input : op.getInputs())
    inputs.push_back(stored.get(input, order));
  stored.set(op,
             tensor::ConcatOp::create(b, op.getLoc(),
                                      getPermutedType(op, order),
                                      getPosition(order, op.getDim()), inputs),
             order);
  return true;
}

bool LayoutRewriter::rewrite(tensor::PadOp op) {
  Value value = op.getConstantPaddingValue();
  if (!value)
    return false;
  if (value.getParentRegion() == &op.getRegion())
    value = b.clone(*value.getDefiningOp())->getResult(0);
  Order order = getCommonOrder(op.getSource(), op);
  stored.set(op,
             tensor::PadOp::create(
                 b, op.getLoc(), getPermutedType(op, order),
                 stored.get(op.getSource(), order),
                 pickAxes<OpFoldResult>(op.getMixedLowPad(), order),
                 pickAxes<OpFoldResult>(op.getMixedHighPad(), order), value),
             order);
  return true;
}

bool LayoutRewriter::rewrite(tensor::ExtractSliceOp op) {
  if (op.getSourceType().getRank() != op.getType().getRank())
    return false;
  Order order = getCommonOrder(op.getSource(), op);
  stored.set(op,
             tensor::ExtractSliceOp::create(
                 b, op.getLoc(), getPermutedType(op, order),
                 stored.get(op.getSource(), order),
                 pickAxes<OpFoldResult>(op.getMixedOffsets(), order),
                 pickAxes<OpFoldResult>(op.getMixedSizes(), order),
                 pickAxes<OpFoldResult>(op.getMixedStrides(), order)),
             order);
  return true;
}

void LayoutRewriter::visit(Block &block) {
  // Rewriting adds ops after earlier values, so list the original ones first.
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    b.setInsertionPoint(op);
    bool rewritten =
        TypeSwitch<Operation *, bool>(op)
            .Case<GenericOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
                  tensor::ConcatOp, tensor::PadOp, tensor::ExtractSliceOp>(
                [&](auto typed) { return rewrite(typed); })
            .Default(false);
    if (rewritten) {
      replaced.push_back(op);
      continue;
    }
    for (OpOperand &operand : op->getOpOperands())
      operand.set(stored.getWhole(operand.get()));
    for (Region &region : op->getRegions())
      for (Block &inner : region)
        visit(inner);
  }
}

void LayoutRewriter::run(ModuleOp module) {
  vectorInputs = findKeysAndValues(module);
  visit(*module.getBody());
  for (Operation *op : llvm::reverse(replaced))
    op->erase();
  // Forms that nobody asked for would count as uses and prevent fusion.
  eraseDeadOps(*module.getBody());
}
