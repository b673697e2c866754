//===- Description.h - The model's description of itself ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_OUTPUT_DESCRIPTION_H
#define ONNXCC_LIB_OUTPUT_DESCRIPTION_H

#include "Backend.h"

#include "onnxcc/Output/CodeGen.h"
#include "onnxcc/Support/LibraryFile.h"

namespace llvm {
class Function;
} // namespace llvm

namespace onnxcc {

/// The hidden symbol at the start of the weights.
inline constexpr llvm::StringLiteral weightsSymbol = "onnxccWeightData";

/// Adds an `OnnxccProgram` for `entry` to its module, and for the first program
/// the exported function that returns one.
void addDescription(llvm::Function &entry, const Signature &signature,
                    const Backend &backend, const CodeGenOptions &options);

} // namespace onnxcc

#endif // ONNXCC_LIB_OUTPUT_DESCRIPTION_H
