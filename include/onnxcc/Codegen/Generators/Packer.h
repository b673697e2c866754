//===- Packer.h - Replacing weights by their packed form --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_CODEGEN_GENERATORS_PACKER_H
#define ONNXCC_CODEGEN_GENERATORS_PACKER_H

#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Support/Constants.h"

namespace onnxcc {

class Packer {
public:
  explicit Packer(mlir::Operation *root) : blobs(root) {}

  using FillFn = llvm::function_ref<void(llvm::MutableArrayRef<char>)>;

  /// The constant of `type` that `fill` writes, given zeros. Weights that are
  /// packed alike share it: those of one `origin`, in the same `order`.
  mlir::ElementsAttr getPanels(const void *origin, mlir::RankedTensorType type,
                               llvm::ArrayRef<int64_t> order, FillFn fill);

  /// Makes the user of `weights` read them from `panels`. See `kernel.unpack`.
  /// Originals that nothing reads now are erased, and their data is freed.
  void replace(mlir::OpOperand &weights, kernel::PackingAttr packing,
               mlir::ElementsAttr panels, mlir::ElementsAttr direct = {});

private:
  llvm::DenseMap<std::tuple<const void *, mlir::Type, mlir::Attribute>,
                 mlir::ElementsAttr>
      packed;
  ConstantArena arena;
  LiveBlobs blobs;
};

/// Whether every user of these weights can read them in their blocks.
bool canPackBlocks(kernel::DequantizeOp op);

} // namespace onnxcc

#endif // ONNXCC_CODEGEN_GENERATORS_PACKER_H
