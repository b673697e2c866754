//===- Import.h - Reads a model into the ONNX dialect ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_FRONTEND_IMPORT_IMPORT_H
#define ONNXCC_FRONTEND_IMPORT_IMPORT_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <functional>
#include <string>
#include <vector>

namespace onnxcc {

struct ImportOptions {
  /// Input shapes as the user typed them: `NAME=1x3x?x?`.
  std::vector<std::string> shapes;
  /// Values of symbolic sizes as the user typed them: `batch=1`.
  std::vector<std::string> dims;
  /// Those that a bare StableHLO payload was exported for, in their order.
  std::vector<std::string> platforms;
  /// Files of ONNX functions, which define operators that the model does not.
  std::vector<std::string> opLibraries;
  /// Inner tensors to add to the outputs, as the user typed them: `a,b`.
  std::vector<std::string> outputsAt;
  /// Initializers that are graph inputs too, and that each call will give.
  std::vector<std::string> asInputs;
  /// Where the model's external data is, if not in the model's own folder.
  std::string dataFolder;
  /// What a session's options say. Each counts only if the model has its name.
  struct {
    /// `NAME=N`, for the sizes of that name or of that denotation.
    std::vector<std::string> dims, denotations;
    /// Files of a TensorProto each.
    std::vector<std::string> initializers;
  } overrides;
  /// Hears of each file of external data that is read: its `location` is
  /// relative to the folder of `owner`.
  std::function<void(llvm::StringRef owner, llvm::StringRef location)>
      noteData = [](llvm::StringRef, llvm::StringRef) {};
};

/// What the XLA front end does for the importer.
struct PayloadReader {
  /// Imports a StableHLO payload that is a file of its own.
  mlir::OwningOpRef<mlir::ModuleOp> (*readFile)(llvm::StringRef bytes,
                                                const ImportOptions &options,
                                                mlir::Location file);
  /// Turns each XlaCallModule into a call, or notes why it cannot be read.
  void (*expandCalls)(mlir::ModuleOp module);
};

/// Reads binary ONNX, ONNX text, StableHLO or ONNX-dialect MLIR. On failure it
/// reports through `context` and returns null. Each diagnostic's location is
/// the file, or a `NameLoc` around it.
mlir::OwningOpRef<mlir::ModuleOp> importModel(llvm::StringRef path,
                                              mlir::MLIRContext &context,
                                              const ImportOptions &options,
                                              const PayloadReader &payloads);

} // namespace onnxcc

#endif // ONNXCC_FRONTEND_IMPORT_IMPORT_H
