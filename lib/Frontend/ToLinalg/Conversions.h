//===- Conversions.h - Conversions between element types --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_TOLINALG_CONVERSIONS_H
#define ONNXCC_LIB_FRONTEND_TOLINALG_CONVERSIONS_H

#include "Scalar.h"

namespace onnxcc::to_linalg {

/// Cast's attributes, which matter for floats of 8 bits.
struct Rounding {
  /// What is out of range becomes the largest finite number.
  bool saturates = true;
  /// For float8e8m0: "up", "down" or "nearest".
  llvm::StringRef mode = "up";
};

Scalar convert(Scalar x, mlir::Type target, Rounding rounding);

} // namespace onnxcc::to_linalg

#endif // ONNXCC_LIB_FRONTEND_TOLINALG_CONVERSIONS_H
