//===- Verifier.h - Shape rules as verifiers --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_FRONTEND_SHAPES_VERIFIER_H
#define ONNXCC_FRONTEND_SHAPES_VERIFIER_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace onnxcc {

/// Makes each primitive of the ONNX dialect verify by its shape rule.
void registerShapeVerifier(mlir::DialectRegistry &registry);

} // namespace onnxcc

#endif // ONNXCC_FRONTEND_SHAPES_VERIFIER_H
