//===- Complex.h - Complex numbers in expansions ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_LEGALIZE_COMPLEX_H
#define ONNXCC_LIB_FRONTEND_LEGALIZE_COMPLEX_H

#include "onnxcc/Frontend/Legalize/Node.h"

namespace onnxcc::legalize {

/// A tensor of complex numbers as its two parts. Real numbers have only one,
/// so that what is written for complex ones costs them nothing.
struct Complex {
  Expr real;
  Expr imaginary = {};

  /// `x` is a tensor of real or of complex numbers.
  static Complex split(Expr x);
  /// The reverse, as a tensor of `elementType`. A real type drops a part.
  Expr join(mlir::Type elementType) const;

  template <typename Function> Complex map(Function function) const {
    return {function(real), imaginary ? function(imaginary) : Expr()};
  }
  Complex toDouble() const { return map(std::mem_fn(&Expr::toDouble)); }
  Complex conjugate() const { return {real, imaginary ? -imaginary : Expr()}; }
  /// Zeros, for real numbers.
  Expr getImaginary() const;
  Expr isZero() const;
  Expr getMagnitude() const;
};

/// The product of `a` and `b` where `product` multiplies real tensors.
Complex multiply(Complex a, Complex b,
                 llvm::function_ref<Expr(Expr, Expr)> product);

Complex operator+(Complex a, Complex b);
Complex operator-(Complex a, Complex b);
Complex operator-(Complex a);
Complex operator*(Complex a, Complex b);
Complex operator/(Complex a, Complex b);
Complex where(Expr condition, Complex ifTrue, Complex ifFalse);

} // namespace onnxcc::legalize

#endif // ONNXCC_LIB_FRONTEND_LEGALIZE_COMPLEX_H
