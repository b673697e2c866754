//===- Body.h - The scalar ops of a generic, on vectors ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_BODY_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_BODY_H

#include "Nest.h"

namespace onnxcc {

/// Where a body runs: from `point` on, the lanes step along `loop`.
struct Site {
  Polys point;
  unsigned loop = 0;
  Lanes lanes;
  /// The arguments of the body that the caller has loaded already.
  llvm::SmallVector<std::pair<mlir::Value, mlir::Value>, 0> loaded = {};
};

/// Emits one step of the reduction, and returns the next accumulator.
mlir::Value emitReductionStep(KernelBuilder &b, const Nest &nest,
                              const Site &site, mlir::Value accumulator);

/// Runs `body` on boxes that cover the reduction's loops: on one, unless it is
/// a long sum of floats. A step of the last loop covers `lanes` iterations.
void forEachReductionBox(KernelBuilder &b, const Nest &nest, int64_t lanes,
                         Values &sums,
                         llvm::function_ref<void(llvm::ArrayRef<Poly> starts,
                                                 llvm::ArrayRef<Poly> sizes)>
                             body);

/// Emits the epilogue, if any, and gives its result.
mlir::Value evaluateEpilogue(KernelBuilder &b, const Nest &nest,
                             const Site &site, mlir::Value reduced);

void storeResult(KernelBuilder &b, const Nest &nest, const Site &site,
                 mlir::Value result);

/// Emits the epilogue, if any, and stores the result. A map has no `reduced`.
void emitEpilogue(KernelBuilder &b, const Nest &nest, const Site &site,
                  mlir::Value reduced = {});

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_BODY_H
