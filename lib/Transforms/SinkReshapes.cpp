//===- SinkReshapes.cpp - Move reshapes past epilogues --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A grouped convolution merges its groups before the bias, and a flattened
// Gemm restores its batch before the residual. The elementwise op is rewritten
// on the reduction's own shape, and the reshape follows it.
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Kernel/Extents.h"
#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Support/DeadOps.h"
#include "onnxcc/Transforms/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace onnxcc {
#define GEN_PASS_DEF_SINKRESHAPES
#include "onnxcc/Transforms/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

static bool hasOneUser(Operation *op) {
  return llvm::all_equal(op->getUsers());
}

/// Whether `value` comes from a contraction, directly or through one map.
static bool endsContraction(Value value, bool throughMap = true) {
  auto op = value.getDefiningOp<GenericOp>();
  if (!op || !hasOneUser(op))
    return false;
  Structure structure = getStructure(op);
  if (structure == Structure::Contraction)
    return true;
  return throughMap && structure == Structure::Map &&
         llvm::any_of(op.getInputs(), [](Value input) {
           return endsContraction(input, false);
         });
}

static bool separatesEpilogue(OpOperand *operand) {
  auto consumer = dyn_cast<GenericOp>(operand->getOwner());
  Operation *reshape = operand->get().getDefiningOp();
  return consumer &&
         isa_and_nonnull<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
             reshape) &&
         hasOneUser(reshape) && getStructure(consumer) == Structure::Map &&
         !consumer.hasIndexSemantics() &&
         consumer.getMatchingIndexingMap(operand).isIdentity() &&
         endsContraction(reshape->getOperand(0));
}

namespace {
struct SinkReshapesPass : onnxcc::impl::SinkReshapesBase<SinkReshapesPass> {
  void runOnOperation() override;
};
} // namespace

void SinkReshapesPass::runOnOperation() {
  if (failed(expectStage(getOperation(), Stage::Linalg, Stage::Linalg)))
    return signalPassFailure();
  SmallVector<Operation *> consumers;
  getOperation().walk([&](GenericOp op) {
    if (llvm::any_of(op.getDpsInputOperands(), separatesEpilogue))
      consumers.push_back(op);
  });
  if (consumers.empty())
    return;

  RewritePatternSet patterns(&getContext());
  linalg::populateFoldReshapeOpsByExpansionPatterns(patterns,
                                                    separatesEpilogue);
  linalg::populateFoldReshapeOpsByCollapsingPatterns(patterns,
                                                     separatesEpilogue);
  tensor::populateFoldTensorEmptyPatterns(patterns);
  (void)applyOpPatternsGreedily(
      consumers, std::move(patterns),
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));

  // The patterns ask tensors for extents that their producers state.
  getOperation().walk([](tensor::DimOp op) {
    std::optional<int64_t> axis = op.getConstantIndex();
    if (!axis || !op.getSource().getDefiningOp())
      return;
    OpBuilder b(op);
    op.replaceAllUsesWith(getValueOrCreateConstantIndexOp(
        b, op.getLoc(), createExtent(b, op.getSource(), *axis)));
    op.erase();
  });
  // A reshape that only those had used would prevent fusion.
  eraseDeadOps(*getOperation().getBody());
}
