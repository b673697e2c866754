//===- Bufferizer.h - Rebuilding a model on buffers -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_MEMORY_BUFFERIZER_H
#define ONNXCC_LIB_CODEGEN_MEMORY_BUFFERIZER_H

#include "Outliner.h"
#include "Storage.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"

namespace onnxcc {

inline llvm::ArrayRef<int64_t> getDeclaredShape(mlir::Value tensor) {
  return mlir::cast<mlir::ShapedType>(tensor.getType()).getShape();
}

class Bufferizer {
public:
  explicit Bufferizer(mlir::ModuleOp module)
      : b(module.getContext()), storage(b, module, scalars), kernels(module) {}

  llvm::LogicalResult run(mlir::func::FuncOp model);

private:
  // Bufferize.cpp
  llvm::LogicalResult convertBlock(mlir::Block &block);
  llvm::LogicalResult convertOp(mlir::Operation *op);
  void outline(mlir::Operation *groupOrChain);
  void convert(kernel::LoopsOp op);
  void convert(mlir::tensor::CollapseShapeOp op);
  void convert(mlir::tensor::ExpandShapeOp op);
  void convert(mlir::tensor::ExtractSliceOp op);
  void convert(mlir::tensor::CastOp op);
  void convert(mlir::tensor::ConcatOp op);
  void convert(mlir::tensor::FromElementsOp op);
  void convert(mlir::tensor::ExtractOp op);
  void convert(mlir::func::ReturnOp op);
  llvm::LogicalResult convertPad(mlir::tensor::PadOp op);

  void noteUpdate(kernel::LoopsOp op, const View &from, const View &to);
  View read(mlir::Value tensor);
  Poly readIndex(mlir::OpFoldResult value);
  Polys readExtents(mlir::Value tensor);
  View copyToBlock(mlir::Location loc, const View &source);
  void copy(mlir::Location loc, const View &source, const View &destination);
  void fill(mlir::Location loc, mlir::Value scalar,
            llvm::ArrayRef<View> destinations);
  void write(mlir::Value tensor, const View &destination);
  void placeOperand(mlir::OpOperand &operand, const View &whole);
  mlir::Value capture(Outliner &kernel, mlir::Value value);
  mlir::IRMapping captureAll(Outliner &kernel, mlir::Region &region);

  // ControlFlow.cpp
  llvm::LogicalResult convertControlFlow(mlir::Operation *op);
  /// The op with its operands, and with empty regions.
  mlir::Operation *startControlFlow(mlir::Operation *op);
  llvm::LogicalResult convertRegions(mlir::Operation *op,
                                     mlir::Operation *rebuilt);
  static llvm::SmallVector<mlir::Type> getCarriedTypes(mlir::TypeRange types);
  void passOn(mlir::OpOperand &operand,
              llvm::SmallVectorImpl<mlir::Value> &passed);
  void receive(mlir::ValueRange originals, mlir::ValueRange received);
  /// Releases the blocks of memory that `block` owns, each after its last use.
  static void insertReleases(mlir::Block &block);

  // Strands.cpp
  /// Fills `paired`, and moves ops so that the loops of a pair are neighbours.
  void pairLoops(mlir::Block &block);
  llvm::LogicalResult convertStrands(mlir::Operation *first,
                                     mlir::Operation *second);

  mlir::OpBuilder b;
  mlir::IRMapping scalars;
  Storage storage;
  KernelSet kernels;
  llvm::DenseMap<mlir::Operation *, uint64_t> demands;
  /// The loops that run beside the next op.
  llvm::DenseSet<mlir::Operation *> paired;
};

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_MEMORY_BUFFERIZER_H
