//===- Schema.h - What libonnx knows about operators ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_LEGALIZE_SCHEMA_H
#define ONNXCC_LIB_FRONTEND_LEGALIZE_SCHEMA_H

#include "Operators.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace onnx {
class OpSchema;
} // namespace onnx

namespace onnxcc::legalize {

/// One version of a standard operator.
class Schema {
public:
  /// The version in force at `opset`.
  static std::optional<Schema>
  find(llvm::StringRef domain, llvm::StringRef type, int64_t opset = INT32_MAX);
  /// The newest version of the operator `type`, of whichever domain has it.
  static std::optional<Schema> findTyped(llvm::StringRef type);
  static std::vector<Schema> getAll();
  /// The opsets that we know of, if `domain` is one of the standard's.
  static std::optional<Versions> getOpsets(llvm::StringRef domain);

  llvm::StringRef getDomain() const;
  llvm::StringRef getType() const;
  int64_t getVersion() const;
  /// The attributes that are graphs, in the order of the typed op's regions.
  llvm::SmallVector<llvm::StringRef> getGraphNames() const;
  llvm::SmallVector<llvm::StringRef> getInputNames() const;
  bool isOptionalOutput(size_t index) const;
  bool hasFunctionBody() const;

  /// Checks how many inputs and outputs `node` has, and adds the absent ones.
  void checkArity(Node &node) const;
  /// Checks the attributes, gives them the types that typed ops use, and adds
  /// the defaults.
  void checkAttributes(Node &node) const;
  /// The types of `own`, the node's version, are taken too.
  void checkInputTypes(Node &node, std::optional<Schema> own) const;
  /// An attribute that has its default value counts as read.
  void addDefaults(Node &node) const;
  /// The attributes of `node` that differ from their defaults.
  mlir::NamedAttrList withoutDefaults(const Node &node) const;
  /// The standard's definition of `node`, which returns the outputs that the
  /// node does not skip. It reads the attributes that it depends on. Null
  /// after an error.
  mlir::OwningOpRef<mlir::func::FuncOp> getFunctionBody(Node &node) const;

private:
  explicit Schema(const ::onnx::OpSchema &schema) : schema(&schema) {}

  const ::onnx::OpSchema *schema;
};

enum class AttrKind : uint8_t {
  Int,
  Float,
  String,
  IntList,
  FloatList,
  StringList
};

/// Checks an attribute of an operator that has no schema, if the node has it,
/// and gives it the type that typed ops use.
void checkAttribute(Node &node, llvm::StringRef name, AttrKind kind);

} // namespace onnxcc::legalize

#endif // ONNXCC_LIB_FRONTEND_LEGALIZE_SCHEMA_H
