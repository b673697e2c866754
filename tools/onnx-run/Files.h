//===- Files.h - Tensors in files -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_TOOLS_ONNX_RUN_FILES_H
#define ONNXCC_TOOLS_ONNX_RUN_FILES_H

#include "Values.h"

namespace onnxcc::run {

/// Parses the bytes of a `.npy` file.
llvm::Expected<OwnedValue> parseNpy(llvm::StringRef bytes);
/// Parses the array `name` of a `.npz` file. Failing that, it takes the unnamed
/// array at `position` or, if none is given, the only array.
llvm::Expected<OwnedValue> parseNpz(llvm::StringRef bytes, llvm::StringRef name,
                                    std::optional<size_t> position);

llvm::Expected<OwnedValue> parseProto(llvm::StringRef bytes, int32_t kind);
llvm::Expected<std::string> serializeProto(llvm::StringRef name,
                                           const onnxcc_value &value);

/// Reads one of NumPy's files or, with any other extension, the message for
/// `kind`. `name` and `position` pick from an archive.
llvm::Expected<OwnedValue> readValue(llvm::StringRef path, int32_t kind,
                                     llvm::StringRef name = "",
                                     std::optional<size_t> position = {});

/// `folder/ROLE_INDEX.pb`, as in ONNX's test data. `role` is "input" or
/// "output".
std::string getDataPath(llvm::StringRef folder, llvm::StringRef role,
                        size_t index);

/// Fails if `folder` has a file for more than `count` inputs or outputs.
llvm::Error checkNoMoreData(llvm::StringRef folder, llvm::StringRef role,
                            size_t count);

/// Writes `output_N.pb` for each output. Replaces no file before all are
/// complete.
llvm::Error writeOutputs(llvm::StringRef folder, const onnxcc_library &library,
                         llvm::ArrayRef<onnxcc_value> outputs);

} // namespace onnxcc::run

#endif // ONNXCC_TOOLS_ONNX_RUN_FILES_H
