//===- PackBlocks.h - Packing blockwise quantized weights -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_OPTIMIZE_PACKBLOCKS_H
#define ONNXCC_LIB_OPTIMIZE_PACKBLOCKS_H

#include "onnxcc/Analysis/BlockLayout.h"
#include "onnxcc/Dialect/Core/Core.h"

namespace onnxcc {

/// The panels of `op`, whose operands are constants.
std::pair<mlir::ElementsAttr, BlockLayout> packBlocks(core::DequantizeOp op,
                                                      int64_t width);

} // namespace onnxcc

#endif // ONNXCC_LIB_OPTIMIZE_PACKBLOCKS_H
