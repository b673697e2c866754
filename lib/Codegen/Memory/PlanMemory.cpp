//===- PlanMemory.cpp - One arena, laid out by liveness -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Allocations and releases are replayed in program order. Static blocks get
// fixed offsets. Dynamic ones share slots after them, each as large as its
// largest tenant, which the entry function works out on every call.
//
//===----------------------------------------------------------------------===//

#include "BlockHistory.h"
#include "HoistSizes.h"
#include "Storage.h"

#include "onnxcc/Codegen/Memory/Passes.h"
#include "onnxcc/Codegen/Machine/CostModel.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Dialect/Runtime/Runtime.h"
#include "onnxcc/Runtime/ABI.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"


namespace onnxcc {
#define GEN_PASS_DEF_PLANMEMORY
#include "onnxcc/Codegen/Memory/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;

/// No machine has this much memory. Larger blocks are left to fail on their
/// own, so that sums of planned sizes cannot overflow.
static constexpr int64_t maxPlannedBytes = int64_t(1) << 44;

namespace {
struct PlanMemoryPass : onnxcc::impl::PlanMemoryBase<PlanMemoryPass> {
  void runOnOperation() override;
};
} // namespace

/// What the scalars in front of `end` would be for usual sizes of the inputs.
static DenseMap<Value, Attribute> guessScalars(Operation *end) {
  DenseMap<Value, Attribute> guesses;
  for (Operation &op :
       llvm::make_range(end->getBlock()->begin(), end->getIterator())) {
    if (auto dim = dyn_cast<runtime::InputDimOp>(op)) {
      guesses[dim] = Builder(&op).getIndexAttr(
          dim.getAxis() == 0 ? cost::guessedBatch : cost::guessedLength);
      continue;
    }
    SmallVector<Attribute> operands = llvm::map_to_vector(
        op.getOperands(), [&](Value operand) { return guesses.lookup(operand); });
    // Folding may change an op.
    OwningOpRef<Operation *> copy = op.clone();
    SmallVector<OpFoldResult> results;
    if (succeeded(copy.get()->fold(operands, results)) && results.size() == 1) {
      auto value = dyn_cast<Value>(results[0]);
      guesses[op.getResult(0)] =
          value ? guesses.lookup(value) : cast<Attribute>(results[0]);
    }
  }
  return guesses;
}

/// Emits the offset of each slot, and then the end of the last.
static SmallVector<Value> createOffsets(OpBuilder &b, Location loc,
                                        ArrayRef<SetVector<Value>> tenantSizes,
                                        int64_t start) {
  auto constant = [&](int64_t value) -> Value {
    return b.create<arith::ConstantIndexOp>(loc, value);
  };
  SmallVector<Value> offsets = {constant(start)};
  for (const SetVector<Value> &sizes : tenantSizes) {
    Value largest = sizes.front();
    for (Value size : llvm::drop_begin(sizes))
      largest = arith::MaxUIOp::create(b, loc, largest, size);
    // Past the limit the arena cannot be had, which is reported as an error.
    Value bounded =
        arith::MinUIOp::create(b, loc, largest, constant(8 * maxPlannedBytes));
    Value end = arith::AddIOp::create(b, loc, offsets.back(), bounded);
    end = arith::AddIOp::create(b, loc, end, constant(OnnxccAlignment - 1));
    offsets.push_back(
        arith::AndIOp::create(b, loc, end, constant(-OnnxccAlignment)));
  }
  return offsets;
}

void PlanMemoryPass::runOnOperation() {
  if (failed(expectStage(getOperation(), Stage::Buffers, Stage::Affine)))
    return signalPassFailure();
  auto stop = [](kernel::GroupOp) { return WalkResult::interrupt(); };
  if (!getOperation().walk(stop).wasInterrupted())
    advanceStage(getOperation(), Stage::Affine);
  auto model = getOperation().lookupSymbol<func::FuncOp>("main");
  if (!model || !model.getBody().hasOneBlock() ||
      !model.getOps<runtime::ArenaOp>().empty())
    return;
  Block &entry = model.front();
  Operation *boundary = hoistSizes(entry);

  DenseMap<Value, Attribute> guesses = guessScalars(boundary);

  /// The blocks of one kind, and their numbers in its history.
  struct Area {
    llvm::MapVector<Value, unsigned> blocks;
    BlockHistory history;
  } fixed, dynamic;
  SmallVector<Operation *> releases;
  model.walk([&](Operation *op) {
    for (Area *area : {&fixed, &dynamic}) {
      if (isa<runtime::ReleaseOp>(op) &&
          area->blocks.contains(op->getOperand(0))) {
        area->history.release(area->blocks.lookup(op->getOperand(0)));
        releases.push_back(op);
      }
    }
    auto allocate = dyn_cast<runtime::AllocateOp>(op);
    if (!allocate || llvm::any_of(op->getUsers(), [](Operation *user) {
          return isControlFlow(user) || isa<runtime::GrowOp>(user);
        }))
      return;
    Value size = allocate.getBytes();
    if (std::optional<int64_t> bytes = getConstantIntValue(size)) {
      if (*bytes < 0 || *bytes > maxPlannedBytes)
        return;
      auto rounded = static_cast<int64_t>(
          llvm::alignTo(std::max<int64_t>(*bytes, 1), OnnxccAlignment));
      fixed.blocks[allocate] = fixed.history.allocate(rounded);
    } else if (op->getBlock() == &entry && size.getParentBlock() == &entry &&
               size.getDefiningOp() &&
               size.getDefiningOp()->isBeforeInBlock(boundary)) {
      // Only here is a size sure to be valid: a branch may never be taken.
      auto guess = dyn_cast_or_null<IntegerAttr>(guesses.lookup(size));
      dynamic.blocks[allocate] = dynamic.history.allocate(
          std::clamp<int64_t>(guess ? guess.getInt() : 0, 0, maxPlannedBytes));
    }
  });
  if (fixed.blocks.empty() && dynamic.blocks.empty())
    return;

  BlockHistory::Offsets offsets = fixed.history.chooseOffsets();
  BlockHistory::Slots slots = dynamic.history.chooseSlots();
  SmallVector<SetVector<Value>> tenantSizes(slots.sizes.size());
  for (auto [block, number] : dynamic.blocks)
    tenantSizes[slots.ofBlock[number]].insert(
        block.getDefiningOp<runtime::AllocateOp>().getBytes());

  OpBuilder b(boundary);
  SmallVector<Value> starts =
      createOffsets(b, model.getLoc(), tenantSizes, offsets.end);
  Value arena = runtime::ArenaOp::create(b, model.getLoc(), starts.back());
  for (Operation *release : releases)
    release->erase();
  auto place = [&](Value block, const Poly &offset) {
    b.setInsertionPoint(block.getDefiningOp());
    block.replaceAllUsesWith(
        createFlatView(b, block.getLoc(), arena, offset, b.getI8Type()));
    block.getDefiningOp()->erase();
  };
  for (auto [block, number] : fixed.blocks)
    place(block, offsets.ofBlock[number]);
  for (auto [block, number] : dynamic.blocks)
    place(block, Poly::variable(starts[slots.ofBlock[number]]));
}
