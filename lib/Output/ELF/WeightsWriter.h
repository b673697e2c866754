//===- WeightsWriter.h - Weights as an object or as a file ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_OUTPUT_ELF_WEIGHTSWRITER_H
#define ONNXCC_LIB_OUTPUT_ELF_WEIGHTSWRITER_H

#include "onnxcc/Codegen/Machine/TargetInfo.h"
#include "onnxcc/Codegen/ToLLVM/Weights.h"

namespace onnxcc {

/// The bytes from the start of the first weight to the end of the last.
int64_t getTotalSize(llvm::ArrayRef<to_llvm::Weight> weights);

/// Streams an object file that holds `weights` in a read-only section, under
/// the hidden `symbol`.
void writeWeightsObject(llvm::ArrayRef<to_llvm::Weight> weights,
                        llvm::StringRef symbol, const TargetInfo &target,
                        llvm::raw_ostream &os);

uint64_t computeDigest(llvm::ArrayRef<to_llvm::Weight> weights);

/// Streams one program's part of a weights file, and returns its size.
int64_t writeWeightsPart(llvm::ArrayRef<to_llvm::Weight> weights,
                         uint64_t digest, llvm::raw_ostream &os);

} // namespace onnxcc

#endif // ONNXCC_LIB_OUTPUT_ELF_WEIGHTSWRITER_H
