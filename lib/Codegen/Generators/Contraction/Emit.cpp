//===- Emit.cpp - Matrix products and convolutions ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// One operand is read in vectors from a panel of columns, the other an element
// at a time, wherever it lies. The rows are all parallel loops that the panel
// does not depend on, flattened, so a convolution needs no copy of its windows.
//
//   task:  batch x block of rows x panel
//     for each block of the reduction, which keeps its part of the panel cached
//       for each tile of rows, whose sums stay in registers
//
// Each block's sums start from zero, and are then added to the earlier ones.
//
//===----------------------------------------------------------------------===//

#include "../Sums.h"
#include "Emitter.h"
#include "Panels.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::contraction;

/// The sums of so many blocks are then moved to totals in doubles.
static constexpr int64_t blocksPerTotal = sumBlockTerms / 4;

ContractionEmitter::ContractionEmitter(KernelBuilder &b, Product given,
                                       const ContractionSchedule &schedule)
    : b(b), schedule(schedule), nest(std::move(given.nest)),
      groups(given.groups), width(schedule.columns),
      sumBytes(nest.init.getType().getIntOrFloatBitWidth() / 8),
      panelStride(given.panelStride) {
  nest.coalesce(0, /*keepLastParallel=*/true, /*keepLast=*/groups.rest != 0);
  nest.ensureReductionLoop();

  for (unsigned loop = 0; loop + 1 < nest.numParallel; ++loop)
    (getVectors().strides[loop] == 0 ? rowLoops : batchLoops).push_back(loop);
  for (unsigned loop : rowLoops)
    rowExtents.push_back(nest.extents[loop]);
  rows = product(rowExtents);
  columns = nest.getParallelExtents().back();
  cutRows();
  cutDepth();
  copiesPanel =
      !panelStride || (schedule.narrow && tiles != 1 && groups.size == 1 &&
                       getVectors().buffer.element != nest.init.getType());
}

void ContractionEmitter::cutRows() {
  int64_t most = schedule.rows;
  if (std::optional<int64_t> known = rows.getConstant()) {
    int64_t count = std::max<int64_t>(llvm::divideCeilSigned(*known, most), 1);
    tiles = count;
    tileRows = llvm::divideCeilSigned(*known, count);
    shortRows = tileRows - 1;
    tallTiles = *known - count * shortRows;
  } else {
    tileRows = most;
    byLines = schedule.byLines && rowLoops.size() > 1;
    lineTiles = b.ceilDiv(byLines ? rowExtents.back() : rows, most);
    tiles =
        lineTiles * (byLines ? product(ArrayRef(rowExtents).drop_back()) : 1);
  }
  for (const Poly &extent :
       ArrayRef(rowExtents).drop_front(!rowLoops.empty())) {
    spans.push_back(b.max(b.min(extent, tileRows), 1));
    reciprocals.push_back(b.floorDiv(reciprocalScale, spans.back()) + 1);
  }
  rowBlocks = Blocks(tiles);
  Poly others = b.ceilDiv(columns, width);
  for (unsigned loop : batchLoops)
    others = others * nest.extents[loop];
  Poly fewestTiles = b.ceilDiv(schedule.grain, b.max(countTileSteps(), 1));
  rowBlocks.count =
      chooseParts(b, others, tiles, b.ceilDiv(tiles, schedule.block),
                  b.floorDiv(tiles, fewestTiles));
  rowBlocks.size = b.ceilDiv(tiles, b.max(rowBlocks.count, 1));
}

void ContractionEmitter::cutDepth() {
  int64_t limit = std::max<int64_t>(schedule.depth / groups.size, 1);
  // A last group that is not full is then the last of each block.
  if (groups.rest != 0)
    limit = std::max(limit, nest.extents.back().getConstantTerm());
  LoopCut loops(b, nest.getReductionExtents(), limit);
  cutLoop = nest.numParallel + loops.loop;
  cut = loops.blocks;
  blockDepth = cut.size * loops.innerSteps;
  depthBlocks = cut.count * product(ArrayRef(nest.extents)
                                        .take_front(cutLoop)
                                        .drop_front(nest.numParallel));
  // An empty sum still has a result.
  depthBlocks = b.max(depthBlocks, 1);

  if (depthBlocks != 1)
    sumRows = rowBlocks.size.getConstant().value_or(schedule.block) * tileRows;
  if (nest.init.getType().isF32() &&
      depthBlocks.getConstant().value_or(INT64_MAX) > blocksPerTotal)
    totalRows = sumRows;
  if (!rows.getConstant() || schedule.spill)
    sumRows += tileRows;
}

