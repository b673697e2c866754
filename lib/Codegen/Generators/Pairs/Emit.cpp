//===- Emit.cpp - Matrix products in pairs of terms -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
//   task:  block of rows x panel
//     scale the block's rows, unless this thread's last task did
//     for each block of the reduction, and each tile of rows
//       multiply, and add to the earlier sums or run the epilogue
//
//===----------------------------------------------------------------------===//

#include "../Body.h"
#include "../Contraction/Tile.h"
#include "../Tasks.h"
#include "Schedule.h"
#include "Tile.h"

#include "onnxcc/Codegen/Machine/CostModel.h"

using namespace mlir;
using namespace onnxcc;

namespace {
/// The rows of a task, and its scratch memory.
struct Task {
  Poly firstRow, numRows, numTiles;
  Buffer floats, coordinates;
};

class PairsEmitter {
public:
  PairsEmitter(KernelBuilder &b, Nest given, const Access &weights,
               const PairLayout &layout, const PairsSchedule &schedule);
  void emit();

private:
  PairTile getTile(const Task &task, const Poly &tile, const Poly &block);
  Poly countRows(const Task &task, const Poly &tile) {
    return rows.getConstant().value_or(1) % tileRows == 0
               ? tileRows
               : b.min(task.numRows - tile * tileRows, tileRows);
  }
  Access gatherRow(const Task &task, const Polys &point);
  void prepare(const Task &task);
  Polys recallPoint(const Task &task, const Poly &row);
  void prefetchRows(const Task &task, const Poly &tile, const Poly &panel);
  void finishRow(const Task &task, const Poly &row, const Poly &panel,
                 Value sum);
  void multiply(const Task &task, const Poly &panel, const Poly &block);

  KernelBuilder &b;
  Nest nest;
  const Access &weights;
  const PairLayout &layout;
  const PairsSchedule &schedule;
  int64_t tileRows, columns, blockTiles;
  bool isNested = b.scratch != nullptr;
  Polys rowExtents;
  Poly rows;
  /// Where these are in scratch memory, in floats: the products of one tile,
  /// the sums of earlier blocks, a row that is gathered, the tiles, and the
  /// coordinates of each row.
  int64_t products, sums, gathered, tiles, points;
};
} // namespace

PairsEmitter::PairsEmitter(KernelBuilder &b, Nest given, const Access &weights,
                           const PairLayout &layout,
                           const PairsSchedule &schedule)
    : b(b), nest(std::move(given)), weights(weights), layout(layout),
      schedule(schedule), tileRows(schedule.rows) {
  nest.coalesce(0, /*keepLastParallel=*/true);
  nest.ensureReductionLoop();
  rowExtents = Polys(nest.getParallelExtents().drop_back());
  rows = product(rowExtents);
  columns = nest.getParallelExtents().back().getConstantTerm();
  blockTiles = std::min(
      schedule.block,
      llvm::divideCeilSigned(rows.getConstant().value_or(INT32_MAX), tileRows));

  int64_t end = cacheLineLanes;
  auto reserve = [&](int64_t floats) {
    return std::exchange(end, end + llvm::alignTo(floats, cacheLineLanes));
  };
  products = reserve(tileRows * layout.width);
  sums = reserve(layout.blocks > 1 ? blockTiles * tileRows * layout.width : 0);
  gathered = reserve(layout.terms);
  tiles =
      reserve(blockTiles * layout.blocks * layout.getTileBlockSize(tileRows));
  points = end;
}

PairTile PairsEmitter::getTile(const Task &task, const Poly &tile,
                               const Poly &block) {
  return {layout,
          tileRows,
          {task.floats,
           tiles + (block * task.numTiles + tile) *
                       layout.getTileBlockSize(tileRows),
           {}},
          b.min(layout.terms - block * layout.blockTerms, layout.blockTerms)};
}

