//===- Tasks.cpp - Work for the thread pool -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tasks.h"

#include "onnxcc/Dialect/Runtime/Runtime.h"
#include "onnxcc/Runtime/ABI.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace onnxcc;

Blocks::Blocks(KernelBuilder &b, const Poly &extent, int64_t wanted,
               int64_t unit)
    : Blocks(extent) {
  int64_t units = std::max<int64_t>(wanted / unit, 1);
  if (std::optional<int64_t> known = extent.getConstant()) {
    int64_t total = llvm::divideCeilSigned(*known, unit);
    int64_t blocks = (total + units / 2) / units;
    if (blocks <= 1)
      return;
    units = llvm::divideCeilSigned(total, blocks);
    for (int64_t near = units; near * 2 > units; --near) {
      if (*known % (near * unit) == 0) {
        units = near;
        break;
      }
    }
  }
  size = units * unit;
  count = b.ceilDiv(extent, size);
}

void Blocks::refine(KernelBuilder &b, const Poly &pieces, int64_t unit) {
  if (pieces == 1 || size.getConstant().value_or(INT64_MAX) <= unit)
    return;
  size = b.ceilDiv(b.ceilDiv(size, unit), pieces) * unit;
  count = b.ceilDiv(extent, size);
}

/// Moves the arithmetic that gives `value` out of `loop`.
static void hoist(Value value, Operation *loop) {
  Operation *op = value.getDefiningOp();
  if (!op || !loop->isAncestor(op))
    return;
  for (Value operand : op->getOperands())
    hoist(operand, loop);
  op->moveBefore(loop);
}

/// Adds `bytes` to the scratch memory of the task that is being built.
static Value growScratch(KernelBuilder &b, const Poly &bytes) {
  Poly start = b.ceilDiv(Poly::of(b.scratch.getBytes()), OnnxccAlignment) *
               OnnxccAlignment;
  Value end = b.index(start + bytes);
  hoist(end, b.scratch->getParentOp());
  b.scratch.getBytesMutable().set(end);
  return b.viewAs(b.scratch, start, b.getI8Type()).memref;
}

/// With so many tasks, no machine's threads run out.
static constexpr int64_t plenty = 256;

Poly onnxcc::chooseParts(KernelBuilder &b, const Poly &others,
                         const Poly &units, const Poly &fewest,
                         const Poly &most, int64_t setUp) {
  if (b.scratch || (others * fewest).getConstant().value_or(0) >= plenty ||
      (most - fewest).getConstant().value_or(1) <= 0)
    return fewest;
  Values operands;
  for (const Poly &operand : {others, units, fewest, most, Poly(setUp)})
    operands.push_back(b.index(operand));
  return b.toIndex(runtime::CallOp::create(b, "onnxccChooseParts", operands));
}

Poly onnxcc::chooseFineness(KernelBuilder &b, const Poly &steps,
                            int64_t grain) {
  if (std::optional<int64_t> known = steps.getConstant();
      b.scratch || (known && (*known <= grain || *known / plenty >= grain)))
    return 1;
  Values operands = {b.index(steps), b.index(grain)};
  return b.toIndex(
      runtime::CallOp::create(b, "onnxccChooseFineness", operands));
}

Poly onnxcc::exchangeNote(KernelBuilder &b, Value scratch, const Poly &key) {
  Buffer note = b.viewAs(scratch, 0, b.getI64Type());
  Poly last = b.toIndex(b.load(note, 0)) - 1;
  b.store(arith::IndexCastOp::create(b, b.getI64Type(), b.index(key + 1)), note,
          0);
  return last;
}

void onnxcc::unlessLastTaskDid(KernelBuilder &b, Value scratch, const Poly &key,
                               function_ref<void()> prepare) {
  b.branch(0, b.distance(exchangeNote(b, scratch, key), key), prepare);
}

void onnxcc::forEachPoint(KernelBuilder &b, ArrayRef<Poly> extents,
                          const Poly &steps, const Poly &grain,
                          const Poly &scratchBytes,
                          function_ref<void(Polys, Value)> body) {
  if (b.scratch) {
    Value scratch = scratchBytes == 0 ? Value() : growScratch(b, scratchBytes);
    Values none;
    return b.loops(extents, none,
                   [&](Polys point) { body(std::move(point), scratch); });
  }

  Poly total = product(extents);
  Blocks tasks(total);
  tasks.size = b.max(b.floorDiv(grain, b.max(steps, 1)), 1);
  tasks.count = b.ceilDiv(total, tasks.size);
  // Of few tasks, a short last one would leave its thread idle.
  if (tasks.size != 1)
    tasks.size = b.ceilDiv(total, b.max(tasks.count, 1));
  auto runTask = [&](const Poly &task, Value scratch) {
    b.loop(tasks.getSize(b, task), [&](const Poly &i) {
      body(b.delinearize(task * tasks.size + i, extents), scratch);
    });
  };
  if (tasks.count == 1 && scratchBytes == 0)
    return runTask(0, {});

  Value bytes = b.index(scratchBytes);
  std::optional<int64_t> known = tasks.count.getConstant();
  AffineMap lower = b.getConstantAffineMap(0);
  AffineMap upper =
      known ? b.getConstantAffineMap(*known) : b.getSymbolIdentityMap();
  Values operands;
  if (!known)
    operands.push_back(b.index(tasks.count));
  auto parallel = affine::AffineParallelOp::create(
      b, TypeRange(), ArrayRef<arith::AtomicRMWKind>(), ArrayRef(lower),
      ValueRange(), ArrayRef(upper), operands, ArrayRef<int64_t>{1});
  b.buildIn(parallel.getBody(), [&] {
    if (scratchBytes != 0)
      b.scratch = runtime::ScratchOp::create(b, bytes);
    runTask(Poly::variable(parallel.getIVs()[0]),
            b.scratch ? b.scratch.getResult() : Value());
    b.scratch = {};
  });
}
