//===- Description.h - The model's description of itself ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_OUTPUT_DESCRIPTION_H
#define ONNXCC_LIB_OUTPUT_DESCRIPTION_H

#include "onnxcc/Codegen/Machine/TargetInfo.h"
#include "onnxcc/Output/CodeGen.h"

namespace llvm {
class Function;
} // namespace llvm

namespace onnxcc {

/// The hidden symbol at the start of a program's weights.
inline std::string getWeightsSymbol(const CodeGenOptions &options) {
  return (options.isGeneral ? "onnxccGeneralWeightData" : "onnxccWeightData") +
         std::to_string(options.program);
}

/// Adds an `OnnxccProgram` for `entry` to its module, and for the first program
/// the exported function that returns one.
void addDescription(llvm::Function &entry, const Signature &signature,
                    const TargetInfo &target, const CodeGenOptions &options);

} // namespace onnxcc

#endif // ONNXCC_LIB_OUTPUT_DESCRIPTION_H
