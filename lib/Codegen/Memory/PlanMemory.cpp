//===- PlanMemory.cpp - One arena, laid out by liveness -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Allocations and releases are replayed in program order. Static blocks get
// fixed offsets from a best-fit allocator. Dynamic ones share slots after them,
// each as large as its largest tenant, which the entry function works out on
// every call.
//
//===----------------------------------------------------------------------===//

#include "HoistSizes.h"
#include "Storage.h"

#include "onnxcc/Codegen/Memory/Passes.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Dialect/Runtime/Runtime.h"
#include "onnxcc/Runtime/ABI.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <map>
#include <set>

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
/// Best fit over a range that grows as needed.
class StaticArea {
public:
  int64_t allocate(int64_t size);
  void release(int64_t offset, int64_t size);
  int64_t getSize() const { return highWater; }

private:
  void removeGap(int64_t offset);

  std::map<int64_t, int64_t> gapSizes;
  std::set<std::pair<int64_t, int64_t>> gapsBySize;
  int64_t top = 0, highWater = 0;
};

class DynamicArea {
public:
  unsigned allocate(Value size);
  void release(unsigned slot) { idle.push_back(slot); }
  /// Emits the offset of each slot, and then the end of the last.
  SmallVector<Value> createOffsets(OpBuilder &b, Location loc, int64_t start);

private:
  SmallVector<SetVector<Value>> tenantSizes;
  SmallVector<unsigned> idle;
};

struct PlanMemoryPass : onnxcc::impl::PlanMemoryBase<PlanMemoryPass> {
  void runOnOperation() override;
};
} // namespace

void StaticArea::removeGap(int64_t offset) {
  gapsBySize.erase({gapSizes[offset], offset});
  gapSizes.erase(offset);
}

int64_t StaticArea::allocate(int64_t size) {
  auto gap = gapsBySize.lower_bound({size, 0});
  if (gap == gapsBySize.end()) {
    top += size;
    highWater = std::max(highWater, top);
    return top - size;
  }
  auto [gapSize, offset] = *gap;
  removeGap(offset);
  if (gapSize > size)
    release(offset + size, gapSize - size);
  return offset;
}

void StaticArea::release(int64_t offset, int64_t size) {
  int64_t end = offset + size;
  if (auto next = gapSizes.find(end); next != gapSizes.end()) {
    int64_t nextOffset = end;
    end += next->second;
    removeGap(nextOffset);
  }
  if (auto next = gapSizes.lower_bound(offset); next != gapSizes.begin()) {
    auto [previous, previousSize] = *std::prev(next);
    if (previous + previousSize == offset) {
      offset = previous;
      removeGap(previous);
    }
  }
  if (end == top) {
    top = offset;
    return;
  }
  gapSizes[offset] = end - offset;
  gapsBySize.emplace(end - offset, offset);
}

unsigned DynamicArea::allocate(Value size) {
  // Prefer a slot that held this size, and among those one that is still warm.
  constexpr size_t maxSearched = 32;
  unsigned *chosen = idle.empty() ? nullptr : &idle.back();
  for (unsigned &slot :
       MutableArrayRef(idle).take_back(std::min(idle.size(), maxSearched)))
    if (tenantSizes[slot].contains(size))
      chosen = &slot;
  unsigned slot = chosen ? *chosen : tenantSizes.size();
  if (chosen)
    idle.erase(chosen);
  else
    tenantSizes.emplace_back();
  tenantSizes[slot].insert(size);
  return slot;
}

SmallVector<Value> DynamicArea::createOffsets(OpBuilder &b, Location loc,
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

  struct Placement {
    /// Zero for a dynamic block.
    int64_t staticSize;
    /// An offset in the static area, or a slot.
    int64_t position;
  };
  llvm::MapVector<Value, Placement> planned;
  SmallVector<Operation *> releases;
  StaticArea staticArea;
  DynamicArea dynamicArea;
  model.walk([&](Operation *op) {
    if (isa<runtime::ReleaseOp>(op) && planned.contains(op->getOperand(0))) {
      Placement placement = planned.lookup(op->getOperand(0));
      if (placement.staticSize)
        staticArea.release(placement.position, placement.staticSize);
      else
        dynamicArea.release(placement.position);
      releases.push_back(op);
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
      planned[allocate] = {rounded, staticArea.allocate(rounded)};
    } else if (op->getBlock() == &entry && size.getParentBlock() == &entry &&
               size.getDefiningOp() &&
               size.getDefiningOp()->isBeforeInBlock(boundary)) {
      // Only here is a size sure to be valid: a branch may never be taken.
      planned[allocate] = {0, dynamicArea.allocate(size)};
    }
  });
  if (planned.empty())
    return;

  OpBuilder b(boundary);
  SmallVector<Value> slots =
      dynamicArea.createOffsets(b, model.getLoc(), staticArea.getSize());
  Value arena = runtime::ArenaOp::create(b, model.getLoc(), slots.back());
  for (Operation *release : releases)
    release->erase();
  for (auto [block, placement] : planned) {
    Operation *allocate = block.getDefiningOp();
    b.setInsertionPoint(allocate);
    Poly offset = placement.staticSize
                      ? Poly(placement.position)
                      : Poly::variable(slots[placement.position]);
    block.replaceAllUsesWith(
        createFlatView(b, block.getLoc(), arena, offset, b.getI8Type()));
    allocate->erase();
  }
}
