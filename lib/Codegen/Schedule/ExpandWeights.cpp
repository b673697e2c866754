//===- ExpandWeights.cpp - Quantized weights that no kernel reads packed --===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Codegen/Generators/Packer.h"
#include "onnxcc/Codegen/Schedule/Passes.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Support/Codebooks.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace onnxcc {
#define GEN_PASS_DEF_EXPANDWEIGHTS
#include "onnxcc/Codegen/Schedule/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

static void expand(kernel::DequantizeOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value table;
  if (ArrayRef<float> values =
          getCodebook(static_cast<int64_t>(op.getCodebook()));
      !values.empty())
    table = arith::ConstantOp::create(
        b, DenseElementsAttr::get(RankedTensorType::get(16, b.getF32Type()),
                                  values));
  auto decode = [&](OpBuilder &inside, Location, ValueRange) {
    OpBuilder::InsertionGuard guard(b);
    b.restoreInsertionPoint(inside.saveInsertionPoint());
    auto divide = [&](Value x, int64_t divisor) -> std::pair<Value, Value> {
      Value y = b.create<arith::ConstantIndexOp>(divisor);
      Value quotient = arith::DivUIOp::create(b, x, y);
      return {quotient, arith::RemUIOp::create(b, x, y)};
    };
    auto byteOf = [&](int64_t number) -> Value {
      return arith::ConstantOp::create(
          b, b.getI8IntegerAttr(static_cast<int8_t>(number)));
    };
    Value row = linalg::IndexOp::create(b, 0);
    auto [block, place] =
        divide(linalg::IndexOp::create(b, 1), op.getBlockSize());
    auto [byte, field] = divide(place, 8 / op.getBits());

    Value shift = arith::IndexCastOp::create(b, b.getI8Type(), field);
    shift = arith::MulIOp::create(b, shift, byteOf(op.getBits()));
    Value x = tensor::ExtractOp::create(b, op.getBytes(),
                                        ValueRange{row, block, byte});
    x = arith::ShRUIOp::create(b, x, shift);
    x = arith::AndIOp::create(b, x, byteOf((1 << op.getBits()) - 1));
    if (table) {
      x = arith::IndexCastOp::create(b, b.getIndexType(), x);
      x = tensor::ExtractOp::create(b, table, x);
    } else {
      x = arith::UIToFPOp::create(b, b.getF32Type(), x);
    }
    x = arith::SubFOp::create(
        b, x,
        tensor::ExtractOp::create(b, op.getZeros(), ValueRange{row, block}));
    x = arith::MulFOp::create(
        b, x,
        tensor::ExtractOp::create(b, op.getScales(), ValueRange{row, block}));
    linalg::YieldOp::create(b, x);
  };
  Value empty =
      tensor::EmptyOp::create(b, op.getType().getShape(), b.getF32Type());
  op->replaceAllUsesWith(GenericOp::create(
      b, op.getType(), ValueRange(), empty, b.getMultiDimIdentityMap(2),
      SmallVector(2, utils::IteratorType::parallel), decode));
  op.erase();
}

namespace {
struct ExpandWeightsPass : onnxcc::impl::ExpandWeightsBase<ExpandWeightsPass> {
  using ExpandWeightsBase::ExpandWeightsBase;
  void runOnOperation() override {
    if (failed(expectStage(getOperation(), Stage::Linalg, Stage::Linalg)))
      return signalPassFailure();
    getOperation().walk([&](kernel::DequantizeOp op) {
      if (!keepPackable || !canPackBlocks(op))
        expand(op);
    });
  }
};
} // namespace
