//===- Weights.h - The weights of a library's programs ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_OUTPUT_WEIGHTS_H
#define ONNXCC_LIB_OUTPUT_WEIGHTS_H

#include "onnxcc/Codegen/ToLLVM/Weights.h"

namespace onnxcc {

/// The bytes from the start of the first weight to the end of the last.
int64_t getTotalSize(llvm::ArrayRef<to_llvm::Weight> weights);

/// It also covers the parts before, whose digest is `earlier`.
uint64_t computeDigest(llvm::ArrayRef<to_llvm::Weight> weights,
                       uint64_t earlier);

/// One program's part of a weights file: its size, and its bytes. Writing them
/// frees the weights.
int64_t getPartSize(llvm::ArrayRef<to_llvm::Weight> weights);
void writePart(llvm::ArrayRef<to_llvm::Weight> weights, uint64_t digest,
               llvm::raw_ostream &os);

} // namespace onnxcc

#endif // ONNXCC_LIB_OUTPUT_WEIGHTS_H
