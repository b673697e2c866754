//===- Schedule.h - The loops of Winograd's form ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_WINOGRAD_SCHEDULE_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_WINOGRAD_SCHEDULE_H

#include "../Contraction/Schedule.h"
#include "Transform.h"

namespace onnxcc {

struct WinogradSchedule {
  /// Of one transformed tile, along each parallel loop but the filters'.
  llvm::SmallVector<int64_t> results;
  /// The most tiles that a task transforms.
  int64_t tiles = 0;
  /// With fewer results for each filter, the convolution is direct.
  int64_t fewest = 0;
  /// Of the product at each point, whose rows are those tiles.
  ContractionSchedule product;

  void map(Parameters &io) {
    io.map("results", results, Parameters::maxUnroll);
    io.map("tiles", tiles, Parameters::maxTiles);
    io.mapOptional("fewest", fewest, Parameters::maxSize);
    product.mapLoops(io);
  }
};

/// `plan` has the schedule's results.
void emitWinograd(KernelBuilder &b, Product product, const Winograd &plan,
                  const WinogradSchedule &schedule);

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_WINOGRAD_SCHEDULE_H
