//===- Quantization.h - Shared by quantized operators -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_LEGALIZE_QUANTIZATION_H
#define ONNXCC_LIB_FRONTEND_LEGALIZE_QUANTIZATION_H

#include "Node.h"

namespace onnxcc::legalize {

/// Rounds `scaled`, adds `zero` if there is one, and saturates to `type`.
Expr narrow(Node &node, Expr scaled, Expr zero, mlir::Type type);

/// A parameter for a whole tensor, or a vector of them for the axis that is
/// `axis` from the back. One of higher rank broadcasts as it is.
Expr align(Expr parameter, int64_t axis);

/// `(x - zero) * scale` in `float`, with its origin noted. `zero` may be
/// absent.
Expr dequantize(Node &node, Expr x, Expr scale, Expr zero);

/// The first `count` fields of `bits` that the last axis of `bytes` holds.
Expr unpack(Expr bytes, int64_t bits, Expr count);

/// Whether `x` is of `int8` or `uint8`.
inline bool isBytes(Expr x) { return x.getElementType().isInteger(8); }

/// Whether `x` has one element.
inline bool isSingle(Expr x) { return product(x.getFacts().shape).is(1); }

} // namespace onnxcc::legalize

#endif // ONNXCC_LIB_FRONTEND_LEGALIZE_QUANTIZATION_H
