//===- Complex.cpp - XLA's complex numbers, and its Fourier transforms ----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A complex64 is taken apart as a 64-bit integer. No integer holds a
// complex128, so those can only be moved.
//
//===----------------------------------------------------------------------===//

#include "XLA.h"

using namespace mlir;

namespace onnxcc::legalize {

static Type getUnsigned(Node &node, unsigned width) {
  return node.getTypes().getIntegerType(width, /*isSigned=*/false);
}

static Expr getPart(Expr x, int64_t shift) {
  Node &node = x.getNode();
  Type f32 = node.getTypes().getF32Type();
  if (x.getElementType() != ComplexType::get(f32))
    node.error() << "an operand has type " << describeType(x.getElementType())
                 << ", expected complex64";
  Expr bits = reinterpret(x, getUnsigned(node, 64))
                  .apply("BitShift", {shift}, {{"direction", "RIGHT"}});
  return reinterpret(bits.cast(getUnsigned(node, 32)), f32);
}

Expr getRealPart(Expr x) { return getPart(x, 0); }
static Expr getImaginaryPart(Expr x) { return getPart(x, 32); }

Expr makeComplex(Expr real, Expr imaginary) {
  Node &node = real.getNode();
  auto widen = [&](Expr part) {
    if (!part.getElementType().isF32())
      node.error() << "a part has type " << describeType(part.getElementType())
                   << ", expected float, for a complex64";
    return reinterpret(part, getUnsigned(node, 32)).cast(getUnsigned(node, 64));
  };
  Expr high = widen(imaginary).apply("BitShift", {32}, {{"direction", "LEFT"}});
  return reinterpret(high.apply("BitwiseOr", {widen(real)}),
                     ComplexType::get(node.getTypes().getF32Type()));
}

Exprs expandComplexOp(Node &node) {
  // In double precision, no product of two parts overflows.
  Expr a = getRealPart(node.input(0)).toDouble(),
       b = getImaginaryPart(node.input(0)).toDouble();
  Expr c = getRealPart(node.inputs.back()).toDouble(),
       d = getImaginaryPart(node.inputs.back()).toDouble();
  auto give = [](Expr real, Expr imaginary) {
    return Exprs{makeComplex(real.toFloat(), imaginary.toFloat())};
  };
  StringRef type = node.type;
  if (type == "real" || type == "imag")
    return {type == "real" ? getRealPart(node.input(0))
                           : getImaginaryPart(node.input(0))};
  if (type == "abs")
    return {(a * a + b * b).apply("Sqrt").toFloat()};
  if (type == "negate")
    return give(-a, -b);
  if (type == "add")
    return give(a + c, b + d);
  if (type == "subtract")
    return give(a - c, b - d);
  if (type == "multiply")
    return give(a * c - b * d, a * d + b * c);
  if (type == "divide")
    return give((a * c + b * d) / (c * c + d * d),
                (b * c - a * d) / (c * c + d * d));
  if (type == "exponential")
    return give(a.apply("Exp") * b.apply("Cos"),
                a.apply("Exp") * b.apply("Sin"));
  // Equality has one meaning.
  node.ignore({"compare_type"});
  if (int64_t direction = node.getInt("comparison_direction");
      type == "compare" && (direction == 0 || direction == 1))
    return {direction ? ~(equal(a, c) & equal(b, d))
                      : equal(a, c) & equal(b, d)};
  return node.refuse(
      "the op is not supported on complex numbers; apply it to their parts");
}

static Exprs expandFft(Node &node) {
  enum Kind : uint8_t { Forward, Inverse, FromReal, ToReal };
  int64_t kind = node.getInt("fft_type", -1);
  IntsRef lengths = node.getInts("fft_length");
  Expr x = node.input(0);
  int64_t rank = x.rank(), first = rank - static_cast<int64_t>(lengths.size());
  if (!node.checkRange("fft_type", kind, Forward, ToReal) ||
      !node.checkRange("the number of axes", rank - first, 1, rank))
    return {};
  x = kind == FromReal ? x.unsqueeze({rank})
                       : stack({getRealPart(x), getImaginaryPart(x)}, rank);
  // The one-sided transform is the one that has real numbers at its end.
  Ints axes = getRange(first, rank);
  if (kind == FromReal)
    std::reverse(axes.begin(), axes.end());
  for (int64_t axis : axes)
    x = x.apply("DFT",
                {node.integer(lengths[axis - first]), node.integer(axis)},
                {{"inverse", kind == Inverse || kind == ToReal},
                 {"onesided", kind >= FromReal && axis == rank - 1}});
  return {kind == ToReal ? x.squeeze({rank})
                         : makeComplex(x.gather(rank, 0), x.gather(rank, 1))};
}

void populateXLAComplex(Operators &operators) {
  addXlaOp(operators, {"complex"}, 2, [](Node &node) {
    return Exprs{
        makeComplex(node.input(0), match(node.input(1), node.input(0)))};
  });
  addXlaOp(operators, {"fft"}, 1, expandFft);
}

} // namespace onnxcc::legalize
