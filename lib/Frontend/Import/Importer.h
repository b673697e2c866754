//===- Importer.h - What the importer's files share -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_IMPORT_IMPORTER_H
#define ONNXCC_LIB_FRONTEND_IMPORT_IMPORTER_H

#include "onnxcc/Frontend/Import/Import.h"
#include "onnxcc/Frontend/Import/Limits.h"
#include "onnxcc/Frontend/Import/Proto.h"

#include "mlir/IR/AsmState.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

#include <set>

namespace onnx {
class GraphProto;
class ModelProto;
class SparseTensorProto;
} // namespace onnx

namespace onnxcc {

/// How a file starts that Git LFS has not fetched.
constexpr llvm::StringLiteral lfsPointerPrefix = "version https://git-lfs";

// Attributes of @main's arguments and results, and of nodes and yields.
constexpr llvm::StringLiteral nameAttrName = "onnx.name";
constexpr llvm::StringLiteral dimsAttrName = "onnx.dims";
constexpr llvm::StringLiteral hintAttrName = "onnx.hint";
constexpr llvm::StringLiteral hintsAttrName = "onnx.hints";
constexpr llvm::StringLiteral argumentHintsAttrName = "onnx.argument_hints";

//===----------------------------------------------------------------------===//
// Tensors and attributes
//===----------------------------------------------------------------------===//

/// Maps `size` bytes at `offset` of `location`, a file in the folder of the
/// model at `modelPath`.
llvm::FailureOr<mlir::AsmResourceBlob>
mapExternalData(llvm::StringRef modelPath, llvm::StringRef location,
                uint64_t offset, uint64_t size, size_t alignment,
                EmitError emitError);

/// Makes constants of one model's tensors, taking their data away from them.
/// Returns null after an error.
class TensorImporter {
public:
  /// Without a `modelPath`, external data is refused.
  explicit TensorImporter(mlir::MLIRContext *context,
                          llvm::StringRef modelPath = {})
      : context(context), modelPath(modelPath) {}

  mlir::MLIRContext *getContext() const { return context; }
  /// The locations of the external data that was taken.
  const std::set<std::string> &getLocations() const { return locations; }
  mlir::ElementsAttr take(::onnx::TensorProto &tensor, EmitError emitError);
  mlir::ElementsAttr take(::onnx::SparseTensorProto &tensor,
                          EmitError emitError);

private:
  mlir::MLIRContext *context;
  llvm::StringRef modelPath;
  int64_t densifiedBytes = 0;
  std::set<std::string> locations;
};

/// Like `importAttribute`, but without copying tensors.
mlir::Attribute takeAttribute(::onnx::AttributeProto &attribute,
                              TensorImporter &tensors, EmitError emitError);

/// The `onnx.dims` of a value of `type`, or null if it names no size.
mlir::ArrayAttr importSymbols(const ::onnx::TypeProto &type,
                              mlir::MLIRContext *context);

//===----------------------------------------------------------------------===//
// Graphs and models
//===----------------------------------------------------------------------===//

/// The version imported for each domain. The default domain is empty.
using Opsets = llvm::StringMap<int64_t>;

inline llvm::StringRef normalizeDomain(llvm::StringRef domain) {
  return domain == "ai.onnx" ? llvm::StringRef() : domain;
}

/// Adds an import. Of two versions of a domain, the higher one counts.
void addOpset(Opsets &opsets, llvm::StringRef domain, int64_t version);

/// The model's graph as `@main`.
mlir::OwningOpRef<mlir::func::FuncOp> takeMainGraph(::onnx::GraphProto &graph,
                                                    const Opsets &opsets,
                                                    TensorImporter &tensors,
                                                    mlir::Location file);

/// A function of a model that imports `modelOpsets`.
mlir::OwningOpRef<mlir::func::FuncOp>
takeFunction(::onnx::FunctionProto &function, const Opsets &modelOpsets,
             TensorImporter &tensors, mlir::Location file);

/// Imports `contents`, which were read from `path`, as binary ONNX or as text.
/// Names the things that often end up where a model should be.
mlir::LogicalResult checkForImpostor(llvm::StringRef contents,
                                     mlir::Location file);
bool isBinary(llvm::StringRef contents);
bool isMLIR(llvm::StringRef text);
/// What `onnx.save` can write besides the binary form.
enum class TextForm : uint8_t { ONNX, JSON, Textproto };
TextForm getTextForm(llvm::StringRef text);

/// Whether `bytes` start as a model does, and end in the middle of a field.
bool isCutShort(llvm::StringRef bytes);
/// Whether `contents`, of at most 2 GiB, are a binary `model`.
bool parseModel(const llvm::MemoryBuffer &contents, ::onnx::ModelProto &model);

mlir::OwningOpRef<mlir::ModuleOp>
importBinary(std::unique_ptr<llvm::MemoryBuffer> contents, llvm::StringRef path,
             const ImportOptions &options, mlir::Location file);
mlir::OwningOpRef<mlir::ModuleOp>
importText(std::unique_ptr<llvm::MemoryBuffer> contents, llvm::StringRef path,
           const ImportOptions &options, mlir::Location file);

/// Adds the tensors that `lists` name to the outputs of `graph`.
mlir::LogicalResult addOutputs(::onnx::GraphProto &graph,
                               llvm::ArrayRef<std::string> lists,
                               mlir::Location file);

/// Applies the overrides of initializers and of denoted sizes.
mlir::LogicalResult applyOverrides(::onnx::GraphProto &graph,
                                   const ImportOptions &options,
                                   mlir::Location file);

/// Adds the functions in `contents` to `module`, but for those that it has.
llvm::LogicalResult importLibrary(llvm::StringRef contents, bool isBinary,
                                  llvm::StringRef path,
                                  const ImportOptions &options,
                                  mlir::Location file, mlir::ModuleOp module);

/// Names the inputs and outputs that have no name, as in ONNX's test data.
void nameSignature(mlir::func::FuncOp main);

/// Gives the ops of MLIR that states no stage the meaning that they had.
void migrateTypedOps(mlir::ModuleOp module);

/// Gives the inputs of `main` the sizes that `options` ask for.
llvm::LogicalResult applyInputSizes(mlir::func::FuncOp main,
                                    const ImportOptions &options,
                                    mlir::Location file);

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

/// Refuses parsed MLIR whose constants lack data or are too large.
llvm::LogicalResult checkConstants(mlir::ModuleOp module);

} // namespace onnxcc

#endif // ONNXCC_LIB_FRONTEND_IMPORT_IMPORTER_H
