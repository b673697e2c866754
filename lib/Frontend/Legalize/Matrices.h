//===- Matrices.h - Factorizations and triangular systems -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The last two axes of a tensor are a matrix, and the others a batch. The
// results have the layout and the signs of LAPACK's. Each function emits one
// Loop over the diagonal, whose step works on whole matrices, so any size may
// be symbolic.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_LEGALIZE_MATRICES_H
#define ONNXCC_LIB_FRONTEND_LEGALIZE_MATRICES_H

#include "Complex.h"

namespace onnxcc::legalize {

bool checkMatrices(Expr x, llvm::StringRef name, bool areSquare);
Complex transposeMatrices(Complex a, bool conjugates);
/// Whether a position of `x` is on the diagonal or below it.
Expr getLowerMask(Expr x);

struct CholeskyFactor {
  /// Above the diagonal, the matrices as they were.
  Complex factor;
  /// The first pivot that is not positive, counted from 1, or else 0.
  Expr failure;
};
/// Reads only the lower triangles.
CholeskyFactor factorCholesky(Complex a);

struct LUFactors {
  /// U, and L without its diagonal of ones.
  Complex factors;
  /// The row that each step exchanged with its own.
  Expr pivots;
  /// The row of the matrix that each row of the product is.
  Expr permutation;
  /// The first pivot that is zero, counted from 1, or else 0.
  Expr failure;
};
LUFactors factorLU(Complex a);

struct QRFactors {
  /// R, and below it the vectors of Householder's reflections, without their
  /// leading ones.
  Complex factors;
  Complex scales;
  /// The column of the matrix that each column of the product is.
  Expr permutation;
};
/// Each step takes the longest column left if `order` is given. That is a
/// permutation, of which the first `numFixed` keep their places.
QRFactors factorQR(Complex a, Expr order = {}, Expr numFixed = {});
/// Q times `b`, or else the adjoint of Q times `b`.
Complex reflect(Complex factors, Complex scales, Complex b, bool isAdjoint);

/// The `x` of `a x = b`. Reads only one triangle of `a`.
Complex solveTriangular(Complex a, Complex b, bool isLower,
                        bool hasUnitDiagonal);

} // namespace onnxcc::legalize

#endif // ONNXCC_LIB_FRONTEND_LEGALIZE_MATRICES_H
