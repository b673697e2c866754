//===- PackBlocks.h - Packing blockwise quantized weights -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_SCHEDULE_PACKBLOCKS_H
#define ONNXCC_LIB_CODEGEN_SCHEDULE_PACKBLOCKS_H

#include "onnxcc/Codegen/Generators/Blocks/Layout.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"

namespace onnxcc {

/// The panels of `op`, whose operands are constants.
std::pair<mlir::ElementsAttr, BlockLayout> packBlocks(kernel::DequantizeOp op,
                                                      int64_t width);

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_SCHEDULE_PACKBLOCKS_H
