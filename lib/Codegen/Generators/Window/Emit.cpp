//===- Emit.cpp - Maps, depthwise convolutions and pooling ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The last parallel loop, the columns, runs in vectors. A reduction keeps
// several rows in registers, so that neighbouring windows share their loads.
//
//===----------------------------------------------------------------------===//

#include "../Body.h"
#include "../Tasks.h"
#include "Schedule.h"

using namespace mlir;
using namespace onnxcc;

/// Reduces at all `sites` together, and stores the results.
static void emitTile(KernelBuilder &b, const Nest &nest,
                     const WindowSchedule &schedule, ArrayRef<Site> sites) {
  if (!nest.reduction.block) {
    // With no store between them, the vectors of a row share their scalars.
    for (size_t first = 0; first < sites.size(); first += schedule.unroll) {
      ArrayRef<Site> part = sites.drop_front(first).take_front(schedule.unroll);
      Values results;
      for (const Site &site : part)
        results.push_back(evaluateEpilogue(b, nest, site, {}));
      for (auto [site, result] : llvm::zip_equal(part, results))
        storeResult(b, nest, site, result);
    }
    return;
  }
  Values sums(sites.size(), b.splat(nest.init, sites.front().lanes));
  auto reduceBox = [&](ArrayRef<Poly> starts, ArrayRef<Poly> sizes) {
    auto step = [&](ArrayRef<Poly> taps) {
      for (auto [site, sum] : llvm::zip_equal(sites, sums)) {
        Site tap = site;
        for (auto [start, offset] : llvm::zip_equal(starts, taps))
          tap.point.push_back(start + offset);
        sum = emitReductionStep(b, nest, tap, sum);
      }
    };
    std::optional<int64_t> inner =
        sizes.empty() ? std::nullopt : sizes.back().getConstant();
    if (!inner || *inner > schedule.unrollWhole)
      return b.loops(sizes, sums, step);
    b.loops(sizes.drop_back(), sums, [&](Polys taps) {
      taps.emplace_back();
      for (int64_t tap = 0; tap < *inner; ++tap) {
        taps.back() = tap;
        step(taps);
      }
    });
  };
  forEachReductionBox(b, nest, 1, sums, reduceBox);
  for (auto [site, sum] : llvm::zip_equal(sites, sums))
    emitEpilogue(b, nest, site, sum);
}

/// The rows of equal tiles that have at most `most`.
static int64_t evenOut(const Poly &rows, int64_t most) {
  std::optional<int64_t> known = rows.getConstant();
  // The sides of images are often multiples of 7.
  if (!known)
    return most == 8 ? 7 : most;
  return llvm::divideCeilSigned(*known, llvm::divideCeilSigned(*known, most));
}

/// Whether `access` runs along memory in `loop`, and not in `columnLoop`.
static bool isTransposed(const Access &access, unsigned loop,
                         unsigned columnLoop) {
  return access.buffer.memref && access.strides[loop] == 1 &&
         access.strides[columnLoop] != 0 && access.strides[columnLoop] != 1;
}

/// Makes the rows of a map the loop along which a transposed operand lies, so
/// that squares of it can turn in registers. Returns whether there is one.
static bool findTransposition(Nest &nest) {
  unsigned columnLoop = nest.numParallel - 1;
  for (const auto &[argument, access] : nest.epilogue.reads) {
    for (unsigned loop = 0; loop < columnLoop; ++loop) {
      if (isTransposed(access, loop, columnLoop)) {
        nest.swapLoops(loop, columnLoop - 1);
        return true;
      }
    }
  }
  return false;
}

/// Loads the transposed operands for `sites`, which are neighbouring rows.
static void loadSquares(KernelBuilder &b, const Nest &nest, const Poly &columns,
                        MutableArrayRef<Site> sites) {
  unsigned columnLoop = sites.front().loop;
  for (const auto &[argument, access] : nest.epilogue.reads) {
    if (!isTransposed(access, columnLoop - 1, columnLoop))
      continue;
    Values square =
        b.loadTransposed(access.buffer, access.at(sites.front().point),
                         b.firstLanes(static_cast<int64_t>(sites.size())),
                         access.strides[columnLoop], columns);
    for (auto [site, value] : llvm::zip(sites, square))
      site.loaded.emplace_back(argument, value);
  }
}

/// The operand of a map that only copies it, along memory on both sides.
static const Access *findCopied(const Nest &nest) {
  const Body &body = nest.epilogue;
  if (nest.reduction.block || body.reads.size() != 1)
    return nullptr;
  const auto &[argument, access] = body.reads.front();
  return body.block->getTerminator()->getOperand(0) == argument &&
                 access.buffer.memref && access.strides.back() == 1 &&
                 nest.output.strides.back() == 1 &&
                 access.buffer.element.isIntOrFloat() &&
                 access.buffer.element.getIntOrFloatBitWidth() >= 8
             ? &access
             : nullptr;
}

