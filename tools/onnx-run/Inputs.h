//===- Inputs.h - Inputs from files, or made up ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_TOOLS_ONNX_RUN_INPUTS_H
#define ONNXCC_TOOLS_ONNX_RUN_INPUTS_H

#include "Values.h"

namespace onnxcc::run {

/// Reads each input from its `NAME=FILE` in `files`, or else from `folder`,
/// which may be empty or a `.npz` file.
llvm::Expected<std::vector<OwnedValue>>
readInputs(const onnxcc_library &library, llvm::StringRef folder,
           llvm::ArrayRef<std::string> files);

/// Makes the same random inputs on every run. A dynamic extent comes from a
/// `NAME=2x3` in `shapes`, or a `NAME=2` in `dims`, or is 1.
llvm::Expected<std::vector<OwnedValue>>
makeRandomInputs(const onnxcc_library &library,
                 llvm::ArrayRef<std::string> shapes,
                 llvm::ArrayRef<std::string> dims);

} // namespace onnxcc::run

#endif // ONNXCC_TOOLS_ONNX_RUN_INPUTS_H
