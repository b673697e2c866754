//===- Schedule.h - The loops of reductions along memory --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_ROWS_SCHEDULE_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_ROWS_SCHEDULE_H

#include "../Nest.h"
#include "../Parameters.h"

namespace onnxcc {

struct RowsSchedule {
  /// For each generic, the vectors in one step. Each has a sum of its own.
  llvm::SmallVector<int64_t> unroll;
  /// The vectors of the first generic's rows that make a task.
  int64_t grain = 0;
  /// Whether as many rows run together as a vector has lanes.
  bool together = false;
  /// The generic, from 1, that fetches the next row and this one's results.
  int64_t prefetch = 0;
  /// The fewest terms in a part of the first generic's rows, which are then
  /// cut up for the threads. Zero leaves them whole.
  int64_t part = 0;

  /// Of all rows together, whose parts' results lie on the stack.
  static constexpr int64_t mostParts = 256;

  void map(Parameters &io) {
    io.map("unroll", unroll, Parameters::maxUnroll);
    io.map("together", together);
    io.mapOptional("prefetch", prefetch, Parameters::maxUnroll);
    io.mapOptional("part", part, Parameters::maxSize);
    io.map("grain", grain, Parameters::maxSize);
  }
};

/// Reductions along memory and the maps between them, one row at a time.
void emitRows(KernelBuilder &b, TensorMap &tensors,
              llvm::ArrayRef<mlir::linalg::GenericOp> stages,
              const RowsSchedule &schedule);

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_ROWS_SCHEDULE_H
