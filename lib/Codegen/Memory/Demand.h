//===- Demand.h - Which outputs need an op ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_MEMORY_DEMAND_H
#define ONNXCC_LIB_CODEGEN_MEMORY_DEMAND_H

#include "mlir/IR/Block.h"

namespace onnxcc {

/// For each op of a model that only some of its outputs need: those, as the
/// mask of `runtime.wanted`. What decides a size, a check or a branch is always
/// needed.
llvm::DenseMap<mlir::Operation *, uint64_t> findDemands(mlir::Block &model);

/// Makes the kernel calls in `ops` depend on `mask`.
void callOnDemand(llvm::iterator_range<mlir::Block::iterator> ops,
                  uint64_t mask);

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_MEMORY_DEMAND_H
