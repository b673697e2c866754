//===- EmitTile.cpp - From the rows of a tile to its results --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Body.h"
#include "Emitter.h"

#include "onnxcc/Support/Constants.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::contraction;

Polys ContractionEmitter::getRowPoint(const Task &task, const Poly &row) {
  Polys point = task.origin, coordinates = b.delinearize(row, rowExtents);
  for (auto [loop, coordinate] : llvm::zip_equal(rowLoops, coordinates))
    point[loop] = coordinate;
  return point;
}

/// Only the first row takes a division. The others count on from it, and how
/// often they pass the end of a loop is a quotient of small numbers.
SmallVector<Polys> ContractionEmitter::getRowPoints(const Task &task,
                                                    const Poly &firstRow,
                                                    int64_t numRows) {
  SmallVector<Polys> points(numRows, getRowPoint(task, firstRow));
  for (int64_t row = 1; row < numRows; ++row) {
    Polys &point = points[row];
    Poly carry = row;
    for (size_t i = rowLoops.size() - 1; i > 0 && carry != 0; --i) {
      Poly &coordinate = point[rowLoops[i]];
      const Poly &extent = rowExtents[i];
      Poly near = b.max(coordinate - extent + spans[i - 1], 0);
      coordinate += carry;
      bool staysInLine =
          byLines || (i + 1 == rowLoops.size() && extent.getConstant() &&
                      extent.getConstantTerm() % tileRows == 0);
      carry = staysInLine ? 0
                          : b.floorDiv((near + carry) * reciprocals[i - 1],
                                       reciprocalScale);
      coordinate = coordinate - carry * extent;
    }
    point[rowLoops.front()] += carry;
  }
  return points;
}

/// A bias of attention is read in pieces that are too short for the CPU's own
/// prefetching.
void ContractionEmitter::prefetchNextPanel(const Polys &point) {
  if (panelStride)
    return;
  auto movesWithRows = [&](const Access &access) {
    return llvm::any_of(
        rowLoops, [&](unsigned loop) { return access.strides[loop] != 0; });
  };
  for (const Access &access : llvm::make_second_range(nest.epilogue.reads))
    if (access.buffer.memref && access.buffer.element.isF32() &&
        access.strides[nest.numParallel - 1] == 1 && movesWithRows(access))
      for (int64_t column = 0; column < width; column += cacheLineLanes)
        b.prefetch(access.buffer, access.at(point) + width + column);
}

void ContractionEmitter::finishRows(const Task &task, ArrayRef<Polys> points,
                                    ArrayRef<Value> sums) {
  unsigned columnLoop = nest.numParallel - 1;
  SmallVector<Site, 4> sites;
  for (const Lanes &lanes : task.vectors)
    sites.push_back({points.front(), columnLoop, lanes});
  auto moveTo = [&](const Polys &point) {
    for (auto [i, site] : llvm::enumerate(sites)) {
      site.point = point;
      site.point.back() += static_cast<int64_t>(i) * b.vectorWidth;
    }
  };
  // The registers that held the panel hold an operand that all rows share.
  const auto *shared =
      llvm::find_if(nest.epilogue.reads, [&](const auto &read) {
        const Access &access = read.second;
        return access.buffer.memref && access.strides[columnLoop] == 1 &&
               llvm::all_of(rowLoops, [&](unsigned loop) {
                 return access.strides[loop] == 0;
               });
      });
  moveTo(points.front());
  if (shared != nest.epilogue.reads.end())
    for (Site &site : sites)
      site.loaded.emplace_back(
          shared->first, b.load(shared->second.buffer,
                                shared->second.at(site.point), 1, site.lanes));
  for (const Polys &point : points) {
    moveTo(point);
    prefetchNextPanel(point);
    for (const Site &site : sites)
      emitEpilogue(b, nest, site, sums.consume_front());
  }
}

