//===- Generators.h - One generator for each structure ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_GENERATORS_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_GENERATORS_H

#include "Contraction/Product.h"

#include "onnxcc/Codegen/Generators/Blocks/Layout.h"
#include "onnxcc/Codegen/Generators/Winograd/Transform.h"

namespace onnxcc {

/// Scalar loops, one op at a time. They share no code with the generators
/// below, so that `-O0` is an independent check of those.
mlir::LogicalResult emitPlainLoops(KernelBuilder &b,
                                   mlir::linalg::GenericOp op);

/// A map, or a reduction that holds its last parallel loop in vectors.
void emitWindow(KernelBuilder &b, Nest nest);

/// Reductions along memory and the maps between them, one row at a time.
void emitRows(KernelBuilder &b, TensorMap &tensors,
              llvm::ArrayRef<mlir::linalg::GenericOp> stages);

void emitContraction(KernelBuilder &b, Product product);

/// A convolution whose filters were transformed for the tiles of `plan`.
void emitWinograd(KernelBuilder &b, Product product, const Winograd &plan);

/// A product with weights that are quantized in blocks.
void emitBlockProduct(KernelBuilder &b, Product product,
                      const BlockLayout &layout);

/// One kernel's ops, by whichever of the above suits them.
void emitStage(KernelBuilder &b, TensorMap &tensors,
               llvm::ArrayRef<mlir::linalg::GenericOp> ops);

/// All stages of a chain, one tile at a time.
void emitChain(KernelBuilder &b, TensorMap &tensors,
               llvm::ArrayRef<mlir::linalg::GenericOp> ops);

/// Copies a block of a matrix, whose last stride runs along its `columns`,
/// to rows of `width` elements. `panel` has room for one vector's width more
/// rows. Elements past the columns are left undefined.
void emitPackPanel(KernelBuilder &b, const Access &source,
                   llvm::ArrayRef<Poly> rows, const Poly &columns,
                   const Buffer &panel, int64_t width);

/// Likewise for bytes. Each of the last `rows` is a group of the source's rows.
void emitPackGroups(KernelBuilder &b, const Access &source,
                    llvm::ArrayRef<Poly> rows, const Poly &columns,
                    const Groups &groups, const Buffer &panel, int64_t width);

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_GENERATORS_H
