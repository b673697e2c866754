//===- ChainCost.h - Choosing the tile of a chain ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_SCHEDULE_CHAINCOST_H
#define ONNXCC_LIB_CODEGEN_SCHEDULE_CHAINCOST_H

#include "onnxcc/Codegen/Machine/TargetInfo.h"

namespace onnxcc {

struct ChainPlan {
  /// See `tileAttrName`.
  llvm::SmallVector<int64_t> tile;
  /// Against running each kernel over its whole result.
  double savedCycles = 0;
};

/// The best tile for `links`, which are kernels and the paddings between them.
/// It saves nothing if they are better left apart.
ChainPlan planChain(llvm::ArrayRef<mlir::Operation *> links,
                    const TargetInfo &target);

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_SCHEDULE_CHAINCOST_H
