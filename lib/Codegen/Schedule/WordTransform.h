//===- WordTransform.h - Winograd's transform of integers -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_SCHEDULE_WORDTRANSFORM_H
#define ONNXCC_LIB_CODEGEN_SCHEDULE_WORDTRANSFORM_H

#include "onnxcc/Support/Constants.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace onnxcc {

/// `op` is a contraction of unsigned bytes with signed `weights`. If it is a
/// 3x3 convolution that repays it, replaces it by a product of words with
/// 4 / 9 as many terms, and two maps.
bool transformToWords(mlir::linalg::GenericOp op, const ConstantData &weights);

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_SCHEDULE_WORDTRANSFORM_H
