//===- Emit.cpp - Convolutions in Winograd's form -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
//   task:  block of tiles x panel of filters
//     transform the block's inputs, unless this thread's last task did
//     for each point, multiply them by the panel
//     transform each tile's products to results, and run the epilogue
//
//===----------------------------------------------------------------------===//

#include "../Body.h"
#include "../Sums.h"
#include "../Tasks.h"
#include "Arithmetic.h"
#include "Inputs.h"
#include "Schedule.h"

#include "onnxcc/Dialect/Kernel/Structure.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace onnxcc;

namespace {
class WinogradEmitter {
public:
  WinogradEmitter(KernelBuilder &b, Product product, const Winograd &plan,
                  const WinogradSchedule &schedule);
  void emit();

private:
  /// The parallel loops at a tile's first result.
  Polys getOrigin(const Poly &tile);
  Poly countResults(const WinogradAxis &axis, unsigned loop,
                    const Polys &origin);
  TileInputs getInputs(const Polys &origin);
  void prepareTile(const Polys &origin, Access points, Buffer flags,
                   const Poly &number);
  void multiplyDirectly(const Polys &origin, const Poly &panel, Access results);
  void multiply(const Access &inputs, const Poly &numTiles, const Poly &panel,
                int64_t columns, const Access &products);
  void finishTile(const Polys &origin, const Lanes &lanes,
                  const Access &products, const Poly &isDirect);

  KernelBuilder &b;
  Product product;
  const Nest &nest;
  const Winograd &plan;
  const WinogradSchedule &schedule;
  /// The loops along which the filter slides. If only one, a unit axis is
  /// first.
  unsigned outerLoop = 0, innerLoop = 0;
  WinogradAxis outer, inner;
  int64_t channels, paddedChannels, filters;
  Polys tileCounts;
};
} // namespace

WinogradEmitter::WinogradEmitter(KernelBuilder &b, Product product,
                                 const Winograd &plan,
                                 const WinogradSchedule &schedule)
    : b(b), product(std::move(product)), nest(this->product.nest), plan(plan),
      schedule(schedule),
      channels(nest.extents[plan.channelLoop].getConstantTerm()),
      paddedChannels(llvm::divideCeilSigned(channels, b.vectorWidth) *
                     b.vectorWidth),
      filters(nest.getParallelExtents().back().getConstantTerm()) {
  for (auto [loop, axis] : llvm::enumerate(plan.axes)) {
    // As many tiles as the dilation are interleaved.
    const Poly &extent = nest.extents[loop];
    int64_t period = axis.results * axis.dilation;
    Poly periods = b.floorDiv(extent, period);
    tileCounts.push_back(
        period == 1 ? extent
                    : periods * axis.dilation +
                          b.min(extent - periods * period, axis.dilation));
    if (axis.taps == 1)
      continue;
    outer = std::exchange(inner, axis);
    outerLoop = std::exchange(innerLoop, loop);
  }
}

Polys WinogradEmitter::getOrigin(const Poly &tile) {
  Polys origin = b.delinearize(tile, tileCounts);
  for (auto [coordinate, axis] : llvm::zip_equal(origin, plan.axes))
    coordinate += b.floorDiv(coordinate, axis.dilation) *
                  (axis.dilation * (axis.results - 1));
  return origin;
}

/// The results along `axis` of the tile at `origin`, which may overhang.
Poly WinogradEmitter::countResults(const WinogradAxis &axis, unsigned loop,
                                   const Polys &origin) {
  if (nest.extents[loop].getConstant().value_or(1) %
              (axis.results * axis.dilation) ==
          0 ||
      axis.results == 1)
    return axis.results;
  return b.min(axis.results,
               b.ceilDiv(nest.extents[loop] - origin[loop], axis.dilation));
}

TileInputs WinogradEmitter::getInputs(const Polys &origin) {
  const Access &source = nest.reduction.reads[0].second;
  return {outer,
          inner,
          channels,
          {source.buffer,
           source.at(origin),
           {outer.taps == 1 ? 0 : source.strides[outerLoop] * outer.dilation,
            source.strides[innerLoop] * inner.dilation,
            source.strides[plan.channelLoop]}},
          countResults(outer, outerLoop, origin),
          countResults(inner, innerLoop, origin)};
}

