//===- Quantization.cpp - Quantized operators -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

#include "onnxcc/Dialect/ONNX/ElementTypes.h"

using namespace mlir;

namespace onnxcc::legalize {

static bool isSingle(Expr x) { return product(x.getFacts().shape).is(1); }

/// Lets a scale or a zero point broadcast to `x`: it is for the whole tensor,
/// for each index along `axis`, or for each block of them.
static Expr spread(Node &node, Expr parameter, StringRef name, Expr x) {
  int64_t block = node.getInt("block_size");
  if (isSingle(parameter) || !node.checkRange("block_size", block, 0))
    return parameter.reshape({});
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

/// Rounds `scaled`, adds `zero` if there is one, and saturates to `type`.
static Expr narrow(Node &node, Expr scaled, Expr zero, Type type) {
  auto integer = dyn_cast<IntegerType>(type);
  Expr y = integer ? scaled.toFloat().apply("Round") : scaled.toFloat();
  if (zero)
    y = y + zero.toFloat();
  if (!integer)
    return y.apply("Cast", {},
                   {{"to", onnx::getElementTypeCode(type)},
                    {"saturate", node.getInt("saturate", 1)}});
  unsigned width = integer.getWidth();
  if (integer.isUnsigned())
    return y.clip(0, llvm::maxUIntN(width)).cast(type);
  return y.clip(llvm::minIntN(width), llvm::maxIntN(width)).cast(type);
}

static Exprs expandQuantizeLinear(Node &node) {
  Expr x = node.input(0), scale = node.input(1), zero = node.input(2);
  Builder types = node.getTypes();
  Type type = node.getElementType("output_dtype",
                                  zero ? zero.getElementType()
                                       : types.getIntegerType(8, false));
  if (!type.isIntOrFloat() || type.getIntOrFloatBitWidth() > 16 ||
      type.isInteger(1) || (zero && zero.getElementType() != type))
    return node.refuse("output_dtype is " + describeType(type) +
                       ", expected a quantized type, as y_zero_point has");
  Type own = scale.getElementType();
  Type precision = node.getElementType(
      "precision", own.isF16() || own.isBF16() ? own : types.getF32Type());
  Expr scaled =
      x.cast(precision) / spread(node, scale.cast(precision), "y_scale", x);
  if (zero)
    zero = spread(node, zero.toFloat(), "y_zero_point", x);
  return {narrow(node, scaled, zero, type)};
}

static Exprs expandDequantizeLinear(Node &node) {
  Expr x = node.input(0).toFloat(), scale = node.input(1), zero = node.input(2);
  Type own = scale.getElementType();
  Type type = node.getElementType(
      "output_dtype", own.isF16() || own.isBF16() ? own : x.getElementType());
  Expr y = zero ? x - spread(node, zero.toFloat(), "x_zero_point", x) : x;
  return {(y * spread(node, scale.toFloat(), "x_scale", x)).cast(type)};
}

/// A parameter for a whole tensor, or a vector of them for the axis that is
/// `axis` from the back. One of higher rank broadcasts as it is.
static Expr align(Expr parameter, int64_t axis) {
  if (!parameter || parameter.rank() != 1)
    return parameter;
  return isSingle(parameter) ? parameter.reshape({}) : parameter.along(axis, 0);
}

/// `x` less its zero point, in the type in which products add up.
static Expr center(Node &node, Expr x, Expr zero, int64_t axis) {
  x = isa<FloatType>(x.getElementType()) ? x.toFloat()
                                         : x.cast(node.getTypes().getI32Type());
  return zero ? x - align(zero, axis).castLike(x) : x;
}

static Expr multiply(Node &node, Expr a, Expr aZero, Expr b, Expr bZero) {
  a = center(node, a, aZero, -2);
  b = center(node, b, bZero, -1);
  if (a.getElementType() != b.getElementType())
    return matmul(a.toFloat(), b.toFloat());
  return matmul(a, b);
}

static Expr convolve(Node &node, Expr x, Expr xZero, Expr w, Expr wZero,
                     Expr bias) {
  node.checkRank(x, "x", 3);
  return node.emit("Conv",
                   {center(node, x, xZero, 1 - x.rank()),
                    center(node, w, wZero, -w.rank()), bias},
                   node.pick({"auto_pad", "dilations", "group", "kernel_shape",
                              "pads", "strides"}));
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
  return {requantize(node, multiply(node, x[0], x[2], x[3], x[5]), -2, -1, -2)};
}

static Exprs expandQLinearConv(Node &node) {
  const Exprs &x = node.inputs;
  int64_t channels = 1 - x[0].rank();
  for (size_t index : {1, 2})
    if (node.checkRank(x[index], "a parameter of x", 0, 1))
      node.setInput(index, x[index].reshape({}));
  return {requantize(node, convolve(node, x[0], x[2], x[3], x[5], x[8]),
                     channels, channels, channels)};
}

void populateQuantization(Operators &operators) {
  operators.expand({"ConvInteger"}, [](Node &node) {
    const Exprs &x = node.inputs;
    return Exprs{convolve(node, x[0], x[2], x[1], x[3], {})};
  });
  operators.expand({"DequantizeLinear"}, expandDequantizeLinear);
  operators.expand({"MatMulInteger"}, [](Node &node) {
    const Exprs &x = node.inputs;
    return Exprs{multiply(node, x[0], x[2], x[1], x[3])};
  });
  operators.expand({"QLinearConv"}, expandQLinearConv);
  operators.expand({"QLinearMatMul"}, expandQLinearMatMul);
  operators.expand({"QuantizeLinear"}, expandQuantizeLinear);
}

} // namespace onnxcc::legalize
