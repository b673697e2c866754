//===- AddProfile.cpp - Timing each kernel call ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Outliner.h"

#include "onnxcc/Codegen/Memory/Passes.h"
#include "onnxcc/Dialect/Kernel/Outlined.h"
#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Dialect/Runtime/Runtime.h"
#include "onnxcc/Support/Constants.h"
#include "onnxcc/Support/Locations.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/StringExtras.h"

namespace onnxcc {
#define GEN_PASS_DEF_ADDPROFILE
#include "onnxcc/Codegen/Memory/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;

static Poly countOperations(func::FuncOp kernel) {
  Poly total;
  kernel.walk([&](linalg::GenericOp op) {
    int64_t each = llvm::count_if(
        op.getBody()->without_terminator(), [](Operation &inner) {
          return OpTrait::hasElementwiseMappableTraits(&inner) &&
                 llvm::any_of(inner.getResultTypes(), llvm::IsaPred<FloatType>);
        });
    total += product(readLoopExtents(op)) * (isSumOfProducts(op) ? 2 : each);
  });
  return total;
}

static Poly countMultiplyAdds(func::FuncOp kernel) {
  Poly total;
  kernel.walk([&](linalg::GenericOp op) {
    if (isSumOfProducts(op))
      total += product(readLoopExtents(op));
  });
  return total;
}

static Poly countBytes(func::FuncOp kernel) {
  Poly total;
  for (auto buffer : kernel.getOps<memref::ReinterpretCastOp>()) {
    Poly bytes = getElementBytes(buffer.getType().getElementType());
    for (OpFoldResult size : buffer.getMixedSizes())
      bytes = bytes * Poly::of(size);
    total += bytes;
  }
  return total;
}

static void timeCall(func::CallOp call, func::FuncOp kernel) {
  OpBuilder b(call);
  Location loc = call.getLoc();
  auto evaluate = [&](const Poly &count) {
    return evaluateAt(call, kernel, count).materialize(b, loc);
  };
  Value operations = evaluate(countOperations(kernel));
  Value multiplyAdds = evaluate(countMultiplyAdds(kernel));
  Value bytes = evaluate(countBytes(kernel));
  runtime::BeginSpanOp::create(b, loc, kernel.getName(), describeNodes(loc),
                               operations, multiplyAdds, bytes);
  b.setInsertionPointAfter(call);
  runtime::EndSpanOp::create(b, loc);
}

namespace {
struct AddProfilePass : onnxcc::impl::AddProfileBase<AddProfilePass> {
  void runOnOperation() override {
    if (failed(expectStage(getOperation(), Stage::Buffers, Stage::Buffers)))
      return signalPassFailure();
    SymbolTable symbols(getOperation());
    getOperation().walk([&](func::CallOp call) {
      if (!isa_and_present<runtime::BeginSpanOp>(call->getPrevNode()))
        timeCall(call, symbols.lookup<func::FuncOp>(call.getCallee()));
    });
  }
};
} // namespace
