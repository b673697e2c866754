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

#include "../Body.h"
#include "../GroupProducts.h"
#include "../Sums.h"
#include "../Tasks.h"
#include "Panels.h"
#include "Schedule.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace onnxcc;

/// The sums of so many blocks are then moved to totals in doubles.
static constexpr int64_t blocksPerTotal = sumBlockTerms / 4;

namespace {
/// The part of the product that one task computes.
struct Task {
  /// The parallel loops at the first column. The rows are zero.
  Polys origin;
  Poly firstTile, numTiles;
  SmallVector<Lanes> vectors;
  /// Sums that wait for the next block or for the epilogue.
  Buffer sums;
  /// Their totals, if there may be many blocks.
  Buffer totals;
};

/// One block of the reduction.
struct DepthBlock {
  Poly number;
  /// The loops from the one that is cut, and where they start in each operand.
  Polys extents;
  Poly scalars;
  Access panel;
};

class ContractionEmitter {
public:
  ContractionEmitter(KernelBuilder &b, Product given,
                     const ContractionSchedule &schedule);

  void emit();

private:
  void cutDepth();
  void cutRows();
  void emitTask(Task task, const Poly &panel, const Poly &numColumns,
                Value scratch);
  void moveToTotals(const Task &task, const Poly &number);
  void emitTiles(const Task &task, const DepthBlock &block);
  void emitTile(const Task &task, const DepthBlock &block, const Poly &tile,
                const Poly &firstRow, int64_t numRows, bool mayOverrun);
  void accumulate(const Task &task, const DepthBlock &block, const Poly &tile,
                  ArrayRef<Access> rowStarts, Values &sums);
  Value loadScalar(const Buffer &buffer, const Poly &position, int64_t count);
  Value addProducts(Value sum, Value scalar, Value vector);
  Polys getRowPoint(const Task &task, const Poly &row);
  Polys getNextRow(Polys point, Poly step);
  void finishRow(const Task &task, Polys point, ArrayRef<Value> sums);

  const Access &getScalars() const { return nest.reduction.reads[0].second; }
  const Access &getVectors() const { return nest.reduction.reads[1].second; }

  KernelBuilder &b;
  const ContractionSchedule &schedule;
  Nest nest;
  Groups groups;
  SmallVector<unsigned> batchLoops, rowLoops;
  Polys rowExtents;
  Poly rows, columns;
  /// The columns of a panel.
  int64_t width;
  int64_t sumBytes;
  /// The step from one panel of packed weights to the next.
  std::optional<int64_t> panelStride;

  /// The reduction loops before `cutLoop` run one iteration in each block.
  unsigned cutLoop = 0;
  Blocks cut{1};
  Poly depthBlocks, blockDepth;

  /// The first `tallTiles` have `tileRows`, and the others `shortRows`.
  Poly tiles, tallTiles;
  int64_t tileRows = 0, shortRows = 0;
  Blocks rowBlocks{1};
  /// The rows of the sums and of the totals in scratch memory.
  int64_t sumRows = 0, totalRows = 0;
};
} // namespace

ContractionEmitter::ContractionEmitter(KernelBuilder &b, Product given,
                                       const ContractionSchedule &schedule)
    : b(b), schedule(schedule), nest(std::move(given.nest)),
      groups(given.groups), width(schedule.columns),
      sumBytes(nest.init.getType().getIntOrFloatBitWidth() / 8),
      panelStride(given.panelStride) {
  nest.coalesce(0, /*keepLastParallel=*/true, /*keepLast=*/groups.rest != 0);
  if (nest.getReductionExtents().empty()) {
    nest.insertUnitLoop(nest.numParallel);
    --nest.numParallel;
  }

  for (unsigned loop = 0; loop + 1 < nest.numParallel; ++loop)
    (getVectors().strides[loop] == 0 ? rowLoops : batchLoops).push_back(loop);
  for (unsigned loop : rowLoops)
    rowExtents.push_back(nest.extents[loop]);
  rows = product(rowExtents);
  columns = nest.getParallelExtents().back();
  cutRows();
  cutDepth();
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
    shortRows = (most + 1) / 2;
    tallTiles = b.floorDiv(rows, most);
    tiles = tallTiles + b.ceilDiv(rows - tallTiles * most, shortRows);
  }

  rowBlocks = Blocks(tiles);
  rowBlocks.count = b.ceilDiv(tiles, schedule.block);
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
  else if (schedule.spill)
    sumRows = tileRows;
  if (nest.init.getType().isF32() &&
      depthBlocks.getConstant().value_or(INT64_MAX) > blocksPerTotal)
    totalRows = sumRows;
}

