//===- HoistSizes.h - What input shapes alone decide ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_MEMORY_HOISTSIZES_H
#define ONNXCC_LIB_CODEGEN_MEMORY_HOISTSIZES_H

#include "mlir/IR/Block.h"

namespace onnxcc {

/// Moves the arithmetic and the checks that depend only on the shapes of the
/// inputs to the top of `block`, in their order. Returns the first op after
/// them.
mlir::Operation *hoistSizes(mlir::Block &block);

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_MEMORY_HOISTSIZES_H