/// The terms of the row at `point`, along memory.
Access PairsEmitter::gatherRow(const Task &task, const Polys &point) {
  const Access &source = nest.reduction.reads.front().second;
  ArrayRef<Poly> extents = nest.getReductionExtents();
  if (extents.size() == 1 && source.strides.back() == 1)
    return {source.buffer, source.at(point), {}};
  constexpr int64_t unroll = 4;
  Access copy{task.floats, gathered, getRowMajorStrides(extents)};
  Values none;
  b.loops(extents.drop_back(), none, [&](const Polys &outer) {
    Polys start = point;
    start.emplace_back();
    start.append(outer);
    const Poly &step = source.strides.back();
    b.vectorLoop(extents.back(), unroll, none, [&](ArrayRef<Chunk> chunks) {
      for (const Chunk &chunk : chunks)
        b.store(b.load(source.buffer, source.at(start) + chunk.start * step,
                       step, chunk.lanes),
                copy.buffer, copy.at(outer) + chunk.start, 1, chunk.lanes);
    });
  });
  return copy;
}

void PairsEmitter::prepare(const Task &task) {
  b.loop(task.numTiles, [&](const Poly &tile) {
    b.loop(countRows(task, tile), [&](const Poly &i) {
      Poly row = tile * tileRows + i;
      Polys point = b.delinearize(task.firstRow + row, rowExtents);
      if (point.size() > 1)
        for (auto [loop, coordinate] : llvm::enumerate(point))
          b.store(arith::IndexCastOp::create(b, b.getI64Type(),
                                             b.index(coordinate)),
                  task.coordinates, row * point.size() + loop);
      Access source = gatherRow(task, point);
      b.loop(layout.blocks, [&](const Poly &block) {
        Poly first = block * layout.blockTerms;
        getTile(task, tile, block)
            .prepareRow(b, i, {source.buffer, source.offset + first, {}},
                        {weights.buffer, weights.offset + first, {}});
      });
    });
    b.loop(layout.blocks, [&](const Poly &block) {
      getTile(task, tile, block).scaleRows(b, countRows(task, tile));
    });
  });
}

/// Saves each panel the divisions.
Polys PairsEmitter::recallPoint(const Task &task, const Poly &row) {
  if (rowExtents.size() <= 1)
    return Polys(rowExtents.size(), task.firstRow + row);
  Polys point;
  for (size_t loop = 0; loop < rowExtents.size(); ++loop)
    point.push_back(
        b.toIndex(b.load(task.coordinates, row * rowExtents.size() + loop)));
  return point;
}

/// Fetches what a tile's epilogue would wait for, such as a residual.
void PairsEmitter::prefetchRows(const Task &task, const Poly &tile,
                                const Poly &panel) {
  for (const Access &access : llvm::make_second_range(nest.epilogue.reads)) {
    Polys strides(ArrayRef(access.strides).take_front(nest.numParallel));
    if (!access.buffer.memref || strides.pop_back_val() != 1 ||
        strides == Polys(strides.size()))
      continue;
    b.loop(countRows(task, tile), [&](const Poly &i) {
      Poly start = access.at(recallPoint(task, tile * tileRows + i));
      for (int64_t j = 0; j < layout.width; j += cacheLineLanes)
        b.prefetch(access.buffer, start + panel * layout.width + j);
    });
  }
}

/// A row of the panel is one wide vector, so that the steps for its registers
/// alternate, and do not wait for each other.
void PairsEmitter::finishRow(const Task &task, const Poly &row,
                             const Poly &panel, Value sum) {
  Site site{recallPoint(task, row), nest.numParallel - 1, {layout.width, {}}};
  site.point.push_back(panel * layout.width);
  if (columns % layout.width != 0)
    site.lanes = b.firstLanes(columns - site.point.back(), layout.width);
  emitEpilogue(b, nest, site, b.add(sum, b.splat(nest.init, site.lanes)));
}

