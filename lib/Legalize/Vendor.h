//===- Vendor.h - Shared by ONNX Runtime's operators ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_LEGALIZE_VENDOR_H
#define ONNXCC_LIB_LEGALIZE_VENDOR_H

#include "Operators.h"

namespace onnxcc::legalize {

/// Defines an operator of `com.microsoft`, which has no schema. `inputs` has a
/// letter for each input: `f` for floats, `i` for integers, `b` for bytes and
/// `n` for any numbers, in upper case if it is required. A `*` allows more.
void addVendorOp(Operators &operators, llvm::StringRef type,
                 llvm::StringRef inputs, size_t numOutputs,
                 const Expansion &expansion,
                 llvm::StringRef domain = "com.microsoft");

/// `[batch, length, heads * width]` as `[batch, length, heads, width]`.
Expr splitHeads(Expr x, int64_t heads);

/// Exchanges the length and the heads.
inline Expr swapHeads(Expr x) { return x.transpose({0, 2, 1, 3}); }

/// The node's `scale`, or else the inverse root of the width of `query`.
Expr getAttentionScale(Node &node, Expr query);

} // namespace onnxcc::legalize

#endif // ONNXCC_LIB_LEGALIZE_VENDOR_H
