//===- ChainPlan.h - Choosing the tile of a chain ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_CODEGEN_GENERATORS_CHAINPLAN_H
#define ONNXCC_CODEGEN_GENERATORS_CHAINPLAN_H

#include "onnxcc/Codegen/Machine/TargetInfo.h"

namespace onnxcc {

struct ChainPlan {
  /// As in `kernel.chain`.
  llvm::SmallVector<int64_t> tile;
  /// Against running each kernel over its whole result.
  double savedCycles = 0;
  /// For each group, the parallel loops of its leader in one tile.
  llvm::SmallVector<llvm::SmallVector<int64_t, 4>> boxes = {};
};

/// The best tile for `links`, which are groups and the paddings between them.
/// It saves nothing if they are better left apart.
ChainPlan planChain(llvm::ArrayRef<mlir::Operation *> links,
                    const TargetInfo &target);

} // namespace onnxcc

#endif // ONNXCC_CODEGEN_GENERATORS_CHAINPLAN_H
