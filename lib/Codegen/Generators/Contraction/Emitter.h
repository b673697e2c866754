//===- Emitter.h - What a product's loops share -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_CONTRACTION_EMITTER_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_CONTRACTION_EMITTER_H

#include "../Tasks.h"
#include "Schedule.h"
#include "Tile.h"

namespace onnxcc::contraction {

/// The part of the product that one task computes.
struct Task {
  /// The parallel loops at the first column. The rows are zero.
  Polys origin;
  Poly firstTile, numTiles;
  llvm::SmallVector<Lanes> vectors;
  /// Sums that wait for the next block or for the epilogue.
  Buffer sums;
  /// Their totals, if there may be many blocks.
  Buffer totals;
  /// Whether the rows after the last whole tile need no copy of the panel.
  bool readsInPlace = false;
};

/// One block of the reduction.
struct DepthBlock {
  Poly number;
  /// The loops from the one that is cut, and where they start in each operand.
  Polys extents;
  Poly scalars;
  /// The block of the panel: where it lies, and where a tile reads it.
  Access source, panel;
};

/// The rows of one tile, which is tile `number` of its task.
struct Rows {
  Poly number, first, count;
  /// Of as many rows as there may be.
  llvm::SmallVector<Polys> points;
  Tile product;
};

class ContractionEmitter {
public:
  ContractionEmitter(KernelBuilder &b, Product given,
                     const ContractionSchedule &schedule);

  void emit();

private:
  void cutDepth();
  void cutRows();
  Poly countTileSteps() const {
    return product(nest.getReductionExtents()) *
           (tileRows * width / b.vectorWidth);
  }
  void emitTask(Task task, const Poly &panel, const Poly &numColumns,
                mlir::Value scratch);
  void moveToTotals(const Task &task, const Poly &number);
  void copyPanel(const Task &task, DepthBlock &block, const Poly &numColumns,
                 mlir::Value scratch);
  bool canReadInPlace(const Poly &numColumns) const;
  void emitTiles(const Task &task, const DepthBlock &block);
  void emitTile(const Task &task, const DepthBlock &block, const Poly &number,
                const Poly &firstRow, const Poly &numRows, int64_t mostRows);
  void emitInRegisters(const Task &task, const DepthBlock &block,
                       const Rows &tile);
  void emitThroughMemory(const Task &task, const DepthBlock &block,
                         const Rows &tile);
  void multiplyRest(const Task &task, DepthBlock block, Tile tile,
                    const Poly &numRows, const Access &results);
  bool storesSums(const Task &task) const;
  Tile getTile(const Task &task, const DepthBlock &block,
               llvm::ArrayRef<Polys> points);
  int64_t getStreamWidth(const DepthBlock &block, int64_t numRows,
                         bool isWhole) const;
  Tile tuneWhole(Tile tile, const Task &task, const DepthBlock &block,
                 const Poly &number);
  Values loadSums(const Task &task, const Poly &row, int64_t numRows);
  void storeSums(const Task &task, const Poly &row,
                 llvm::ArrayRef<mlir::Value> sums);
  Values addEarlierSums(const Task &task, const DepthBlock &block,
                        const Poly &row, const Values &sums);
  Polys getRowPoint(const Task &task, const Poly &row);
  llvm::SmallVector<Polys> getRowPoints(const Task &task, const Poly &firstRow,
                                        int64_t numRows);
  void prefetchNextPanel(const Polys &point);
  void finishRows(const Task &task, llvm::ArrayRef<Polys> points,
                  llvm::ArrayRef<mlir::Value> sums);

  const Access &getScalars() const { return nest.reduction.reads[0].second; }
  const Access &getVectors() const { return nest.reduction.reads[1].second; }

  KernelBuilder &b;
  const ContractionSchedule &schedule;
  Nest nest;
  Groups groups;
  llvm::SmallVector<unsigned> batchLoops, rowLoops;
  Polys rowExtents;
  Poly rows, columns;
  /// The columns of a panel.
  int64_t width;
  int64_t sumBytes;
  /// What a dynamic number of a task's tiles is taken to be, for prefetching.
  /// Within another generator's task there are few.
  int64_t usualTiles = b.scratch ? 3 : 8;
  /// The step from one panel of packed weights to the next.
  std::optional<int64_t> panelStride;
  /// Whether whole tiles read a copy of each block, in scratch memory.
  bool copiesPanel;

  /// The reduction loops before `cutLoop` run one iteration in each block.
  unsigned cutLoop = 0;
  Blocks cut{1};
  Poly depthBlocks, blockDepth;

  static constexpr int64_t reciprocalScale = 1 << 16;
  /// For each row loop but the first: its extent, but at most a tile's rows,
  /// and the reciprocal of that in units of `1 / reciprocalScale`.
  Polys spans, reciprocals;
  /// The first `tallTiles` have `tileRows`, and the others `shortRows`. Of a
  /// dynamic number of rows, the last of `lineTiles` has the rest.
  Poly tiles, tallTiles, lineTiles;
  bool byLines = false;
  int64_t tileRows = 0, shortRows = 0;
  Blocks rowBlocks{1};
  /// The rows of the sums and of the totals in scratch memory.
  int64_t sumRows = 0, totalRows = 0;
};

} // namespace onnxcc::contraction

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_CONTRACTION_EMITTER_H
