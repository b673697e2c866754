//===- Split.cpp - The parts of a sequential algorithm --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Split.h"

#include "Tasks.h"
#include "onnxcc/Runtime/ABI.h"
#include "onnxcc/Support/Constants.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace onnxcc;

void onnxcc::emitSplit(kernel::SplitOp op, const TargetInfo &target) {
  KernelBuilder b(op, target);
  SmallVector<std::pair<memref::AllocOp, Poly>, 1> memories;
  Poly scratchBytes;
  for (auto memory : op.getOps<memref::AllocOp>()) {
    memories.emplace_back(memory, scratchBytes);
    Poly bytes = getElementBytes(memory.getType().getElementType());
    for (OpFoldResult extent : memory.getMixedSizes())
      bytes = bytes * Poly::of(extent);
    scratchBytes +=
        b.max(b.ceilDiv(bytes, OnnxccAlignment), 1) * OnnxccAlignment;
  }

  Poly units = Poly::of(op.getUnits());
  Poly parts =
      chooseParts(b, 1, units, 1, b.min(Poly::of(op.getMost()), units));
  forEachPoint(b, parts, /*steps=*/1, /*grain=*/1, scratchBytes,
               [&](const Polys &part, Value scratch) {
                 for (auto &[memory, offset] : memories) {
                   memory.replaceAllUsesWith(Value(memref::ViewOp::create(
                       b, memory.getType(), scratch, b.index(offset),
                       memory.getOperands())));
                   memory.erase();
                 }
                 Block *body = op.getBody();
                 for (int end : {0, 1})
                   body->getArgument(end).replaceAllUsesWith(
                       b.index(b.floorDiv((part[0] + end) * units, parts)));
                 body->back().erase();
                 b.getBlock()->getOperations().splice(b.getInsertionPoint(),
                                                      body->getOperations());
               });
  op.erase();
}
