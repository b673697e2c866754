//===- Contraction.h - Sums of products -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_TOLINALG_CONTRACTION_H
#define ONNXCC_LIB_FRONTEND_TOLINALG_CONTRACTION_H

#include "Lowering.h"

namespace onnxcc::to_linalg {

/// The term of a contraction. Bytes add up as `int32`, and narrow floats as
/// `float`.
Scalar multiply(Scalars x);

/// The two operands of a product. Weights of 16 bits stay so, also where the
/// model widens them, and the other operand is `bfloat16` only beside such.
std::pair<Tensor, Tensor> getFactors(Lowering &l, mlir::Value x,
                                     mlir::Value weights);

/// The product of two tensors, as MatMul defines it.
Tensor matMul(Lowering &l, Tensor a, const Tensor &b,
              llvm::ArrayRef<Dim> shape);

} // namespace onnxcc::to_linalg

#endif // ONNXCC_LIB_FRONTEND_TOLINALG_CONTRACTION_H
