//===- Quantization.cpp - Shape rules of integer products -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/Ops/Quantization.h"
#include "onnxcc/Support/Codebooks.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

static LogicalResult inferMatMulInteger(MatMulIntegerOp op, Inference &s) {
  Facts a = s.get(op.getA()), b = s.get(op.getB());
  FailureOr<Shape> shape = getProductShape(s, a, b);
  if (failed(shape))
    return failure();
  // A zero point is the same along the axis that is summed.
  a.shape.back() = b.shape[std::max<int64_t>(b.rank() - 2, 0)] = 1;
  if (Value zero = op.getAZeroPoint(); isPresent(zero))
    s.requireBroadcast(s.get(zero).shape, a.shape, "a_zero_point");
  if (Value zero = op.getBZeroPoint(); isPresent(zero))
    s.requireBroadcast(s.get(zero).shape, b.shape, "b_zero_point");
  return s.setResult(*shape, IntegerType::get(op.getContext(), 32));
}

static LogicalResult inferConvInteger(ConvIntegerOp op, Inference &s) {
  if (Value zero = op.getXZeroPoint();
      isPresent(zero) && failed(s.checkRank(s.get(zero), "x_zero_point", 0, 0)))
    return failure();
  return inferConvolution(op, s, op.getGroup());
}

static LogicalResult inferDequantizeBlocks(DequantizeBlocksOp op,
                                           Inference &s) {
  Facts bytes = s.get(op.getBytes());
  int64_t bits = op.getBits(), columns = op.getColumns();
  if (failed(s.checkRank(bytes, "B", 3, 3)))
    return failure();
  if (!bytes.elementType.isUnsignedInteger(8) ||
      !product(bytes.shape).isConstant() || product(bytes.shape).is(0) ||
      (bits != 2 && bits != 4 && bits != 8))
    return s.error() << "expected a fixed number of blocks of uint8, with "
                        "fields of 2, 4 or 8 bits";
  if (auto number = static_cast<int64_t>(op.getCodebook());
      number != 0 &&
      (bits != 4 || op.getIntegerProducts() || getCodebook(number).empty()))
    return s.error()
           << "expected a known codebook, for float products with 4 bits";
  s.require(bytes.shape[1] ==
                ceilDiv(Dim(columns), bytes.shape[2] * (8 / bits)),
            "there are {0} blocks for {1} columns", {bytes.shape[1], columns});
  for (Value operand : {op.getScales(), op.getZeros()}) {
    Facts parameter = s.get(operand);
    if (parameter.rank() != 2 || !parameter.elementType.isF32())
      return s.error()
             << "expected scales and zero points in matrices of float";
    s.require(parameter.shape[0] == bytes.shape[0] &&
                  parameter.shape[1] == bytes.shape[1],
              "expected a scale and a zero point for each block");
  }
  return s.setResult({bytes.shape[0], columns},
                     Float32Type::get(op.getContext()));
}

void onnxcc::populateQuantizationRules(ShapeRules &rules) {
  rules.add<ConvIntegerOp, inferConvInteger>();
  rules.add<DequantizeBlocksOp, inferDequantizeBlocks>();
  rules.add<MatMulIntegerOp, inferMatMulInteger>();
}
