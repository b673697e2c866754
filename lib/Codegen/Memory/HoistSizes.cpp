//===- HoistSizes.cpp - What input shapes alone decide --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HoistSizes.h"

#include "onnxcc/Codegen/Memory/Passes.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Module/Stage.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace onnxcc {
#define GEN_PASS_DEF_HOISTSIZES
#include "onnxcc/Codegen/Memory/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;

Operation *onnxcc::hoistSizes(Block &block) {
  DenseSet<Value> known(llvm::from_range, block.getArguments());
  Operation *boundary = nullptr;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    auto isScalar = [](Type type) { return type.isIntOrIndexOrFloat(); };
    bool scalar = isa<tensor::DimOp, kernel::CheckOp>(op) ||
                  (op.getNumRegions() == 0 && op.getNumResults() != 0 &&
                   llvm::all_of(op.getOperandTypes(), isScalar) &&
                   llvm::all_of(op.getResultTypes(), isScalar) &&
                   isMemoryEffectFree(&op));
    if (scalar && llvm::all_of(op.getOperands(), [&](Value operand) {
          return known.contains(operand);
        })) {
      known.insert_range(op.getResults());
      if (boundary)
        op.moveBefore(boundary);
    } else if (!boundary) {
      boundary = &op;
    }
  }
  return boundary;
}

namespace {
struct HoistSizesPass : onnxcc::impl::HoistSizesBase<HoistSizesPass> {
  void runOnOperation() override {
    if (failed(expectStage(getOperation(), Stage::Linalg, Stage::Schedule)))
      return signalPassFailure();
    if (auto model = getOperation().lookupSymbol<func::FuncOp>("main"))
      for (Block &block : model.getBody())
        hoistSizes(block);
  }
};
} // namespace
