//===- Product.h - A contraction as its generator sees it -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_CONTRACTION_PRODUCT_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_CONTRACTION_PRODUCT_H

#include "../Nest.h"

#include "onnxcc/Dialect/Kernel/Structure.h"

namespace onnxcc {

/// Elements along the last reduction loop that one lane multiplies at once.
struct Groups {
  GroupKind kind = GroupKind::Float;
  int64_t size = 1;
  /// The elements in the last group, or 0 if it is full.
  int64_t rest = 0;
  /// From one element to the next, in each operand.
  Poly scalarStep, vectorStep;
  bool hasUnsignedScalars = false;
};

struct Product {
  Product(const TensorMap &tensors, mlir::linalg::GenericOp op,
          mlir::linalg::GenericOp epilogue);

  /// Its reduction reads first the scalars, and then the vectors. Its last loop
  /// counts groups.
  Nest nest;
  Groups groups;
  /// If the vectors are packed weights: the step from one panel to the next.
  std::optional<int64_t> panelStride;
  /// If those are Winograd's transform: the filters themselves. The last
  /// parallel loop counts their panels.
  Access direct;
};

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_CONTRACTION_PRODUCT_H
