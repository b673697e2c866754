//===- Tasks.cpp - Work for the thread pool -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tasks.h"

#include "onnxcc/Dialect/Core/Core.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"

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

void onnxcc::forEachPoint(KernelBuilder &b, ArrayRef<Poly> extents,
                          const Poly &cost, const Poly &scratchBytes,
                          function_ref<void(Polys, Value)> body) {
  Poly total = product(extents);
  Blocks tasks(total);
  tasks.size = b.max(b.floorDiv(taskCost, b.max(cost, 1)), 1);
  tasks.count = b.ceilDiv(total, tasks.size);
  if (tasks.count == 1)
    tasks.size = total;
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
    runTask(Poly::variable(parallel.getIVs()[0]),
            scratchBytes == 0 ? Value() : core::ScratchOp::create(b, bytes));
  });
}
