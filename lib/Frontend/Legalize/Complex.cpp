//===- Complex.cpp - Complex numbers in expansions ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Complex.h"

using namespace mlir;

namespace onnxcc::legalize {

Complex Complex::split(Expr x) {
  if (!isa<ComplexType>(x.getElementType()))
    return {x};
  return {x.apply("Part", {}, {{"imaginary", 0}}),
          x.apply("Part", {}, {{"imaginary", 1}})};
}

Expr Complex::join(Type elementType) const {
  auto complex = dyn_cast<ComplexType>(elementType);
  if (!complex)
    return real.cast(elementType);
  Type part = complex.getElementType();
  return real.cast(part).apply("Complex", {getImaginary().cast(part)});
}

Expr Complex::getImaginary() const {
  return imaginary ? imaginary : real.like(0).expand({real.sizes()});
}

Expr Complex::isZero() const {
  return imaginary ? equal(real, 0) & equal(imaginary, 0) : equal(real, 0);
}

/// No square is taken that could overflow.
Expr Complex::getMagnitude() const {
  Expr a = real.apply("Abs");
  if (!imaginary)
    return a;
  Expr b = imaginary.apply("Abs"), large = maximum(a, b);
  Expr ratio = where(equal(large, 0), 0, minimum(a, b) / large);
  return where(equal(a, HUGE_VAL) | equal(b, HUGE_VAL), HUGE_VAL,
               large * (1 + ratio * ratio).apply("Sqrt"));
}

Complex multiply(Complex a, Complex b, function_ref<Expr(Expr, Expr)> product) {
  if (!a.imaginary)
    return b.map([&](Expr x) { return product(a.real, x); });
  if (!b.imaginary)
    return a.map([&](Expr x) { return product(x, b.real); });
  return {product(a.real, b.real) - product(a.imaginary, b.imaginary),
          product(a.real, b.imaginary) + product(a.imaginary, b.real)};
}

static Complex combineParts(Complex a, Complex b,
                            function_ref<Expr(Expr, Expr)> function) {
  return {function(a.real, b.real),
          a.imaginary || b.imaginary
              ? function(a.getImaginary(), b.getImaginary())
              : Expr()};
}

Complex operator+(Complex a, Complex b) {
  return combineParts(a, b, std::plus<>());
}

Complex operator-(Complex a, Complex b) {
  return combineParts(a, b, std::minus<>());
}

Complex operator-(Complex a) { return a.map(std::negate<>()); }

Complex operator*(Complex a, Complex b) {
  return multiply(a, b, std::multiplies<>());
}

/// By Smith's method, which divides by the larger part of `b` first.
Complex operator/(Complex a, Complex b) {
  if (!b.imaginary)
    return a.map([&](Expr x) { return x / b.real; });
  Expr isFlat = b.real.apply("Abs") >= b.imaginary.apply("Abs");
  Expr large = where(isFlat, b.real, b.imaginary),
       small = where(isFlat, b.imaginary, b.real);
  Expr ratio = where(equal(small, 0), small, small / large),
       divisor = large + small * ratio;
  Expr x = a.real, y = a.getImaginary();
  return {where(isFlat, x + y * ratio, x * ratio + y) / divisor,
          where(isFlat, y - x * ratio, y * ratio - x) / divisor};
}

Complex where(Expr condition, Complex ifTrue, Complex ifFalse) {
  return combineParts(ifTrue, ifFalse,
                      [&](Expr a, Expr b) { return where(condition, a, b); });
}

} // namespace onnxcc::legalize