/// Before block `number`, empties the sums into the totals if that is due. The
/// last block gets them all back.
void ContractionEmitter::moveToTotals(const Task &task, const Poly &number) {
  Lanes whole{b.vectorWidth, {}};
  auto move = [&] {
    b.loop(totalRows * width / b.vectorWidth, [&](const Poly &i) {
      Poly position = i * b.vectorWidth;
      Value sum = b.load(task.sums, position, 1, whole);
      Value total = b.toDouble(sum);
      total = b.ifLess(
          blocksPerTotal, number,
          [&] {
            return Values{
                b.add(total, b.load(task.totals, position, 1, whole))};
          },
          [&] { return Values{total}; })[0];
      b.store(total, task.totals, position, 1, whole);
      sum = b.ifLess(
          number + 1, depthBlocks,
          [&] { return Values{b.constantLike(sum, 0)}; },
          [&] {
            return Values{arith::TruncFOp::create(b, sum.getType(), total)};
          })[0];
      b.store(sum, task.sums, position, 1, whole);
    });
  };
  Poly untilDue =
      b.min(number - b.floorDiv(number, blocksPerTotal) * blocksPerTotal,
            depthBlocks - 1 - number);
  b.branch(b.max(untilDue, blocksPerTotal - number), 1, move);
}

void ContractionEmitter::emitTiles(const Task &task, const DepthBlock &block) {
  if (!rows.getConstant())
    return b.loop(task.numTiles, [&](const Poly &tile) {
      Poly number = task.firstTile + tile;
      Poly line = byLines ? b.floorDiv(number, lineTiles) : 0;
      Poly length = byLines ? rowExtents.back() : rows;
      Poly place = (number - line * lineTiles) * tileRows;
      Poly firstRow = b.compute(line * length + place);
      emitTile(task, block, tile, firstRow,
               tileRows == 1 ? 1 : b.min(length - place, tileRows), tileRows);
    });

  Poly tall = tallTiles == tiles
                  ? task.numTiles
                  : b.max(b.min(tallTiles - task.firstTile, task.numTiles), 0);
  b.loop(tall, [&](const Poly &tile) {
    emitTile(task, block, tile, (task.firstTile + tile) * tileRows, tileRows,
             tileRows);
  });
  b.loop(task.numTiles - tall, [&](const Poly &i) {
    Poly tile = tall + i;
    emitTile(task, block, tile,
             tallTiles * tileRows +
                 (task.firstTile + tile - tallTiles) * shortRows,
             shortRows, shortRows);
  });
}

/// Rows that lie far apart would push each other out of the cache.
bool ContractionEmitter::canReadInPlace(const Poly &numColumns) const {
  const Polys &strides = getVectors().strides;
  return panelStride ||
         (groups.size == 1 && strides[nest.numParallel - 1] == 1 &&
          strides.back() == columns &&
          numColumns.getConstant().value_or(1) % b.vectorWidth == 0);
}

void ContractionEmitter::copyPanel(const Task &task, DepthBlock &block,
                                   const Poly &numColumns, Value scratch) {
  Buffer copy = b.viewAs(scratch, 0, nest.init.getType());
  block.panel = {copy, 0, getRowMajorStrides(block.extents, width)};
  Access source = block.source;
  source.strides.push_back(
      panelStride ? 1 : getVectors().strides[nest.numParallel - 1]);
  bool isOptional = task.readsInPlace && !rows.getConstant();
  b.branch(isOptional ? tileRows - 1 - rows : -1, 0, [&] {
    if (groups.size == 1)
      emitPackPanel(b, source, block.extents, numColumns, copy, width);
    else
      emitPackGroups(b, source, block.extents, numColumns, groups, copy, width);
  });
}

