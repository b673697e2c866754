//===- LowerToUpstream.cpp - Leaves only upstream's ops -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Transforms/Passes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace onnxcc {
#define GEN_PASS_DEF_LOWERTOUPSTREAM
#include "onnxcc/Transforms/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;

/// An assertion's message is fixed, so each value becomes a question mark.
static void lowerCheck(kernel::CheckOp op) {
  std::string message;
  for (StringRef rest = op.getMessage(); !rest.empty();) {
    if (rest.consume_front("{{")) {
      message += '{';
    } else if (rest.front() == '{') {
      message += '?';
      rest = rest.split('}').second;
    } else {
      message += rest.front();
      rest = rest.drop_front();
    }
  }
  OpBuilder b(op);
  cf::AssertOp::create(b, op.getLoc(), op.getCondition(), message);
  op.erase();
}

static void lowerSplit(kernel::SplitOp op) {
  IRRewriter b(op);
  Value zero = arith::ConstantOp::create(b, op.getLoc(), b.getIndexAttr(0));
  op.getBody()->back().erase();
  b.inlineBlockBefore(op.getBody(), op, {zero, op.getUnits()});
  op.erase();
}

static void lowerLoops(kernel::LoopsOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  SmallVector<Value> buffers;
  for (auto [tensor, type] :
       llvm::zip_equal(op->getOperands(), op.getBody()->getArgumentTypes())) {
    auto bufferType = cast<MemRefType>(type);
    SmallVector<Value> extents;
    for (int64_t axis : llvm::seq(bufferType.getRank()))
      if (bufferType.isDynamicDim(axis))
        extents.push_back(tensor::DimOp::create(b, tensor, axis));
    // A copy is row-major, whatever layout bufferization gives the tensor.
    buffers.push_back(memref::AllocOp::create(b, bufferType, extents));
    if (!tensor.getDefiningOp<tensor::EmptyOp>())
      bufferization::MaterializeInDestinationOp::create(
          b, Type(), tensor, buffers.back(), /*restrict=*/false,
          /*writable=*/true);
  }
  IRRewriter rewriter(b);
  op.getBody()->back().erase();
  rewriter.inlineBlockBefore(op.getBody(), op, buffers);
  for (auto [result, buffer] : llvm::zip_equal(
           op.getResults(), ArrayRef(buffers).take_back(op.getNumResults())))
    result.replaceAllUsesWith(bufferization::ToTensorOp::create(
        b, result.getType(), buffer, /*restrict=*/true, /*writable=*/true));
  op.erase();
}

namespace {
struct LowerToUpstreamPass
    : onnxcc::impl::LowerToUpstreamBase<LowerToUpstreamPass> {
  void runOnOperation() override;
};
} // namespace

void LowerToUpstreamPass::runOnOperation() {
  ModuleOp module = getOperation();
  if (failed(expectStage(module, Stage::Linalg, Stage::Linalg)))
    return signalPassFailure();
  DenseSet<OperationName> left;
  module.walk([&](Operation *op) {
    StringRef dialect = op->getName().getDialectNamespace();
    if (auto check = dyn_cast<kernel::CheckOp>(op))
      lowerCheck(check);
    else if (auto split = dyn_cast<kernel::SplitOp>(op))
      lowerSplit(split);
    else if (auto loops = dyn_cast<kernel::LoopsOp>(op))
      lowerLoops(loops);
    else if ((dialect == "kernel" || dialect == "runtime") &&
             !isa<kernel::YieldOp>(op) && left.insert(op->getName()).second)
      emitError(op->getLoc())
          << op->getName() << " has no form in upstream's dialects"
          << (isa<kernel::DequantizeOp>(op) ? "; run --expand-weights first"
                                            : "");
  });
  module->removeAttr(stageAttrName);
  if (!left.empty())
    signalPassFailure();
}