Polys ContractionEmitter::getRowPoint(const Task &task, const Poly &row) {
  Polys point = task.origin, coordinates = b.delinearize(row, rowExtents);
  for (auto [loop, coordinate] : llvm::zip_equal(rowLoops, coordinates))
    point[loop] = coordinate;
  return point;
}

/// Counts on by `step`, which is 0 or 1. That takes no division.
Polys ContractionEmitter::getNextRow(Polys point, Poly step) {
  for (unsigned loop : llvm::reverse(ArrayRef(rowLoops).drop_front())) {
    Poly next = point[loop] + step;
    step = b.max(next - nest.extents[loop] + 1, 0);
    point[loop] = Poly::variable(b.index(next - step * nest.extents[loop]));
  }
  point[rowLoops.front()] += step;
  return point;
}

/// An element, or a group of which `count` exist, in every lane.
Value ContractionEmitter::loadScalar(const Buffer &buffer, const Poly &position,
                                     int64_t count) {
  Lanes whole{b.vectorWidth, {}};
  if (groups.size == 1)
    return b.splat(b.widen(b.load(buffer, position)), whole);
  Lanes lanes = b.firstLanes(count, groups.size);
  Value group =
      b.splat(b.load(buffer, position, groups.scalarStep, lanes), lanes);
  if (groups.scalarStep == 0 && lanes.mask)
    group =
        arith::SelectOp::create(b, lanes.mask, group, b.constantLike(group, 0));
  Value word =
      vector::BitCastOp::create(b, VectorType::get(1, b.getI32Type()), group);
  return b.splat(vector::ExtractOp::create(b, word, 0), whole);
}

Value ContractionEmitter::addProducts(Value sum, Value scalar, Value vector) {
  if (groups.kind == GroupKind::Float)
    return b.multiplyAdd(scalar, vector, sum);
  if (groups.kind == GroupKind::BF16)
    return addBF16Products(b, sum, vector, scalar);
  if (groups.kind == GroupKind::Words)
    return addWordProducts(b, sum, scalar, vector);
  return groups.hasUnsignedScalars ? addByteProducts(b, sum, scalar, vector)
                                   : addByteProducts(b, sum, vector, scalar);
}

void ContractionEmitter::accumulate(const Task &task, const DepthBlock &block,
                                    const Poly &tile,
                                    ArrayRef<Access> rowStarts, Values &sums) {
  Lanes whole{b.vectorWidth, {}};
  ArrayRef<Poly> scalarStrides =
      ArrayRef(getScalars().strides).drop_front(cutLoop);
  auto step = [&](ArrayRef<Poly> depth, int64_t count) {
    Values panelRow;
    for (int64_t i = 0; i < static_cast<int64_t>(task.vectors.size()); ++i)
      panelRow.push_back(
          b.widen(b.load(block.panel.buffer,
                         block.panel.at(depth) + i * b.vectorWidth, 1, whole)));
    Value *sum = sums.begin();
    for (const Access &start : rowStarts) {
      Value scalar = loadScalar(
          start.buffer, start.offset + dot(depth, scalarStrides), count);
      for (Value vector : panelRow) {
        *sum = addProducts(*sum, scalar, vector);
        ++sum;
      }
    }
  };

  // The tiles of a block share the work of fetching the next block, which lies
  // right after this one.
  bool fetches = schedule.prefetch;
  Poly share = fetches ? b.ceilDiv(width, task.numTiles) : 0;
  auto fetch = [&](ArrayRef<Poly> depth, int64_t steps) {
    Poly position =
        block.panel.offset + blockDepth * width +
        (tile * blockDepth + dot(depth, getRowMajorStrides(block.extents))) *
            share;
    int64_t elements = steps * share.getConstant().value_or(1);
    for (int64_t i = 0; i < elements; i += cacheLineLanes)
      b.prefetch(block.panel.buffer, position + i);
  };

  int64_t unroll = schedule.unroll;
  if (int64_t inner = block.extents.back().getConstant().value_or(0);
      inner > 0 && inner <= schedule.unrollWhole)
    unroll = inner;
  b.loops(ArrayRef(block.extents).drop_back(), sums, [&](Polys depth) {
    depth.emplace_back();
    Poly full = block.extents.back() - (groups.rest != 0);
    b.unrolledLoop(full, unroll, sums, [&](const Poly &first, int64_t steps) {
      depth.back() = first;
      if (fetches)
        fetch(depth, steps);
      for (int64_t i = 0; i < steps; ++i) {
        depth.back() = first + i;
        step(depth, groups.size);
      }
    });
    depth.back() = full;
    if (groups.rest != 0)
      step(depth, groups.rest);
  });
}