void ContractionEmitter::emitTask(Task task, const Poly &panel,
                                  const Poly &numColumns, Value scratch) {
  task.origin.back() = panel * width;
  int64_t covered = numColumns.getConstant().value_or(width);
  for (int64_t column = 0; column < covered; column += b.vectorWidth)
    task.vectors.push_back(b.firstLanes(numColumns - column));
  task.readsInPlace = canReadInPlace(numColumns);
  Poly packedBytes =
      copiesPanel ? (blockDepth + b.vectorWidth) * width * sumBytes : 0;
  if (scratch)
    task.sums = b.viewAs(scratch, packedBytes, nest.init.getType());
  if (totalRows != 0)
    task.totals = b.viewAs(scratch, packedBytes + sumRows * width * sumBytes,
                           b.getF64Type());

  Polys blockSpace;
  for (unsigned loop = nest.numParallel; loop < cutLoop; ++loop)
    blockSpace.push_back(b.max(nest.extents[loop], 1));
  blockSpace.push_back(b.max(cut.count, 1));
  b.loop(depthBlocks, [&](const Poly &number) {
    Polys start = b.delinearize(number, blockSpace);
    DepthBlock block{
        number, Polys(ArrayRef(nest.extents).drop_front(cutLoop)), 0, {}, {}};
    block.extents[0] = cut.getSize(b, start.back());
    if (Poly depth = product(nest.getReductionExtents()); !depth.getConstant())
      block.extents[0] = b.min(block.extents[0], depth);
    start.back() = start.back() * cut.size;
    block.scalars = dot(
        start,
        ArrayRef(getScalars().strides).slice(nest.numParallel, start.size()));

    start.insert(start.begin(), task.origin.begin(), task.origin.end());
    const Access &vectors = getVectors();
    block.source = {vectors.buffer,
                    vectors.at(start) + panel * panelStride.value_or(0),
                    Polys(ArrayRef(vectors.strides).drop_front(cutLoop))};
    block.panel = block.source;
    if (copiesPanel)
      copyPanel(task, block, numColumns, scratch);
    if (totalRows != 0)
      moveToTotals(task, number);
    emitTiles(task, block);
  });
}

void ContractionEmitter::emit() {
  if (llvm::is_contained(nest.getParallelExtents(), 0))
    return;
  Poly panels = b.ceilDiv(columns, width);
  Poly wholePanels = b.floorDiv(columns, width);
  Polys space;
  for (unsigned loop : batchLoops)
    space.push_back(nest.extents[loop]);
  space.push_back(panels);
  // A convolution's groups lie side by side in each row, so a thread takes all
  // groups of its rows, as in the layers around it.
  size_t rowPlace = schedule.panelsFirst ? space.size()
                    : panelStride        ? 0
                                         : space.size() - 1;
  space.insert(space.begin() + rowPlace, rowBlocks.count);

  Poly scratchRows = sumRows + 2 * totalRows;
  if (copiesPanel)
    scratchRows += blockDepth + b.vectorWidth;
  Poly steps = rowBlocks.size * countTileSteps();

  auto emitPoint = [&](Polys point, Value scratch) {
    Poly rowBlock = point[rowPlace];
    point.erase(point.begin() + rowPlace);
    Poly panel = point.pop_back_val();
    Task task{Polys(nest.numParallel), 0, tiles, {}, {}, {}};
    for (auto [loop, coordinate] : llvm::zip_equal(batchLoops, point))
      task.origin[loop] = coordinate;
    // Spreading the remainder keeps the threads' shares equal.
    task.firstTile = b.floorDiv(rowBlock * tiles, rowBlocks.count);
    if (rowBlocks.count * rowBlocks.size == tiles) {
      task.firstTile = rowBlock * rowBlocks.size;
      task.numTiles = rowBlocks.size;
    } else {
      task.numTiles =
          b.floorDiv((rowBlock + 1) * tiles, rowBlocks.count) - task.firstTile;
    }
    auto emitWith = [&](const Poly &count) {
      emitTask(task, panel, count, scratch);
    };
    if (wholePanels == panels)
      emitWith(width);
    else
      b.branch(
          panel, wholePanels, [&] { emitWith(width); },
          [&] { emitWith(columns - wholePanels * width); });
  };
  if (schedule.alternate && !b.scratch)
    runtime::CallOp::create(b, "onnxccAlternate", ValueRange());
  forEachPoint(b, space, steps, schedule.grain, scratchRows * width * sumBytes,
               emitPoint);
}

void onnxcc::emitContraction(KernelBuilder &b, Product product,
                             const ContractionSchedule &schedule) {
  ContractionEmitter(b, std::move(product), schedule).emit();
}