/// Transforms a tile's inputs, and sets flag `number` if that is safe.
void WinogradEmitter::prepareTile(const Polys &origin, Access points,
                                  Buffer flags, const Poly &number) {
  TileInputs inputs = getInputs(origin);
  // Static sizes make all addresses constant, which is worth a copy.
  if (onnxcc::product(tileCounts).getConstant())
    return b.store(inputs.transform(b, points), flags, number);
  Subroutine shared(b);
  inputs = inputs.passTo(shared);
  points = {shared.pass(points.buffer, points.offset), 0, points.strides};
  // The few points of one axis can each have a register for their address.
  if (outer.taps == 1) {
    points.strides[0] = shared.pass(points.strides[0]);
    inputs.channels = shared.pass(channels / b.vectorWidth) * b.vectorWidth +
                      channels % b.vectorWidth;
  }
  flags = shared.pass(flags, number);
  shared.b.store(inputs.transform(shared.b, points), flags, 0);
}

/// Leaves a tile's results where the products for its first points would be.
void WinogradEmitter::multiplyDirectly(const Polys &origin, const Poly &panel,
                                       Access results) {
  auto getTerms = [&](const Access &access, ArrayRef<Poly> point) {
    return Access{access.buffer, access.at(point),
                  Polys(ArrayRef(access.strides).drop_front(nest.numParallel))};
  };
  Polys first = origin;
  first.push_back(panel);
  TileInputs inputs = getInputs(origin);
  Subroutine shared(b);
  inputs = inputs.passTo(shared);
  Access source = shared.pass(getTerms(nest.reduction.reads[0].second, origin));
  Access weights = shared.pass(getTerms(product.direct, first));
  results.strides[0] = shared.pass(results.strides[0]);
  results.buffer =
      shared.pass(results.buffer, std::exchange(results.offset, 0));

  Polys extents(nest.getReductionExtents());
  bool isOneBlock = onnxcc::product(extents).getConstant() <= sumBlockTerms;
  if (isOneBlock)
    for (Poly &extent : extents)
      extent = shared.pass(extent);

  KernelBuilder &in = shared.b;
  Lanes whole{in.vectorWidth, {}};
  int64_t numVectors = schedule.product.columns / in.vectorWidth;
  Polys columns;
  for (int64_t j = 0; j < inner.results; ++j)
    columns.push_back(in.min(j, inputs.numColumns - 1) *
                      inputs.source.strides[1]);
  Value zero = in.constantF32(0);
  in.loop(inputs.numRows, [&](const Poly &i) {
    Values sums(inner.results * numVectors, in.splat(zero, whole));
    auto addBox = [&](ArrayRef<Poly> starts, ArrayRef<Poly> sizes) {
      in.loops(sizes, sums, [&](Polys term) {
        for (auto [coordinate, start] : llvm::zip_equal(term, starts))
          coordinate += start;
        Poly row = source.at(term) + i * inputs.source.strides[0];
        Value *sum = sums.begin();
        for (const Poly &column : columns) {
          Value x = in.splat(in.load(source.buffer, row + column), whole);
          for (int64_t k = 0; k < numVectors; ++k, ++sum)
            *sum = in.multiplyAdd(x,
                                  in.load(weights.buffer,
                                          weights.at(term) + k * in.vectorWidth,
                                          1, whole),
                                  *sum);
        }
      });
    };
    if (isOneBlock)
      addBox(Polys(extents.size()), extents);
    else
      sumInBlocks(in, extents, 1, sums, addBox);
    for (int64_t k = 0; k < inner.results * numVectors; ++k)
      in.store(sums[k], results.buffer,
               results.at({i * inner.getPoints() + k / numVectors}) +
                   k % numVectors * in.vectorWidth,
               1, whole);
  });
}