void ContractionEmitter::finishRow(const Task &task, Polys point,
                                   ArrayRef<Value> sums) {
  for (auto [lanes, sum] : llvm::zip_equal(task.vectors, sums)) {
    emitEpilogue(b, nest, {point, nest.numParallel - 1, lanes}, sum);
    point.back() += b.vectorWidth;
  }
}

/// Rows past the end repeat the last one, which is then stored several times.
void ContractionEmitter::emitTile(const Task &task, const DepthBlock &block,
                                  const Poly &tile, const Poly &firstRow,
                                  int64_t numRows, bool mayOverrun) {
  auto getPoint = [&](const Poly &row) {
    return getRowPoint(task, mayOverrun ? b.min(firstRow + row, rows - 1)
                                        : firstRow + row);
  };
  SmallVector<Polys> points;
  SmallVector<Access> rowStarts;
  bool countsOn = rowLoops.size() > 1 && !rowExtents.back().getConstant();
  for (int64_t row = 0; row < numRows; ++row) {
    points.push_back(
        row == 0 || !countsOn
            ? getPoint(row)
            : getNextRow(points.back(),
                         mayOverrun ? b.min(b.max(rows - firstRow - row, 0), 1)
                                    : 1));
    // Rows at a known distance are addressed from one register, and each other
    // one from its own. The position in the reduction then takes only one more.
    Poly start = getScalars().at(points.back()),
         distance = start - getScalars().at(points[0]);
    if (row != 0 && distance.getConstant())
      rowStarts.push_back({rowStarts[0].buffer, distance, {}});
    else
      rowStarts.push_back(
          {b.advance(getScalars().buffer, start + block.scalars), 0, {}});
  }

  Lanes whole{b.vectorWidth, {}};
  auto numVectors = static_cast<int64_t>(task.vectors.size());
  Poly slot = depthBlocks == 1 ? 0 : tile * (tileRows * width);
  auto loadSums = [&](const Poly &row, int64_t count) {
    Values loaded;
    for (int64_t i = 0; i < count * numVectors; ++i)
      loaded.push_back(b.load(
          task.sums, slot + (row * numVectors + i) * b.vectorWidth, 1, whole));
    return loaded;
  };
  Value zero = b.splat(b.constantLike(nest.init, 0), whole);
  Values sums(numRows * numVectors, zero);
  if (!matchPattern(nest.init, m_AnyZeroFloat()) &&
      !matchPattern(nest.init, m_Zero()))
    llvm::fill(sums, b.ifLess(
                         block.number, 1,
                         [&] { return Values{b.splat(nest.init, whole)}; },
                         [&] { return Values{zero}; })[0]);
  accumulate(task, block, tile, rowStarts, sums);
  sums = b.ifLess(
      block.number, 1, [&] { return sums; },
      [&] {
        Values all = loadSums(0, numRows);
        for (auto [earlier, sum] : llvm::zip_equal(all, sums))
          earlier = b.add(earlier, sum);
        return all;
      });

  auto storeSums = [&] {
    for (int64_t i = 0; i < numRows * numVectors; ++i)
      b.store(sums[i], task.sums, slot + i * b.vectorWidth, 1, whole);
    return Values();
  };
  if (schedule.spill)
    storeSums();
  b.ifLess(
      block.number + 1, depthBlocks,
      [&] { return schedule.spill ? Values() : storeSums(); },
      [&] {
        if (schedule.spill)
          b.loop(numRows, [&](const Poly &row) {
            finishRow(task, getPoint(row), loadSums(row, 1));
          });
        else
          for (auto [row, point] : llvm::enumerate(points))
            finishRow(task, point,
                      ArrayRef(sums).slice(row * numVectors, numVectors));
        return Values();
      });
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
    return Values();
  };
  Poly untilDue =
      b.min(number - b.floorDiv(number, blocksPerTotal) * blocksPerTotal,
            depthBlocks - 1 - number);
  b.ifLess(b.max(untilDue, blocksPerTotal - number), 1, move,
           [] { return Values(); });
}