void onnxcc::emitWindow(KernelBuilder &b, Nest nest,
                        const WindowSchedule &schedule) {
  if (llvm::is_contained(nest.getParallelExtents(), 0))
    return;
  nest.coalesce();
  bool scalar = nest.numParallel == 0;
  while (nest.numParallel < 2)
    nest.insertUnitLoop(0);
  bool transposes = schedule.transpose && findTransposition(nest);
  unsigned columnLoop = nest.numParallel - 1, rowLoop = columnLoop - 1;
  const Poly &rows = nest.extents[rowLoop], &columns = nest.extents[columnLoop];

  Blocks columnBlocks(b, columns, schedule.block, b.vectorWidth);
  int64_t vectors = llvm::divideCeilSigned(
      std::min(schedule.block,
               columns.getConstant().value_or(
                   schedule.assume ? schedule.assume : schedule.block)),
      b.vectorWidth);
  int64_t tileRows = transposes ? b.vectorWidth : evenOut(rows, schedule.rows);
  // Within a chain's task, blocks would only leave short tiles at their ends.
  Blocks rowBlocks = b.scratch && !transposes
                         ? Blocks(rows)
                         : Blocks(b, rows, schedule.grain / vectors, tileRows);

  Polys space(nest.getParallelExtents().drop_back(2));
  // A chain's box has a few lines, whose windows overlap. Going down them first
  // finds the shared ones in the nearest cache.
  bool goesDown = b.scratch && nest.reduction.block && !space.empty() &&
                  nest.getReductionExtents().size() > 1;
  Poly lines = goesDown ? std::exchange(space.back(), 1) : 1;
  Poly fineness = 1;
  if (!nest.reduction.block)
    fineness = chooseFineness(
        b, product(space) * rows * b.ceilDiv(columns, b.vectorWidth),
        schedule.grain);
  // Long rows are cut, and short ones are dealt out.
  if (rowBlocks.size == 1)
    columnBlocks.refine(b, fineness, b.vectorWidth);
  else
    rowBlocks.refine(b, fineness, tileRows);
  space.append({rowBlocks.count, columnBlocks.count});
  Poly steps = b.min(rowBlocks.size, rows) *
               b.ceilDiv(b.min(columnBlocks.size, columns), b.vectorWidth);
  int64_t unroll = tileRows == 1 ? schedule.unroll : 1;

  Poly grain = b.floorDiv(schedule.grain, fineness);
  forEachPoint(b, space, steps, grain, 0, [&](Polys point, Value) {
    if (scalar)
      return emitTile(b, nest, schedule, Site{point, columnLoop, {}});
    Poly firstRow = point[rowLoop] * rowBlocks.size;
    Poly firstColumn = point[columnLoop] * columnBlocks.size;
    Poly numColumns = columnBlocks.getSize(b, point[columnLoop]);
    Values none;
    auto emitRowTile = [&](const Poly &row, int64_t number) {
      b.vectorLoop(numColumns, unroll, none, [&](ArrayRef<Chunk> chunks) {
        SmallVector<Site, 8> sites;
        for (int64_t i = 0; i < number; ++i) {
          for (const Chunk &chunk : chunks) {
            point[rowLoop] = firstRow + row + i;
            point[columnLoop] = firstColumn + chunk.start;
            sites.push_back({point, columnLoop, chunk.lanes});
          }
        }
        if (transposes && number > 1)
          loadSquares(b, nest, chunks.front().count, sites);
        emitTile(b, nest, schedule, sites);
      });
    };
    auto emitLines = [&](const Poly &row, int64_t number) {
      b.loop(lines, [&](const Poly &line) {
        if (goesDown)
          point[rowLoop - 1] = line;
        emitRowTile(row, number);
      });
    };
    // A reduction of one row alone would wait for each of its steps.
    Poly numRows = rowBlocks.getSize(b, point[rowLoop]);
    auto emitRows = [&] {
      if (nest.reduction.block)
        b.taperedLoop(numRows, tileRows, emitLines);
      else
        b.unrolledLoop(numRows, tileRows, none, emitRowTile);
    };
    const Access *copied = findCopied(nest);
    if (!copied)
      return emitRows();
    // libc writes whole cache lines without reading them first.
    constexpr int64_t longCopy = 4096;
    b.branch(numColumns, longCopy, emitRows, [&] {
      b.loop(numRows, [&](const Poly &row) {
        point[rowLoop] = firstRow + row;
        point[columnLoop] = firstColumn;
        b.copy(copied->buffer, copied->at(point), nest.output.buffer,
               nest.output.at(point), numColumns);
      });
    });
  });
}
