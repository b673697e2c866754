//===- WidenBytes.cpp - Words for CPUs that cannot multiply bytes ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Codegen/Machine/DotProducts.h"
#include "onnxcc/Codegen/Schedule/Passes.h"
#include "onnxcc/Dialect/Kernel/Extents.h"
#include "onnxcc/Dialect/Module/Stage.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace onnxcc {
#define GEN_PASS_DEF_WIDENBYTES
#include "onnxcc/Codegen/Schedule/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

/// The unsigned `bytes` as `i16`.
static Value createWords(ImplicitLocOpBuilder &b, Value bytes) {
  auto type = cast<RankedTensorType>(bytes.getType());
  Value empty =
      tensor::EmptyOp::create(b, createExtents(b, bytes), b.getI16Type());
  auto extend = [](OpBuilder &inside, Location loc, ValueRange x) {
    Value word = arith::ExtUIOp::create(inside, loc, x[1].getType(), x[0]);
    linalg::YieldOp::create(inside, loc, word);
  };
  return GenericOp::create(
             b, empty.getType(), bytes, empty,
             SmallVector(2, b.getMultiDimIdentityMap(type.getRank())),
             SmallVector(type.getRank(), utils::IteratorType::parallel), extend)
      .getResult(0);
}

static void widen(GenericOp op) {
  if (getStructure(op) != Structure::Contraction ||
      getGroupKind(op) != GroupKind::Bytes || !hasPackableWeights(op))
    return;
  OpOperand &scalars = op->getOpOperand(1 - getVectorInput(op));
  BlockArgument element = op.getMatchingBlockArgument(&scalars);
  auto extension = dyn_cast<arith::ExtUIOp>(*element.user_begin());
  if (!extension || !element.hasOneUse())
    return;

  ImplicitLocOpBuilder b(op.getLoc(), op);
  scalars.set(createWords(b, scalars.get()));
  element.setType(b.getI16Type());
  b.setInsertionPoint(extension);
  extension->replaceAllUsesWith(
      arith::ExtSIOp::create(b, extension.getType(), element));
  extension.erase();
}

namespace {
struct WidenBytesPass : onnxcc::impl::WidenBytesBase<WidenBytesPass> {
  void runOnOperation() override {
    if (failed(expectStage(getOperation(), Stage::Linalg, Stage::Linalg)))
      return signalPassFailure();
    TargetInfo target = TargetInfo::settle(getOperation());
    if (!hasGroupProduct(target, GroupKind::Bytes) &&
        hasGroupProduct(target, GroupKind::Words))
      getOperation().walk(widen);
  }
};
} // namespace
