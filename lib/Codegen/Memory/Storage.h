//===- Storage.h - The storage of each tensor -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_MEMORY_STORAGE_H
#define ONNXCC_LIB_CODEGEN_MEMORY_STORAGE_H

#include "View.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

namespace onnxcc {

/// Whether `op` is one of the `scf` ops that carry tensors, or ends the region
/// of one, or of a strand.
bool isControlFlow(mlir::Operation *op);

/// Decides where the tensors of a function go, while its ops are rebuilt in
/// order. Tensors are values of the old function; views and what they are made
/// of belong to the new one, and `scalars` maps from old to new.
class Storage {
public:
  Storage(mlir::OpBuilder &b, mlir::ModuleOp module,
          const mlir::IRMapping &scalars)
      : b(b), module(module), scalars(scalars) {}

  /// Notes which tensors of `block` are best written in place: as a part of a
  /// concatenation or a padding, or as an output.
  void findPlacements(mlir::Block &block);

  /// The view of a tensor that is defined, or null.
  const View *lookup(mlir::Value tensor) const;
  void define(mlir::Value tensor, View view);

  /// Where to write `tensor`, whose extents must be known by now.
  View getDestination(mlir::Value tensor);

  /// The view of an operand, if it is row-major and its op may overwrite it.
  std::optional<View> findReusable(mlir::OpOperand &operand) const;

  /// If `concat` appends to a tensor that a loop carries and no longer needs:
  /// the view of its result, in which the first operand is in place.
  std::optional<View> growInPlace(mlir::tensor::ConcatOp concat);

  /// The part of `whole` that holds an operand of a concatenation or padding.
  std::optional<View> getPart(mlir::OpOperand &operand, const View &whole);

  /// The storage of the model's output number `index`.
  View getOutput(unsigned index, mlir::Value tensor);

  View allocate(mlir::Location loc, mlir::Type element,
                llvm::ArrayRef<Poly> extents);
  /// Equal elements are stored once, unless they are panels, which kernels read
  /// by strides of their own.
  llvm::FailureOr<View> getWeights(mlir::Location loc, mlir::ElementsAttr attr,
                                   bool isPacked);

  /// The extents of `tensor`, if everything that they depend on is rebuilt.
  std::optional<Polys> findExtents(mlir::Value tensor);
  std::optional<Poly> findValue(mlir::OpFoldResult value) const;

private:
  /// Whether `op` extends a tensor from control flow at the end of its memory.
  static bool isAppend(mlir::Operation *op);
  /// Whether no op after `op` uses a tensor that lies in `bytes`, and `op`
  /// itself only where `isAllowed` says so.
  bool isDeadAfter(mlir::Value bytes, mlir::Operation *op,
                   llvm::function_ref<bool(mlir::OpOperand &)> isAllowed) const;

  void checkSize(mlir::Location loc, llvm::ArrayRef<Poly> extents);
  std::optional<View> findPlacement(mlir::Value tensor);
  std::optional<View> findDestination(mlir::Value tensor);
  std::optional<Poly> findConcatOffset(mlir::OpOperand &operand);

  mlir::OpBuilder &b;
  mlir::ModuleOp module;
  const mlir::IRMapping &scalars;
  llvm::DenseMap<mlir::Value, View> views, destinations;
  llvm::DenseMap<mlir::Value, mlir::OpOperand *> placements;
  /// The tensors that lie in each block, the first of which made it.
  llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Value, 2>> tenants;
  llvm::DenseMap<mlir::Operation *, Polys> concatOffsets;
  llvm::DenseMap<unsigned, View> outputs;
  /// The numbers of elements that each block has checked.
  std::vector<std::pair<mlir::Block *, Poly>> checked;
  llvm::DenseMap<mlir::Attribute, mlir::memref::GlobalOp> globals;
};

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_MEMORY_STORAGE_H
