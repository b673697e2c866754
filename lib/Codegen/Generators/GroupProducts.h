//===- GroupProducts.h - Sums of products within each lane ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The operands are vectors of `i32`, each lane of which is a group of narrow
// elements. The products of a lane's elements are added to that lane of `sum`.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_GROUPPRODUCTS_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_GROUPPRODUCTS_H

#include "KernelBuilder.h"

namespace onnxcc {

/// Exact. Only the low `unsignedBits` of each unsigned byte may be set.
mlir::Value addByteProducts(KernelBuilder &b, mlir::Value sum,
                            mlir::Value unsignedBytes, mlir::Value signedBytes,
                            int64_t unsignedBits = 8);

/// Exact. A lane of `weights` holds two signed bytes or words.
mlir::Value addWordProducts(KernelBuilder &b, mlir::Value sum,
                            mlir::Value signedWords, mlir::Value weights);

mlir::Value addBF16Products(KernelBuilder &b, mlir::Value sum, mlir::Value x,
                            mlir::Value y);

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_GROUPPRODUCTS_H
