//===- Schedule.h - The loops of a contraction ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_CONTRACTION_SCHEDULE_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_CONTRACTION_SCHEDULE_H

#include "../Parameters.h"
#include "Product.h"

namespace onnxcc {

/// Sizes are the most that a tile or block may have. They are evened out.
struct ContractionSchedule {
  /// Of a tile, whose sums stay in registers. A panel is as wide.
  int64_t rows = 0, columns = 0;
  /// The tiles that a task multiplies by one panel.
  int64_t block = 0;
  /// The terms in a block of the reduction.
  int64_t depth = 0;
  /// The steps of the innermost loop that are emitted together, and the length
  /// up to which all are.
  int64_t unroll = 0, unrollWhole = 0;
  /// Whether a block fetches the next block's weights.
  bool prefetch = false;
  /// Whether the epilogue is a loop over sums in memory.
  bool spill = false;
  /// Whether neighbouring tasks share a panel, and not a block of rows.
  bool panelsFirst = false;
  /// Whether every other call takes its tasks in reverse.
  bool alternate = false;
  /// Whether a tile ends with the last row loop, if that is dynamic. Its rows
  /// are then at known distances.
  bool byLines = false;
  /// Whether `float` weights are stored in 16 bits, if all of them fit exactly.
  /// A task with whole tiles widens each block of such weights once.
  bool narrow = false;
  /// The multiply-adds of vectors that make a task.
  int64_t grain = 1;

  /// What applies within one task.
  void mapLoops(Parameters &io) {
    io.map("tile", rows, columns, Parameters::maxTiles);
    io.map("block", block, Parameters::maxTiles);
    io.map("depth", depth, Parameters::maxSize);
    io.map("unroll", unroll, Parameters::maxUnroll);
    io.mapOptional("unroll_whole", unrollWhole, Parameters::maxUnroll);
    io.map("prefetch", prefetch);
  }

  void map(Parameters &io) {
    mapLoops(io);
    io.map("spill", spill);
    io.map("panels_first", panelsFirst);
    io.map("alternate", alternate);
    io.map("by_lines", byLines);
    io.map("narrow", narrow);
    io.map("grain", grain, Parameters::maxSize);
  }

  /// What `mapLoops` covers, for panels of `width` columns. `rows` may be
  /// dynamic, and `weightBytes` is zero if the panels are packed at run time.
  static ContractionSchedule chooseLoops(const TargetInfo &target,
                                         GroupKind kind, int64_t rows,
                                         int64_t width, int64_t weightBytes);
  llvm::LogicalResult verifyLoops(const TargetInfo &target, GroupKind kind,
                                  EmitErrorFn emitError) const;
};

/// Checks that the sums of a tile are whole vectors, and fit the registers.
llvm::LogicalResult verifyTile(const TargetInfo &target, int64_t rows,
                               int64_t columns, EmitErrorFn emitError);

/// Whether the rows of `op` are images that were pooled, and so are few.
bool followsPooling(mlir::linalg::GenericOp op);

void emitContraction(KernelBuilder &b, Product product,
                     const ContractionSchedule &schedule);

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_CONTRACTION_SCHEDULE_H
