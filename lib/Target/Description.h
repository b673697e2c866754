//===- Description.h - The model's description of itself ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_TARGET_DESCRIPTION_H
#define ONNXCC_LIB_TARGET_DESCRIPTION_H

#include "onnxcc/Support/TargetInfo.h"
#include "onnxcc/Target/CodeGen.h"

namespace llvm {
class Function;
} // namespace llvm

namespace onnxcc {

/// The hidden symbol at the start of the weights.
inline constexpr llvm::StringLiteral weightsSymbol = "onnxccWeightData";

/// Adds an `OnnxccProgram` for `entry` to its module, and the exported function
/// that returns it.
void addDescription(llvm::Function &entry, const Signature &signature,
                    const TargetInfo &target, const CodeGenOptions &options);

} // namespace onnxcc

#endif // ONNXCC_LIB_TARGET_DESCRIPTION_H
