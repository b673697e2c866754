//===- Quantization.h - Shared by quantized operators -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_FRONTEND_LEGALIZE_QUANTIZATION_H
#define ONNXCC_FRONTEND_LEGALIZE_QUANTIZATION_H

#include "onnxcc/Frontend/Legalize/Node.h"

namespace onnxcc::legalize {

/// Rounds `scaled`, adds `zero` if there is one, and saturates to `type`.
Expr narrow(Node &node, Expr scaled, Expr zero, mlir::Type type);

/// A parameter for a whole tensor, or a vector of them for the axis that is
/// `axis` from the back. One of higher rank broadcasts as it is.
Expr align(Expr parameter, int64_t axis);

/// `(x - zero) * scale` in `float`. `zero` may be absent.
Expr dequantize(Expr x, Expr scale, Expr zero);

/// What a QuantizeLinear or a DequantizeLinear says, once it is checked.
struct LinearParameters {
  /// Both broadcast to the input. There may be no `zero`.
  Expr scale, zero;
  /// The result's element type.
  mlir::Type type;
};
LinearParameters readDequantizeLinear(Node &node);
LinearParameters readQuantizeLinear(Node &node);

/// These compute the node as the standard writes it.
Exprs expandDequantizeLinear(Node &node);
Exprs expandQuantizeLinear(Node &node);

/// The first `count` fields of `bits` that the last axis of `bytes` holds.
Expr unpack(Expr bytes, int64_t bits, Expr count);

/// Whether `x` is of `int8` or `uint8`.
inline bool isBytes(Expr x) { return x.getElementType().isInteger(8); }

/// Whether `x` has one element.
inline bool isSingle(Expr x) { return product(x.getFacts().shape).is(1); }

} // namespace onnxcc::legalize

#endif // ONNXCC_FRONTEND_LEGALIZE_QUANTIZATION_H
