//===- Bits.cpp - XLA's ops on the bits of numbers ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "XLA.h"

using namespace mlir;

namespace onnxcc::legalize {

static unsigned getWidth(Expr x) {
  return x.getElementType().getIntOrFloatBitWidth();
}

static Expr shiftLeft(Expr x, Operand count) {
  return x.apply("BitShift", {count}, {{"direction", "LEFT"}});
}
static Expr shiftRight(Expr x, Operand count) {
  Expr bits = getBits(x, /*isSigned=*/false);
  if (const auto *given = std::get_if<Expr>(&count.value))
    count = given->castLike(bits);
  return reinterpret(bits.apply("BitShift", {count}, {{"direction", "RIGHT"}}),
                     x.getElementType());
}
static Expr mask(Expr x, Operand bits) { return x.apply("BitwiseAnd", {bits}); }

static Expr shiftInSign(Expr x, Expr count) {
  return reinterpret(getBits(x, /*isSigned=*/true)
                         .apply("BitShift", {getBits(count, /*isSigned=*/true)},
                                {{"direction", "RIGHT"}}),
                     x.getElementType());
}

/// Adds up ever wider fields.
static Expr countOnes(Expr x) {
  for (unsigned field = 1; field < getWidth(x); field *= 2) {
    uint64_t lower = UINT64_MAX / ((uint64_t{1} << field) + 1);
    x = mask(x, lower) + mask(shiftRight(x, field), lower);
  }
  return x;
}

static Expr countLeadingZeros(Expr x) {
  for (unsigned count = 1; count < getWidth(x); count *= 2)
    x = x.apply("BitwiseOr", {shiftRight(x, count)});
  return countOnes(x.apply("BitwiseNot"));
}

/// A wider number is a last axis of narrower ones, from its lowest bits on.
static Exprs expandBitcast(Node &node) {
  Expr x = node.input(0);
  Type type = getResultElementType(node);
  if (x.getElementType() == type)
    return {x};
  if (!checkArithmetic(node, x))
    return {};
  unsigned from = getWidth(x),
           to = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 0;
  if (from < 8 || to < 8)
    return node.refuse("cannot see the bits of " +
                       describeType(x.getElementType()) + " as " +
                       describeType(type));
  if (from == to)
    return {reinterpret(x, type)};
  Type bits = node.getTypes().getIntegerType(to, /*isSigned=*/false);
  x = getBits(x, /*isSigned=*/false);
  if (from > to)
    return {reinterpret(shiftRight(x.unsqueeze({x.rank()}),
                                   (node.iota(from / to) * to).castLike(x))
                            .cast(bits),
                        type)};
  if (!node.checkRank(x, "the operand", 1) ||
      !node.checkExtent(x, "the operand", x.rank() - 1, to / from))
    return {};
  Expr parts =
      shiftLeft(x.cast(bits), (node.iota(to / from) * from).cast(bits));
  return {
      reinterpret(parts.reduce("ReduceSum", {-1}, /*keepDims=*/false), type)};
}

/// Rounds to even. Then an exponent that is too large gives an infinity, and
/// one that is too small a zero.
static Exprs expandReducePrecision(Node &node) {
  Expr x = node.input(0).widen();
  auto type = dyn_cast<FloatType>(x.getElementType());
  int64_t exponentBits = node.getInt("exponent_bits"),
          mantissaBits = node.getInt("mantissa_bits");
  if (!type)
    return node.refuse("the operand has type " +
                       describeType(x.getElementType()) + ", expected floats");
  if (!node.checkRange("exponent_bits", exponentBits, 1) ||
      !node.checkRange("mantissa_bits", mantissaBits, 0))
    return {};
  Expr y = x;
  if (int64_t dropped = int64_t{type.getFPMantissaWidth()} - 1 - mantissaBits;
      dropped > 0) {
    Expr bits = getBits(x, /*isSigned=*/false);
    int64_t unit = int64_t{1} << dropped;
    y = reinterpret(
        mask(bits + (unit / 2 - 1) + mask(shiftRight(bits, dropped), 1), -unit),
        type);
  }
  if (exponentBits < type.getWidth() - type.getFPMantissaWidth()) {
    int bias = (1 << (exponentBits - 1)) - 1;
    Expr magnitude = y.apply("Abs");
    y = where(magnitude >= std::ldexp(2, bias), y * HUGE_VAL,
              where(magnitude < std::ldexp(2, -bias), y * 0, y));
  }
  return {convertElements(where(x.apply("IsNaN"), x, y),
                          node.input(0).getElementType())};
}

static Expansion onIntegers(Expr (*formula)(ArrayRef<Expr>)) {
  return [formula](Node &node) {
    matchAll(node.inputs);
    for (Expr x : node.inputs)
      if (!x.getElementType().isInteger() || getWidth(x) < 8)
        return node.refuse("an operand has type " +
                           describeType(x.getElementType()) +
                           ", expected integers of 8 bits or more");
    return Exprs{formula(node.inputs)};
  };
}

void populateXLABits(Operators &operators) {
  using Inputs = ArrayRef<Expr>;
  addXlaOp(operators, {"bitcast_convert"}, 1, expandBitcast);
  addXlaOp(operators, {"count_leading_zeros"}, 1,
           onIntegers([](Inputs x) { return countLeadingZeros(x[0]); }));
  addXlaOp(operators, {"popcnt"}, 1,
           onIntegers([](Inputs x) { return countOnes(x[0]); }));
  addXlaOp(operators, {"reduce_precision"}, 1, expandReducePrecision);
  addXlaOp(operators, {"shift_left"}, 2,
           onIntegers([](Inputs x) { return shiftLeft(x[0], x[1]); }));
  addXlaOp(operators, {"shift_right_arithmetic"}, 2,
           onIntegers([](Inputs x) { return shiftInSign(x[0], x[1]); }));
  addXlaOp(operators, {"shift_right_logical"}, 2,
           onIntegers([](Inputs x) { return shiftRight(x[0], x[1]); }));
}

} // namespace onnxcc::legalize
