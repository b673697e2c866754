//===- VectorInputs.h - Which way attention is turned -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_TRANSFORMS_VECTORINPUTS_H
#define ONNXCC_LIB_TRANSFORMS_VECTORINPUTS_H

#include "mlir/IR/Operation.h"

namespace onnxcc {

/// For some products, the input that is to be read in vectors.
using VectorInputs = llvm::DenseMap<mlir::Operation *, unsigned>;

/// Names the keys and the values of each attention in `root`. However it is
/// transposed, a query's scores are then a row, from which a chain computes a
/// row of results.
VectorInputs findKeysAndValues(mlir::Operation *root);

} // namespace onnxcc

#endif // ONNXCC_LIB_TRANSFORMS_VECTORINPUTS_H
