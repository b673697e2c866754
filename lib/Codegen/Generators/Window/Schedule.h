//===- Schedule.h - The loops of a window or a map --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_WINDOW_SCHEDULE_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_WINDOW_SCHEDULE_H

#include "../Nest.h"
#include "../Parameters.h"

namespace onnxcc {

/// The columns are the last parallel loop, and the rows the one before it, once
/// loops that step through memory as one are merged.
struct WindowSchedule {
  /// The most rows of a tile, which is one vector wide.
  int64_t rows = 1;
  /// The vectors of a tile that has only one row.
  int64_t unroll = 1;
  /// The length up to which the innermost reduction loop is unrolled.
  int64_t unrollWhole = 0;
  /// The columns of a task.
  int64_t block = 0;
  /// What a dynamic number of columns is taken to be, to count a task's rows.
  int64_t assume = 0;
  /// The vectors of results that make a task.
  int64_t grain = 0;
  /// Whether a map's operands that lie along the rows turn in registers.
  bool transpose = false;

  void mapTasks(Parameters &io) {
    io.map("block", block, Parameters::maxSize);
    io.mapOptional("assume", assume, Parameters::maxSize);
    io.map("grain", grain, Parameters::maxSize);
  }

  void map(Parameters &io) {
    io.map("rows", rows, Parameters::maxUnroll);
    io.map("unroll", unroll, Parameters::maxUnroll);
    io.mapOptional("unroll_whole", unrollWhole, Parameters::maxUnroll);
    mapTasks(io);
  }

  /// Sets what `mapTasks` covers, given the instructions for a vector of
  /// results.
  void chooseTasks(const Workload &work, int64_t instructions);
};

/// A map, or a reduction that holds its last parallel loop in vectors.
void emitWindow(KernelBuilder &b, Nest nest, const WindowSchedule &schedule);

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_WINDOW_SCHEDULE_H
