//===- Proto.h - Conversions between ONNX's messages and MLIR -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The `import` functions report a failure at `loc` and return null.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_FRONTEND_IMPORT_PROTO_H
#define ONNXCC_FRONTEND_IMPORT_PROTO_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/OwningOpRef.h"

namespace onnx {
class AttributeProto;
class FunctionProto;
class TensorProto;
class TypeProto;
} // namespace onnx

namespace onnxcc {

/// A private function like a model-local one, in no module. Its nodes have the
/// versions of its own `opset_import`, or else `opset` in the default domain.
mlir::OwningOpRef<mlir::func::FuncOp>
importFunction(const ::onnx::FunctionProto &function, int64_t opset,
               mlir::Location loc);

/// Any attribute but a graph. A reference becomes `{ref = "name"}`.
mlir::Attribute importAttribute(const ::onnx::AttributeProto &attribute,
                                mlir::Location loc);

/// Never fails: what `type` leaves out, or MLIR cannot say, is `!onnx.unknown`.
/// A tensor without a shape is unranked, and one without an element type is
/// unknown as a whole.
mlir::Type importType(const ::onnx::TypeProto &type,
                      mlir::MLIRContext *context);

/// Sets the type and value of `result`, but not its name. An empty list takes
/// the type that `result` has on entry. Fails if ONNX has no such attribute.
llvm::LogicalResult exportAttribute(mlir::Attribute attr,
                                    ::onnx::AttributeProto &result);

/// Copies `elements` into `result`. Fails if they have no data or no ONNX type.
llvm::LogicalResult exportTensor(mlir::ElementsAttr elements,
                                 ::onnx::TensorProto &result);

/// The inverse of `importType`. An unknown type leaves `result` empty.
void exportType(mlir::Type type, ::onnx::TypeProto &result);

} // namespace onnxcc

#endif // ONNXCC_FRONTEND_IMPORT_PROTO_H