void WinogradEmitter::multiply(const Access &inputs, const Poly &numTiles,
                               const Poly &panel, int64_t columns,
                               const Access &products) {
  // The loops are the points, the tiles, the panel's columns, the pieces and
  // the channels.
  Product part = product;
  const Access &weights = nest.reduction.reads[1].second;
  int64_t width = schedule.product.columns, pieces = plan.getPieces();
  part.nest.extents = {plan.getPoints(), numTiles, columns, pieces, channels};
  part.nest.numParallel = 3;
  part.nest.init = b.constantF32(0);
  part.nest.reduction.reads[0].second = {
      inputs.buffer,
      inputs.offset,
      {inputs.strides[0], inputs.strides[1], 0, paddedChannels, 1}};
  part.nest.reduction.reads[1].second = {
      weights.buffer,
      weights.offset + panel * *product.panelStride,
      {pieces * channels * width, 0, 0, channels * width, width}};
  part.nest.epilogue = {};
  part.nest.output = {products.buffer,
                      products.offset,
                      {products.strides[0], products.strides[1], 1, 0, 0}};
  ContractionSchedule loops = schedule.product;
  loops.spill = true;
  emitContraction(b, std::move(part), loops);
}

void WinogradEmitter::finishTile(const Polys &origin, const Lanes &lanes,
                                 const Access &products, const Poly &isDirect) {
  // The first transform goes back to memory, so that the second can be a loop.
  // After a long sum, even a lone one does: its epilogue is then not repeated.
  constexpr int64_t longSum = 128;
  bool swaps = outer.taps == 1 && plan.getPieces() * channels > longSum;
  const WinogradAxis &first = swaps ? inner : outer,
                     &second = swaps ? outer : inner;
  unsigned firstLoop = swaps ? innerLoop : outerLoop,
           secondLoop = swaps ? outerLoop : innerLoop;
  Lanes whole{b.vectorWidth, {}};
  int64_t width = second.getPoints();
  auto load = [&](const Poly &i, int64_t j) {
    return b.load(products.buffer, products.at({i * width + j}), 1, whole);
  };
  auto transformColumns = [&] {
    for (int64_t j = 0; j < width; ++j) {
      Values column = transformAlong(b, transformProducts, first, 1, 1,
                                     [&](int64_t i) { return load(i, j); });
      for (auto [i, value] : llvm::enumerate(column))
        b.store(value, products.buffer, products.at({i * width + j}), 1, whole);
    }
  };
  if (first.taps > 1)
    b.branch(isDirect, 1, transformColumns);

  Poly numColumns = countResults(second, secondLoop, origin);
  b.loop(countResults(first, firstLoop, origin), [&](const Poly &i) {
    Values row = b.ifLess(
        isDirect, 1,
        [&] {
          return transformAlong(b, transformProducts, second, 1, 1,
                                [&](int64_t j) { return load(i, j); });
        },
        [&] {
          return llvm::map_to_vector(llvm::seq(second.results),
                                     [&](int64_t j) { return load(i, j); });
        });
    Site site{origin, nest.numParallel - 1, lanes};
    site.point[firstLoop] += i * first.dilation;
    for (int64_t j = 0; j < second.results; ++j) {
      auto finish = [&] {
        Value sum = row[j];
        if (!matchPattern(nest.init, m_AnyZeroFloat()))
          sum = b.add(sum, b.splat(nest.init, whole));
        emitEpilogue(b, nest, site, sum);
      };
      b.branch(j, j == 0 ? 1 : numColumns, finish);
      site.point[secondLoop] += second.dilation;
    }
  });
}