/// One block of the product, for the rows at `points`.
Tile ContractionEmitter::getTile(const Task &task, const DepthBlock &block,
                                 ArrayRef<Polys> points) {
  Tile tile;
  tile.groups = groups;
  tile.extents = block.extents;
  tile.panel = block.panel;
  tile.numVectors = static_cast<int64_t>(task.vectors.size());
  tile.sumType = nest.init.getType();
  // Rows at a known distance are addressed from one register, and each other
  // one from its own. The position in the reduction then takes only one more.
  for (const Polys &point : points) {
    Poly start = getScalars().at(point),
         distance = start - getScalars().at(points[0]);
    if (!tile.rows.empty() && distance.getConstant())
      tile.rows.push_back({tile.rows[0].buffer, distance, {}});
    else
      tile.rows.push_back(
          {b.advance(getScalars().buffer, start + block.scalars), 0, {}});
  }
  tile.rows[0].strides.assign(getScalars().strides.begin() + cutLoop,
                              getScalars().strides.end());
  if (!matchPattern(nest.init, m_AnyZeroFloat()) &&
      !matchPattern(nest.init, m_Zero()))
    tile.start = b.ifLess(
        block.number, 1, [&] { return Values{nest.init}; },
        [&] { return Values{b.constantLike(nest.init, 0)}; })[0];
  return tile;
}

/// Few rows wait for a panel that comes from memory.
int64_t ContractionEmitter::getStreamWidth(const DepthBlock &block,
                                           int64_t numRows,
                                           bool isWhole) const {
  constexpr int64_t mostStreamRows = 4;
  bool isStream = numRows <= mostStreamRows &&
                  block.panel.buffer.memref == block.source.buffer.memref &&
                  (panelStride ? schedule.narrow && (!isWhole || tiles == 1)
                               : block.panel.strides.back() == width);
  return isStream ? width : 0;
}

/// Gives the whole tile `number` its unrolling and prefetching.
Tile ContractionEmitter::tuneWhole(Tile tile, const Task &task,
                                   const DepthBlock &block,
                                   const Poly &number) {
  int64_t inner = block.extents.back().getConstant().value_or(0);
  tile.unroll =
      inner > 0 && inner <= schedule.unrollWhole ? inner : schedule.unroll;
  tile.streamWidth = getStreamWidth(block, tile.rows.size(), /*isWhole=*/true);
  // The tiles of a block share the work of fetching the next block, which lies
  // right after this one.
  if (schedule.prefetch) {
    const Access &next = panelStride ? block.source : block.panel;
    Poly share = b.ceilDiv(width, task.numTiles);
    Poly distance = blockDepth * (width + number * share);
    // A panel that is a copy has no stream to wait for.
    if (!copiesPanel)
      distance = chooseAhead(b, task.numTiles,
                             getElementBytes(next.buffer.element), distance);
    tile.ahead = {next.buffer, next.offset + distance,
                  getRowMajorStrides(block.extents, share)};
    tile.usualAhead = width / usualTiles;
    tile.mostAhead = panelStride ? width : tile.usualAhead;
  }
  return tile;
}

/// `row` counts the rows of the task's sums in scratch memory.
Values ContractionEmitter::loadSums(const Task &task, const Poly &row,
                                    int64_t numRows) {
  Values sums;
  for (int64_t i = 0; i < numRows; ++i)
    for (int64_t j = 0; j < static_cast<int64_t>(task.vectors.size()); ++j)
      sums.push_back(b.load(task.sums, (row + i) * width + j * b.vectorWidth, 1,
                            {b.vectorWidth, {}}));
  return sums;
}

void ContractionEmitter::storeSums(const Task &task, const Poly &row,
                                   ArrayRef<Value> sums) {
  auto numVectors = static_cast<int64_t>(task.vectors.size());
  for (int64_t i = 0; i < static_cast<int64_t>(sums.size()); ++i)
    b.store(sums[i], task.sums,
            (row + i / numVectors) * width + i % numVectors * b.vectorWidth, 1,
            {b.vectorWidth, {}});
}

Values ContractionEmitter::addEarlierSums(const Task &task,
                                          const DepthBlock &block,
                                          const Poly &row, const Values &sums) {
  return b.ifLess(
      block.number, 1, [&] { return sums; },
      [&] {
        Values all = loadSums(task, row, sums.size() / task.vectors.size());
        for (auto [earlier, sum] : llvm::zip_equal(all, sums))
          earlier = b.add(earlier, sum);
        return all;
      });
}

