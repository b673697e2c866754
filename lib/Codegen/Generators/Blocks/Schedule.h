//===- Schedule.h - The loops of a product with quantized weights *- C++
//-*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_BLOCKS_SCHEDULE_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_BLOCKS_SCHEDULE_H

#include "../Contraction/Product.h"
#include "Layout.h"

namespace onnxcc {

struct BlocksSchedule {
  /// Of a tile, whose sums stay in registers. A panel is as wide.
  int64_t rows = 0, columns = 0;
  /// The most rows of a tile for those that remain.
  int64_t rest = 0;
  /// The most rows that a task multiplies by one panel.
  int64_t block = 0;
  /// The words of a block that are multiplied in one step, and the vectors of a
  /// row that are prepared in one.
  int64_t unrollWords = 0, unrollRows = 0;
  /// The multiply-adds of vectors that make a task.
  int64_t grain = 0;

  void map(Parameters &io) {
    io.map("tile", rows, columns, Parameters::maxTiles);
    io.map("rest", rest, Parameters::maxUnroll);
    io.map("block", block, Parameters::maxTiles);
    io.map("unroll", unrollWords, unrollRows, Parameters::maxUnroll);
    io.map("grain", grain, Parameters::maxSize);
  }
};

void emitBlockProduct(KernelBuilder &b, Product product,
                      const BlockLayout &layout,
                      const BlocksSchedule &schedule);

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_BLOCKS_SCHEDULE_H
