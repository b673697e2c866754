//===- WidenBytes.cpp - Words for CPUs that cannot multiply bytes ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "WordTransform.h"

#include "onnxcc/Codegen/Machine/CostModel.h"
#include "onnxcc/Codegen/Machine/DotProducts.h"
#include "onnxcc/Codegen/Schedule/Passes.h"
#include "onnxcc/Dialect/Kernel/Extents.h"
#include "onnxcc/Dialect/Module/Stage.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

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

/// Weights that many rows use, and that stay cached, need not be widened again
/// for each tile.
static void widenWeights(GenericOp op, const ConstantData &data,
                         const TargetInfo &target) {
  constexpr int64_t manyRows = 64;
  OpOperand &weights = op->getOpOperand(getVectorInput(op));
  auto type = cast<RankedTensorType>(weights.get().getType());
  ArrayRef<int64_t> rows =
      cast<ShapedType>(op.getResult(0).getType()).getShape().drop_back();
  BlockArgument element = op.getMatchingBlockArgument(&weights);
  if (data.isSplat() || !element.hasOneUse() ||
      type.getNumElements() > target.l2Bytes / 2 ||
      cost::multiply(rows, rows.size() > 2 ? manyRows : 0) < manyRows)
    return;
  OpBuilder b(op);
  ElementsAttr words = createConstant(
      type.clone(b.getI16Type()), [&](MutableArrayRef<char> bytes) {
        llvm::transform(data.getBytes(),
                        reinterpret_cast<int16_t *>(bytes.data()),
                        [](char byte) { return static_cast<int8_t>(byte); });
      });
  weights.set(
      arith::ConstantOp::create(b, op.getLoc(), cast<TypedAttr>(words)));
  element.setType(b.getI16Type());
}

static void widen(GenericOp op, const TargetInfo &target) {
  if (getStructure(op) != Structure::Contraction ||
      getGroupKind(op) != GroupKind::Bytes || !hasPackableWeights(op))
    return;
  OpOperand &scalars = op->getOpOperand(1 - getVectorInput(op));
  BlockArgument element = op.getMatchingBlockArgument(&scalars);
  auto extension = dyn_cast<arith::ExtUIOp>(*element.user_begin());
  if (!extension || !element.hasOneUse())
    return;

  ElementsAttr attr;
  FailureOr<ConstantData> data = failure();
  if (matchPattern(op.getInputs()[getVectorInput(op)], m_Constant(&attr)))
    data = ConstantData::get(attr);
  if (succeeded(data) && transformToWords(op, *data))
    return;
  if (succeeded(data))
    widenWeights(op, *data, target);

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
      getOperation().walk([&](GenericOp op) { widen(op, target); });
  }
};
} // namespace
