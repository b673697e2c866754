//===- Recurrent.h - An LSTM whose weights are integers ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_LEGALIZE_RECURRENT_H
#define ONNXCC_LIB_FRONTEND_LEGALIZE_RECURRENT_H

#include "onnxcc/Frontend/Legalize/Node.h"

namespace onnxcc::legalize {

/// Gives `x` times one direction of the input `weights`, which is W or R.
using QuantizedProduct = llvm::function_ref<Expr(
    Expr x, llvm::StringRef weights, int64_t direction)>;

/// Expands a node that is like LSTM, but has W and R transposed.
Exprs expandQuantizedLSTM(Node &node, QuantizedProduct multiply);

} // namespace onnxcc::legalize

#endif // ONNXCC_LIB_FRONTEND_LEGALIZE_RECURRENT_H
