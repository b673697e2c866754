//===- Signature.h - A model's inputs and outputs -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_OUTPUT_SIGNATURE_H
#define ONNXCC_OUTPUT_SIGNATURE_H

#include "onnxcc/Support/Properties.h"

#include "mlir/IR/BuiltinOps.h"

#include <memory>
#include <string>
#include <vector>

namespace onnxcc {

struct ValueInfo {
  std::string name;
  int32_t kind = 0;
  /// A `TensorProto.DataType` code, of the elements or of a map's keys.
  int32_t elementType = 0;
  /// A dynamic extent is `ONNXCC_DYNAMIC`.
  std::vector<int64_t> shape;
  /// One for each axis, empty where the size has no name.
  std::vector<std::string> dimNames;
  bool hasRank = true;
  /// For a scalar input: whether a list of one element may stand for it.
  bool takesList = false;
  /// What a sequence, an optional or a map holds.
  std::shared_ptr<ValueInfo> element;
  /// As in `onnxcc_value_info`.
  int64_t updatedInput = -1;

  /// Fails unless `type` is one of ONNX's. `dims`, its `onnx.dims`, may be
  /// null.
  static std::optional<ValueInfo> get(mlir::Type type,
                                      mlir::ArrayAttr dims = {});

  /// Prints the type, as in `float["batch", 3]`.
  void print(llvm::raw_ostream &os, bool quotesNames = true) const;
};

struct Signature {
  std::vector<ValueInfo> inputs, outputs;
  /// The strings that the code knows by number, from `onnxcc.strings`.
  std::vector<std::string> strings;
  std::vector<Property> properties;

  /// Reads the module's `onnxcc.inputs` and `onnxcc.outputs`.
  static llvm::FailureOr<Signature> get(mlir::ModuleOp module);
};

/// The exported function that returns the description of the model `name`.
inline std::string getLibrarySymbol(llvm::StringRef name) {
  return (name + "_library").str();
}

/// Lists the inputs and the outputs in comments of C or JavaScript.
void listValues(const Signature &signature, llvm::raw_ostream &os);

/// Writes the self-contained C header of the model `name`.
void writeHeader(const Signature &signature, llvm::StringRef name,
                 llvm::raw_ostream &os);

} // namespace onnxcc

#endif // ONNXCC_OUTPUT_SIGNATURE_H