void WinogradEmitter::emit() {
  int64_t width = schedule.product.columns, numPoints = plan.getPoints();
  int64_t inputRow = plan.getPieces() * paddedChannels;

  Poly tiles = onnxcc::product(tileCounts);
  int64_t tileRows = schedule.product.rows;
  auto blockTiles =
      static_cast<int64_t>(llvm::alignTo(schedule.tiles, tileRows));
  int64_t panels = llvm::divideCeilSigned(filters, width);
  // With fewer tiles, a task would only wait for its filters.
  constexpr int64_t fewestTiles = 2, fetchUnits = 4;
  Poly blocks =
      chooseParts(b, panels, b.ceilDiv(tiles, fewestTiles),
                  b.ceilDiv(tiles, blockTiles), b.floorDiv(tiles, fewestTiles),
                  schedule.product.prefetch ? fetchUnits : 0);
  // Where there are enough, a block is whole tiles of the product.
  Poly unit = b.compute(
      1 + b.min(b.floorDiv(tiles, b.max(blocks, 1) * 2 * tileRows), 1) *
              (tileRows - 1));
  Poly units = b.ceilDiv(tiles, unit);
  // An odd number of cache lines from point to point spreads them over the
  // sets.
  auto getStride = [&](int64_t row) {
    return (llvm::divideCeilSigned(blockTiles * row, cacheLineLanes) | 1) *
           cacheLineLanes;
  };
  int64_t inputStride = getStride(inputRow);
  int64_t productStride = getStride(width);
  auto inputStart = static_cast<int64_t>(
      cacheLineLanes + llvm::alignTo(blockTiles, cacheLineLanes));
  int64_t productStart = inputStart + numPoints * inputStride;
  int64_t scratchBytes = (productStart + numPoints * productStride) * laneBytes;

  auto emitTask = [&](const Polys &point, Value scratch) {
    const Poly &block = point[0], &panel = point[1];
    Buffer memory = b.viewAs(scratch, 0, b.getF32Type());
    // For each tile, whether it is safe.
    Buffer flags = b.viewAs(scratch, cacheLineLanes * laneBytes, b.getI1Type());
    Access inputs{memory, inputStart, {inputStride, inputRow}};
    Access products{memory, productStart, {productStride, width}};
    Poly first = b.floorDiv(block * units, blocks) * unit;
    Poly numTiles =
        b.min(b.floorDiv((block + 1) * units, blocks) * unit, tiles) - first;
    auto prepare = [&] {
      b.loop(numTiles, [&](const Poly &i) {
        prepareTile(getOrigin(first + i),
                    {memory, inputs.at({0, i}), {inputStride, 1}}, flags, i);
      });
    };
    if (filters <= width)
      prepare();
    else
      unlessLastTaskDid(b, scratch, block, prepare);

    int64_t rest = llvm::alignTo(filters % width, b.vectorWidth);
    auto multiplyColumns = [&](int64_t columns) {
      multiply(inputs, numTiles, panel, columns, products);
    };
    if (rest == 0 || rest == width)
      multiplyColumns(width);
    else
      b.branch(
          panel, filters / width, [&] { multiplyColumns(width); },
          [&] { multiplyColumns(rest); });

    Poly numColumns =
        filters % width == 0 ? width : b.min(width, filters - panel * width);
    b.loop(numTiles, [&](const Poly &i) {
      Polys origin = getOrigin(first + i);
      Poly isDirect = 1 - b.toIndex(b.load(flags, i));
      b.branch(0, isDirect, [&] {
        multiplyDirectly(origin, panel,
                         {memory, products.at({0, i}), {productStride}});
      });
      b.loop(b.ceilDiv(numColumns, b.vectorWidth), [&](const Poly &vector) {
        Poly column = vector * b.vectorWidth;
        Polys start = origin;
        start.push_back(panel * width + column);
        finishTile(
            start,
            b.firstLanes(filters % b.vectorWidth == 0 ? b.vectorWidth
                                                      : numColumns - column),
            {memory, products.at({0, i}) + column, {productStride}}, isDirect);
      });
    });
  };
  forEachPoint(b, {blocks, panels}, /*steps=*/1,
               /*grain=*/1, scratchBytes, emitTask);
}

void onnxcc::emitWinograd(KernelBuilder &b, Product product,
                          const Winograd &plan,
                          const WinogradSchedule &schedule) {
  if (schedule.fewest != 0) {
    // Tasks cannot stand in a branch, so the way that is not taken has none.
    Poly results =
        onnxcc::product(product.nest.getParallelExtents().drop_back());
    Poly isFew = b.min(b.max(schedule.fewest - results, 0), 1);
    Product direct = product;
    Poly &outermost = product.nest.extents.front();
    direct.nest.extents.front() = Poly::variable(b.index(outermost * isFew));
    outermost = Poly::variable(b.index(outermost * (1 - isFew)));

    Access &filters = direct.nest.reduction.reads[1].second = product.direct;
    direct.panelStride =
        std::exchange(filters.strides[plan.axes.size()], 0).getConstant();
    ContractionSchedule loops = schedule.product;
    loops.spill = loops.panelsFirst = true;
    emitContraction(b, std::move(direct), loops);
  }
  WinogradEmitter(b, std::move(product), plan, schedule).emit();
}
