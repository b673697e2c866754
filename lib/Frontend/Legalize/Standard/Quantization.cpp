//===- Quantization.cpp - Quantized operators -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Frontend/Legalize/Quantization.h"
#include "../Operators.h"

#include "onnxcc/Dialect/ONNX/ElementTypes.h"

using namespace mlir;

namespace onnxcc::legalize {

/// Lets a scale or a zero point broadcast to `x`: it is for the whole tensor,
/// for each index along `axis`, or for each block of them.
static Expr spread(Node &node, Expr parameter, StringRef name, Expr x) {
  int64_t block = node.getInt("block_size");
  if (isSingle(parameter) || !node.checkRange("block_size", block, 0)) {
    node.ignore({"axis"});
    return parameter.reshape({});
  }
  // Where `axis` is none of `x`'s, a parameter can only be for the whole
  // tensor.
  if (int64_t given = node.getInt("axis");
      block == 0 && given >= x.rank() &&
      !product(parameter.getFacts().shape).isConstant())
    return parameter.reshape({});
  int64_t axis = node.getAxis("axis", x.rank());
  if (block == 0) {
    node.checkRank(parameter, name, 1, 1);
    node.checkExtent(parameter, name, 0, x.dim(axis));
    return parameter.along(axis, x.rank());
  }
  node.checkRank(parameter, name, x.rank(), x.rank());
  node.checkExtent(parameter, name, axis, ceilDiv(x.dim(axis), block));
  return parameter.gather(axis, node.iota(x.size(axis)) / block);
}

Expr narrow(Node &node, Expr scaled, Expr zero, Type type) {
  auto integer = dyn_cast<IntegerType>(type);
  Expr y = scaled.toFloat();
  if (!integer)
    return (zero ? y + zero.toFloat() : y)
        .apply("Cast", {},
               {{"to", onnx::getElementTypeCode(type)},
                {"saturate", node.getInt("saturate", 1)}});

  // Adding this rounds to an integer, which the low bits of the sum then spell.
  constexpr int64_t shifter = 3 << 22;
  y = zero ? y + shifter + zero.toFloat() : y + shifter;
  unsigned width = integer.getWidth();
  int64_t low = integer.isUnsigned() ? 0 : llvm::minIntN(width);
  int64_t word = onnx::getElementTypeCode(node.getTypes().getI32Type());
  return y.clip(shifter + low, shifter + low + llvm::maxUIntN(width))
      .apply("BitCast", {}, {{"to", word}})
      .cast(type);
}

Expr dequantize(Expr x, Expr scale, Expr zero) {
  scale = scale.toFloat();
  return (zero ? x.toFloat() - zero.toFloat() : x.toFloat()) * scale;
}

/// Only a precision that the node names is below that of `float`.
static Type getPrecision(Node &node) {
  return node.getElementType("precision", node.getTypes().getF32Type());
}

LinearParameters readQuantizeLinear(Node &node) {
  Expr x = node.input(0), scale = node.input(1), zero = node.input(2);
  Type byte = node.getTypes().getIntegerType(8, false);
  Type type =
      node.getElementType("output_dtype", zero ? zero.getElementType() : byte);
  if (!type.isIntOrFloat() || type.getIntOrFloatBitWidth() > 16 ||
      type.isInteger(1) || (zero && zero.getElementType() != type)) {
    node.error() << "output_dtype is " << describeType(type)
                 << ", expected a quantized type, as y_zero_point has";
    return {scale, zero, byte};
  }
  // Integers always saturate.
  if (type.isInteger())
    node.ignore({"saturate"});
  return {spread(node, scale.round(getPrecision(node)), "y_scale", x),
          zero ? spread(node, zero.toFloat(), "y_zero_point", x) : zero, type};
}

Exprs expandQuantizeLinear(Node &node) {
  auto [scale, zero, type] = readQuantizeLinear(node);
  Type precision = getPrecision(node);
  Expr quotient =
      (node.input(0).round(precision) / scale).widen().round(precision);
  return {narrow(node, quotient, zero, type)};
}

LinearParameters readDequantizeLinear(Node &node) {
  Expr x = node.input(0), scale = node.input(1), zero = node.input(2);
  Type own = scale.getElementType();
  Type type = node.getElementType(
      "output_dtype",
      own.isF16() || own.isBF16() ? own : node.getTypes().getF32Type());
  bool hasBlocks = !isSingle(scale) && node.getInt("block_size") != 0;
  return {
      spread(node, scale.toFloat(), "x_scale", x),
      zero ? spread(node, hasBlocks ? zero.toFloat() : zero, "x_zero_point", x)
           : zero,
      type};
}

Exprs expandDequantizeLinear(Node &node) {
  auto [scale, zero, type] = readDequantizeLinear(node);
  return {dequantize(node.input(0), scale, zero).cast(type)};
}

static Exprs expandDynamicQuantizeLinear(Node &node) {
  Expr x = node.input(0);
  // Threads can share the rows.
  auto findExtreme = [&](StringRef type) {
    Expr rows = x.rank() > 1 ? x.reduce(type, {-1}, /*keepDims=*/false) : x;
    return rows.reduce(type, getRange(0, rows.rank()), /*keepDims=*/false);
  };
  Expr low = minimum(findExtreme("ReduceMin"), 0),
       high = maximum(findExtreme("ReduceMax"), 0);
  Expr scale = where(equal(low, high), 1, (high - low) / 255);
  Type type = node.getTypes().getIntegerType(8, false);
  Expr zero = narrow(node, -low / scale, {}, type);
  return {narrow(node, x / scale, zero, type), scale, zero};
}

Expr align(Expr parameter, int64_t axis) {
  if (!parameter || parameter.rank() != 1)
    return parameter;
  return isSingle(parameter) ? parameter.reshape({}) : parameter.along(axis, 0);
}

/// Quantizes the sums of a QLinear operator, whose inputs 1, 4 and 6 are
/// scales.
static Expr requantize(Node &node, Expr sums, int64_t firstAxis,
                       int64_t secondAxis, int64_t resultAxis) {
  Expr factor = align(node.input(1), firstAxis).toFloat() *
                align(node.input(4), secondAxis).toFloat() /
                align(node.input(6), resultAxis).toFloat();
  return narrow(node, sums.toFloat() * factor, align(node.input(7), resultAxis),
                node.input(7).getElementType());
}

static Exprs expandQLinearMatMul(Node &node) {
  const Exprs &x = node.inputs;
  auto center = [](Expr values, Expr zero, int64_t axis) {
    return values.toFloat() - align(zero, axis).toFloat();
  };
  Expr sums = isBytes(x[0]) && isBytes(x[3])
                  ? node.emit("MatMulInteger", {x[0], x[3], x[2], x[5]})
                  : matmul(center(x[0], x[2], -2), center(x[3], x[5], -1));
  return {requantize(node, sums, -2, -1, -2)};
}

static Exprs expandQLinearConv(Node &node) {
  const Exprs &x = node.inputs;
  int64_t channels = 1 - x[0].rank();
  if (node.checkRank(x[1], "x_scale", 0, 1))
    node.setInput(1, x[1].reshape({}));
  Expr sums = node.emit("ConvInteger", {x[0], x[3], x[2], x[5]},
                        node.pick({"auto_pad", "dilations", "group",
                                   "kernel_shape", "pads", "strides"}));
  if (x[8] && node.checkRank(x[8], "B", 1, 1))
    sums = sums + x[8].withExtent(0, sums.size(1)).along(channels, 0);
  return {requantize(node, sums, channels, channels, channels)};
}

/// Gives the zero points the shapes in which they broadcast to their operands.
static Exprs expandMatMulInteger(Node &node) {
  node.setInput(2, align(node.input(2), -2));
  node.setInput(3, align(node.input(3), -1));
  return node.keep();
}

static Exprs expandConvInteger(Node &node) {
  if (Expr zero = node.input(2))
    node.setInput(2, zero.reshape({}));
  if (Expr zero = node.input(3); zero && isSingle(zero))
    node.setInput(3, zero.reshape({}));
  return node.keep();
}

void populateStandardQuantization(Operators &operators) {
  operators.expand({"ConvInteger"}, expandConvInteger);
  operators.expand({"DequantizeLinear"}, expandDequantizeLinear);
  operators.expand({"DynamicQuantizeLinear"}, expandDynamicQuantizeLinear);
  operators.expand({"MatMulInteger"}, expandMatMulInteger);
  operators.expand({"QLinearConv"}, expandQLinearConv);
  operators.expand({"QLinearMatMul"}, expandQLinearMatMul);
  operators.expand({"QuantizeLinear"}, expandQuantizeLinear);
}

} // namespace onnxcc::legalize
