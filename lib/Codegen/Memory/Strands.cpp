//===- Strands.cpp - Two loops at the same time ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A step of a small recurrence is too short to share among threads. But its two
// directions are independent and take equally long, so each can have a thread.
//
//===----------------------------------------------------------------------===//

#include "Bufferizer.h"

#include "onnxcc/Codegen/Machine/CostModel.h"
#include "onnxcc/Dialect/Kernel/Outlined.h"
#include "onnxcc/Dialect/Runtime/Runtime.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace onnxcc;

namespace {
/// What decides how long a loop takes.
struct Pace {
  /// What its condition reads, and the scalars that it starts from.
  SmallVector<Value> counters;
  SmallVector<std::pair<Attribute, Type>> kernels;

  bool operator==(const Pace &other) const {
    return counters == other.counters && kernels == other.kernels;
  }
};
} // namespace

/// Whether `op`, or an op within it, passes `test`.
static bool holds(Operation *op, function_ref<bool(Operation *)> test) {
  auto visit = [&](Operation *inner) {
    return test(inner) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return op->walk(visit).wasInterrupted();
}

/// Gives nothing for a loop that cannot be a strand, or that its data may end.
static std::optional<Pace> findPace(scf::WhileOp loop) {
  Pace pace;
  WalkResult result = loop.getAfter().walk([&](Operation *op) {
    if (isa<runtime::RuntimeDialect>(op->getDialect()) ||
        isa<scf::ForOp, scf::WhileOp, kernel::LoopsOp>(op))
      return WalkResult::interrupt();
    auto group = dyn_cast<kernel::GroupOp>(op);
    kernel::ScheduleAttr schedule = group ? group.getScheduleAttr() : nullptr;
    if (schedule && schedule.getGenerator() != "plain")
      pace.kernels.emplace_back(schedule, group.getResult(0).getType());
    return WalkResult::advance();
  });
  auto isDecidedInside = [&](Value next) {
    return next.getType().isInteger(1) && !isa<BlockArgument>(next) &&
           !loop.isDefinedOutsideOfLoop(next);
  };
  auto isScalarArithmetic = [](Operation &op) {
    return isa<arith::ArithDialect>(op.getDialect());
  };
  if (result.wasInterrupted() || pace.kernels.empty() ||
      llvm::any_of(loop.getYieldedValues(), isDecidedInside) ||
      !llvm::all_of(loop.getBeforeBody()->without_terminator(),
                    isScalarArithmetic))
    return std::nullopt;
  visitUsedValuesDefinedAbove(loop.getBefore(), [&](OpOperand *use) {
    pace.counters.push_back(use->get());
  });
  llvm::append_range(pace.counters,
                     llvm::make_filter_range(loop.getInits(), [](Value init) {
                       return !isa<TensorType>(init.getType());
                     }));
  return pace;
}

/// Moves `first` in front of `second`, and what needs it behind that, if it
/// can.
static bool bringTogether(Operation *first, Operation *second) {
  SetVector<Operation *> moved;
  moved.insert(first);
  auto needsMoved = [&](Operation *op) {
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      return moved.contains(operand.getDefiningOp());
    });
  };
  // Later ops rely on a check without using it.
  auto mustStay = [](Operation *op) {
    return isa<kernel::CheckOp>(op) ||
           isa<runtime::RuntimeDialect>(op->getDialect());
  };
  for (Operation *op = first->getNextNode(); op != second;
       op = op->getNextNode()) {
    if (!holds(op, needsMoved))
      continue;
    if (holds(op, mustStay))
      return false;
    moved.insert(op);
  }
  if (holds(second, needsMoved))
    return false;
  for (Operation *op : llvm::reverse(moved))
    op->moveAfter(second);
  first->moveBefore(second);
  return true;
}

void Bufferizer::pairLoops(Block &block) {
  auto loops = llvm::to_vector(block.getOps<scf::WhileOp>());
  for (size_t i = 1; i < loops.size(); ++i) {
    std::optional<Pace> pace = findPace(loops[i - 1]);
    if (pace && pace == findPace(loops[i]) &&
        bringTogether(loops[i - 1], loops[i]))
      paired.insert(loops[i++ - 1]);
  }
}

/// The work in one step of the first strand, in terms of what is known before
/// it.
static Poly countStep(runtime::StrandsOp strands) {
  Poly total;
  strands.getFirst().walk([&](func::CallOp call) {
    auto kernel = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr());
    kernel.walk([&](linalg::GenericOp op) {
      total += evaluateAt(call, kernel, product(readLoopExtents(op)));
    });
  });
  return total
      .substitute([&](Value size) -> std::optional<Poly> {
        return strands.getFirst().isAncestor(size.getParentRegion())
                   ? cost::guessedBatch
                   : Poly::variable(size);
      })
      .value_or(0);
}

LogicalResult Bufferizer::convertStrands(Operation *first, Operation *second) {
  SmallVector<Value> results(first->getResults());
  llvm::append_range(results, second->getResults());
  Location loc = b.getFusedLoc({first->getLoc(), second->getLoc()});
  auto strands = runtime::StrandsOp::create(
      b, loc, getCarriedTypes(ValueRange(results).getTypes()),
      Poly().materialize(b, loc));
  OpBuilder::InsertionGuard guard(b);
  for (auto [loop, region] : {std::pair(first, &strands.getFirst()),
                              std::pair(second, &strands.getSecond())}) {
    Block *block = b.createBlock(region);
    Operation *rebuilt = startControlFlow(loop);
    runtime::YieldOp::create(b, loop->getLoc(), rebuilt->getResults());
    if (failed(convertRegions(loop, rebuilt)))
      return failure();
    insertReleases(*block);
  }
  b.setInsertionPoint(strands);
  strands.getWorkMutable().set(countStep(strands).materialize(b, loc));
  receive(results, strands.getResults());
  return success();
}