void ContractionEmitter::emitTiles(const Task &task, const DepthBlock &block) {
  Poly tall = tallTiles == tiles
                  ? task.numTiles
                  : b.max(b.min(tallTiles - task.firstTile, task.numTiles), 0);
  b.loop(tall, [&](const Poly &tile) {
    emitTile(task, block, tile, (task.firstTile + tile) * tileRows, tileRows,
             /*mayOverrun=*/false);
  });
  b.loop(task.numTiles - tall, [&](const Poly &i) {
    Poly tile = tall + i;
    emitTile(task, block, tile,
             tallTiles * tileRows +
                 (task.firstTile + tile - tallTiles) * shortRows,
             shortRows, /*mayOverrun=*/!rows.getConstant());
  });
}

void ContractionEmitter::emitTask(Task task, const Poly &panel,
                                  const Poly &numColumns, Value scratch) {
  task.origin.back() = panel * width;
  int64_t covered = numColumns.getConstant().value_or(width);
  for (int64_t column = 0; column < covered; column += b.vectorWidth)
    task.vectors.push_back(b.firstLanes(numColumns - column));
  Poly packedBytes =
      panelStride ? 0 : (blockDepth + b.vectorWidth) * width * sumBytes;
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
        number, Polys(ArrayRef(nest.extents).drop_front(cutLoop)), 0, {}};
    block.extents[0] = cut.getSize(b, start.back());
    if (Poly depth = product(nest.getReductionExtents()); !depth.getConstant())
      block.extents[0] = b.min(block.extents[0], depth);
    start.back() = start.back() * cut.size;
    block.scalars = dot(
        start,
        ArrayRef(getScalars().strides).slice(nest.numParallel, start.size()));

    start.insert(start.begin(), task.origin.begin(), task.origin.end());
    const Access &vectors = getVectors();
    block.panel = {vectors.buffer, vectors.at(start),
                   Polys(ArrayRef(vectors.strides).drop_front(cutLoop))};
    if (panelStride) {
      block.panel.offset += panel * *panelStride;
    } else {
      Buffer packed = b.viewAs(scratch, 0, nest.init.getType());
      block.panel.strides.push_back(vectors.strides[nest.numParallel - 1]);
      if (groups.size == 1)
        emitPackPanel(b, block.panel, block.extents, numColumns, packed, width);
      else
        emitPackGroups(b, block.panel, block.extents, numColumns, groups,
                       packed, width);
      block.panel = {packed, 0, getRowMajorStrides(block.extents, width)};
    }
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
  space.append({rowBlocks.count, panels});
  if (schedule.panelsFirst)
    std::swap(space.back(), space[space.size() - 2]);

  Poly scratchRows = sumRows + 2 * totalRows;
  if (!panelStride)
    scratchRows += blockDepth + b.vectorWidth;
  Poly steps = rowBlocks.size * (tileRows * width / b.vectorWidth) *
               product(nest.getReductionExtents());

  auto emitPoint = [&](Polys point, Value scratch) {
    Poly panel = point.pop_back_val(), rowBlock = point.pop_back_val();
    if (schedule.panelsFirst)
      std::swap(panel, rowBlock);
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
      return Values();
    };
    if (wholePanels == panels)
      emitWith(width);
    else
      b.ifLess(
          panel, wholePanels, [&] { return emitWith(width); },
          [&] { return emitWith(columns - wholePanels * width); });
  };
  forEachPoint(b, space, steps, schedule.grain, scratchRows * width * sumBytes,
               emitPoint);
}

void onnxcc::emitContraction(KernelBuilder &b, Product product,
                             const ContractionSchedule &schedule) {
  ContractionEmitter(b, std::move(product), schedule).emit();
}
