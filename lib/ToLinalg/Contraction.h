//===- Contraction.h - Sums of products -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_TOLINALG_CONTRACTION_H
#define ONNXCC_LIB_TOLINALG_CONTRACTION_H

#include "Lowering.h"

namespace onnxcc::to_linalg {

/// The term of a contraction.
inline Scalar multiply(Scalars x) { return x[0] * x[1]; }

/// The product of two tensors of one type, as MatMul defines it.
Tensor matMul(Lowering &l, Tensor a, const Tensor &b,
              llvm::ArrayRef<Dim> shape);

} // namespace onnxcc::to_linalg

#endif // ONNXCC_LIB_TOLINALG_CONTRACTION_H