void PairsEmitter::multiply(const Task &task, const Poly &panel,
                            const Poly &block) {
  Lanes whole{layout.width, {}};
  Access source{weights.buffer,
                weights.offset + layout.getFirstPanel() +
                    panel * layout.getPanelSize() +
                    block * layout.getPanelBlockSize(),
                {}};
  // The tiles share the work of fetching the next block, which lies right after
  // this one.
  Poly share =
      schedule.prefetch
          ? b.ceilDiv(PairLayout::groupVectors * layout.width, task.numTiles)
          : 0;
  b.loop(task.numTiles, [&](const Poly &number) {
    PairTile tile = getTile(task, number, block);
    Access ahead{source.buffer, source.offset, {share}};
    if (schedule.prefetch)
      ahead.offset +=
          chooseAhead(b, task.numTiles, laneBytes,
                      (PairLayout::HeaderRows + tile.terms) * layout.width +
                          number * share *
                              b.floorDiv(tile.terms, PairLayout::groupVectors));
    Poly count = countRows(task, number);
    if (!isNested)
      b.branch(layout.blocks - 2, block,
               [&] { prefetchRows(task, number, panel); });
    tile.multiply(b, count, source, ahead, {task.floats, products, {}});
    b.loop(count, [&](const Poly &i) {
      Poly row = number * tileRows + i;
      Poly slot = sums + row * layout.width;
      Value own = b.load(task.floats, products + i * layout.width, 1, whole);
      Value sum = b.ifLess(
          block, 1, [&] { return Values{own}; },
          [&] {
            return Values{b.add(b.load(task.floats, slot, 1, whole), own)};
          })[0];
      b.branch(
          block + 1, layout.blocks,
          [&] { b.store(sum, task.floats, slot, 1, whole); },
          [&] { finishRow(task, row, panel, sum); });
    });
  });
}

void PairsEmitter::emit() {
  int64_t panels = llvm::divideCeilSigned(columns, layout.width);
  Poly numTiles = b.ceilDiv(rows, tileRows);
  // Threads that have rows of their own prepare no others', so rows are cut
  // first, for as long as their tiles repay fetching all panels.
  constexpr int64_t enoughTiles = 6, fetchTiles = 2;
  Poly blocks = chooseParts(b, 1, numTiles, b.ceilDiv(numTiles, blockTiles),
                            b.floorDiv(numTiles, enoughTiles), fetchTiles);
  blocks = chooseParts(b, panels, numTiles, blocks, numTiles,
                       /*setUp=*/schedule.prefetch);
  Poly steps = b.ceilDiv(numTiles, b.max(blocks, 1)) * tileRows * layout.terms;
  int64_t scratchBytes =
      points * laneBytes +
      blockTiles * tileRows *
          static_cast<int64_t>(rowExtents.size() * sizeof(int64_t));
  auto emitTask = [&](const Polys &point, Value scratch) {
    const Poly &block = point[0], &panel = point[1];
    Poly first = b.floorDiv(block * numTiles, blocks),
         end = b.floorDiv((block + 1) * numTiles, blocks);
    Task task{first * tileRows,
              b.compute(b.min(end * tileRows, rows) - first * tileRows),
              b.compute(end - first), b.viewAs(scratch, 0, b.getF32Type()),
              b.viewAs(scratch, points * laneBytes, b.getI64Type())};
    if (isNested)
      b.branch(panel, 1, [&] { prepare(task); });
    else
      unlessLastTaskDid(b, scratch, block, [&] { prepare(task); });
    b.loop(layout.blocks,
           [&](const Poly &depth) { multiply(task, panel, depth); });
  };
  forEachPoint(b, {blocks, panels}, steps, cost::taskInstructions, scratchBytes,
               emitTask);
}

void onnxcc::emitPairs(KernelBuilder &b, Nest nest, const Access &weights,
                       const PairLayout &layout,
                       const PairsSchedule &schedule) {
  if (!llvm::is_contained(nest.getParallelExtents(), 0))
    PairsEmitter(b, std::move(nest), weights, layout, schedule).emit();
}
