//===- PlanMemory.cpp - One arena, laid out by liveness -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Allocations and releases are replayed in program order. Static blocks get
// fixed offsets. Dynamic ones get an order in the memory after them, from which
// the entry function works out their offsets on every call.
//
//===----------------------------------------------------------------------===//

#include "BlockHistory.h"
#include "HoistSizes.h"
#include "Storage.h"

#include "onnxcc/Codegen/Machine/CostModel.h"
#include "onnxcc/Codegen/Memory/Passes.h"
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

/// What the scalars in front of `end` would be for inputs of this batch and
/// length.
static DenseMap<Value, Attribute> guessScalars(Operation *end, int64_t batch,
                                               int64_t length) {
  DenseMap<Value, Attribute> guesses;
  for (Operation &op :
       llvm::make_range(end->getBlock()->begin(), end->getIterator())) {
    if (auto dim = dyn_cast<runtime::InputDimOp>(op)) {
      guesses[dim] =
          Builder(&op).getIndexAttr(dim.getAxis() == 0 ? batch : length);
      continue;
    }
    SmallVector<Attribute> operands =
        llvm::map_to_vector(op.getOperands(), [&](Value operand) {
          return guesses.lookup(operand);
        });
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

/// The usual guess at `sizes`, and two that are far from it.
static std::vector<std::vector<int64_t>> guessSizes(ArrayRef<Value> sizes,
                                                    Operation *end) {
  constexpr int64_t far = 8, batch = cost::guessedBatch,
                    length = cost::guessedLength;
  std::vector<std::vector<int64_t>> all;
  for (auto [first, other] : {std::pair(batch, length),
                              {batch * far, length / 2},
                              {1, length * far}}) {
    DenseMap<Value, Attribute> guesses = guessScalars(end, first, other);
    all.emplace_back();
    for (Value size : sizes) {
      auto guess = dyn_cast_or_null<IntegerAttr>(guesses.lookup(size));
      all.back().push_back(
          std::clamp<int64_t>(guess ? guess.getInt() : 0, 1, maxPlannedBytes));
    }
  }
  return all;
}

/// Emits the offset of each block, and then the end of all.
static SmallVector<Value> createOffsets(ImplicitLocOpBuilder &b,
                                        const BlockHistory::Levels &levels,
                                        ArrayRef<Value> sizes, int64_t start) {
  auto constant = [&](int64_t value) -> Value {
    return b.create<arith::ConstantIndexOp>(value);
  };
  auto getGreatest = [&](ArrayRef<unsigned> numbers, ArrayRef<Value> values) {
    SetVector<Value> distinct;
    for (unsigned number : numbers)
      distinct.insert(values[number]);
    Value greatest = distinct.front();
    for (Value value : llvm::drop_begin(distinct))
      greatest = arith::MaxUIOp::create(b, greatest, value);
    return greatest;
  };
  Value base = constant(start), total = base;
  SmallVector<Value> offsets(sizes.size()), ends;
  // Equal layers lie alike.
  DenseMap<std::pair<Value, Value>, Value> known;
  for (const BlockHistory::Level &level : levels) {
    Value offset = level.below.empty() ? base : getGreatest(level.below, ends);
    for (unsigned block : level.blocks)
      offsets[block] = offset;
    Value size = getGreatest(level.blocks, sizes), &end = known[{offset, size}];
    if (!end) {
      // Past the limit the arena cannot be had, which is reported as an error.
      size = arith::MinUIOp::create(b, size, constant(8 * maxPlannedBytes));
      end = arith::AddIOp::create(b, offset, size);
      end = arith::AddIOp::create(b, end, constant(OnnxccAlignment - 1));
      end = arith::AndIOp::create(b, end, constant(-OnnxccAlignment));
      total = total == offset ? end : arith::MaxUIOp::create(b, total, end);
    }
    ends.push_back(end);
  }
  offsets.push_back(total);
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

  /// The blocks of one kind, and their numbers in its history.
  struct Area {
    llvm::MapVector<Value, unsigned> blocks;
    BlockHistory history;
  } fixed, dynamic;
  SmallVector<int64_t> fixedSizes;
  SmallVector<Value> dynamicSizes;
  SmallVector<Operation *> releases;
  auto release = [&](runtime::ReleaseOp op) {
    for (Area *area : {&fixed, &dynamic}) {
      if (area->blocks.contains(op.getBlock())) {
        area->history.release(area->blocks.lookup(op.getBlock()));
        releases.push_back(op);
      }
    }
  };
  model.walk([&](Operation *op) {
    // Strands overlap in time, so their blocks last until both have ended.
    if (isa<runtime::StrandsOp>(op))
      op->walk(release);
    else if (isa<runtime::ReleaseOp>(op) &&
             !op->getParentOfType<runtime::StrandsOp>())
      release(cast<runtime::ReleaseOp>(op));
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
      fixed.blocks[allocate] = fixed.history.allocate();
      fixedSizes.push_back(rounded);
    } else if (op->getBlock() == &entry && size.getParentBlock() == &entry &&
               size.getDefiningOp() &&
               size.getDefiningOp()->isBeforeInBlock(boundary)) {
      // Only here is a size sure to be valid: a branch may never be taken.
      dynamic.blocks[allocate] = dynamic.history.allocate();
      dynamicSizes.push_back(size);
    }
  });
  if (fixed.blocks.empty() && dynamic.blocks.empty())
    return;

  BlockHistory::Offsets offsets = fixed.history.chooseOffsets(fixedSizes);
  ImplicitLocOpBuilder b(model.getLoc(), boundary);
  SmallVector<Value> starts = createOffsets(
      b, dynamic.history.chooseLevels(guessSizes(dynamicSizes, boundary)),
      dynamicSizes, offsets.end);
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
    place(block, Poly::variable(starts[number]));
}