/// Whether the results are just the sums of one block, in rows at even steps.
bool ContractionEmitter::storesSums(const Task &task) const {
  return !nest.epilogue.block && depthBlocks == 1 && rowLoops.size() == 1 &&
         nest.output.strides[nest.numParallel - 1] == 1 &&
         !task.vectors.back().mask;
}

void ContractionEmitter::emitTile(const Task &task, const DepthBlock &block,
                                  const Poly &number, const Poly &firstRow,
                                  const Poly &numRows, int64_t mostRows) {
  Rows tile{
      number, firstRow, numRows, getRowPoints(task, firstRow, mostRows), {}};
  tile.product = getTile(task, block, tile.points);
  b.branch(
      schedule.spill ? 0 : numRows, mostRows,
      [&] { emitThroughMemory(task, block, tile); },
      [&] { emitInRegisters(task, block, tile); });
}

void ContractionEmitter::emitInRegisters(const Task &task,
                                         const DepthBlock &block,
                                         const Rows &tile) {
  Poly slot = depthBlocks == 1 ? 0 : tile.number * tileRows;
  Values sums =
      addEarlierSums(task, block, slot,
                     tuneWhole(tile.product, task, block, tile.number).emit(b));
  b.branch(
      block.number + 1, depthBlocks, [&] { storeSums(task, slot, sums); },
      [&] { finishRows(task, tile.points, sums); });
}

/// Fewer rows than a whole tile has. Each number of them has its own loop.
void ContractionEmitter::multiplyRest(const Task &task, DepthBlock block,
                                      Tile tile, const Poly &numRows,
                                      const Access &results) {
  if (task.readsInPlace)
    tile.panel = block.panel = block.source;
  tile.rows.resize(tileRows - 1);
  Subroutine rest(b);
  tile = tile.passTo(rest);
  Poly wanted = rest.pass(numRows);
  Access stored = rest.pass(results);
  std::function<void(int64_t)> multiplyFrom = [&](int64_t count) {
    auto multiply = [&] {
      Tile part = tile;
      part.rows.resize(count);
      part.streamWidth = getStreamWidth(block, count, /*isWhole=*/false);
      part.emitTo(rest.b, stored);
    };
    if (count + 1 == tileRows)
      multiply();
    else
      rest.b.branch(wanted, count + 1, multiply,
                    [&] { multiplyFrom(count + 1); });
  };
  multiplyFrom(1);
}

/// The sums go to the last rows of the task's. The epilogue is a loop over
/// those.
void ContractionEmitter::emitThroughMemory(const Task &task,
                                           const DepthBlock &block,
                                           const Rows &tile) {
  int64_t spare = sumRows - tileRows;
  Access results{task.sums, spare * width, {width, 1}};
  if (storesSums(task))
    results = {nest.output.buffer,
               nest.output.at(tile.points.front()),
               {nest.output.strides[rowLoops.front()], 1}};

  auto multiplyWhole = [&] {
    Tile whole = tuneWhole(tile.product, task, block, tile.number);
    // A short sum would not repay the call.
    constexpr int64_t shortSum = 32;
    if (blockDepth.getConstant().value_or(INT64_MAX) < shortSum)
      return whole.emitTo(b, results);
    Subroutine shared(b);
    whole = whole.passTo(shared);
    whole.emitTo(shared.b, shared.pass(results));
  };
  auto multiplyFewer = [&] {
    multiplyRest(task, block, tile.product, tile.count, results);
  };
  if (schedule.spill)
    b.branch(tile.count, static_cast<int64_t>(tile.points.size()),
             multiplyFewer, multiplyWhole);
  else
    multiplyFewer();
  if (storesSums(task))
    return;

  b.loop(tile.count, [&](const Poly &row) {
    Poly slot = tile.number * tileRows + row;
    Values sums =
        addEarlierSums(task, block, slot, loadSums(task, spare + row, 1));
    b.branch(
        block.number + 1, depthBlocks, [&] { storeSums(task, slot, sums); },
        [&] { finishRows(task, getRowPoint(task, tile.first + row), sums); });
  });
}
