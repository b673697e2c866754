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
// The transforms mix all inputs of a tile, so each result gets the rounding
// errors of them all. A tile is safe if no window holds far less of its energy,
// the sum of squares, than the others. Any other tile is multiplied directly.
//
//===----------------------------------------------------------------------===//

#include "../Body.h"
#include "../Sums.h"
#include "../Tasks.h"
#include "Schedule.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cmath>

using namespace mlir;
using namespace onnxcc;

/// `sum + factor * x`. A null sum is zero.
static Value addMultiple(KernelBuilder &b, Value sum, double factor, Value x) {
  if (factor == 1)
    return sum ? arith::AddFOp::create(b, sum, x) : x;
  if (factor == -1 && sum)
    return arith::SubFOp::create(b, sum, x);
  Value scale = b.splat(arith::ConstantOp::create(b, b.getF32FloatAttr(factor)),
                        {b.vectorWidth, {}});
  if (!sum)
    return arith::MulFOp::create(b, scale, x);
  return vector::FMAOp::create(b, scale, x, sum);
}

static Value addLanes(KernelBuilder &b, Value x) {
  return vector::ReductionOp::create(b, vector::CombiningKind::ADD, x,
                                     arith::FastMathFlags::reassoc);
}

/// The row for a point holds the coefficients of the polynomial whose roots are
/// the other finite points. A pair's two rows differ only in signs.
static Values transformInputs(KernelBuilder &b, const WinogradAxis &axis,
                              ArrayRef<Value> inputs) {
  auto weigh = [&](size_t first, double skipped) {
    // Of the product of x^2 - p^2, from the highest even power down.
    SmallVector<double> coefficients = {1};
    for (double p : axis.getPairs()) {
      if (p == skipped)
        continue;
      coefficients.push_back(0);
      for (size_t i = coefficients.size() - 1; i > 0; --i)
        coefficients[i] -= p * p * coefficients[i - 1];
    }
    Value sum;
    size_t position = first + 2 * coefficients.size();
    for (double coefficient : coefficients)
      sum = addMultiple(b, sum, coefficient, inputs[position -= 2]);
    return sum;
  };
  Values points = {weigh(0, 0)};
  for (double p : axis.getPairs()) {
    Value even = weigh(2, p), odd = weigh(1, p);
    points.push_back(addMultiple(b, even, p, odd));
    points.push_back(addMultiple(b, even, -p, odd));
  }
  points.push_back(weigh(1, 0));
  return points;
}

/// Result `i` sums each point's product times the point to the power `i`.
static Values transformProducts(KernelBuilder &b, const WinogradAxis &axis,
                                ArrayRef<Value> products) {
  Values results(axis.results);
  results.front() = products.front();
  results.back() = products.back();
  for (auto [pair, p] : llvm::enumerate(axis.getPairs())) {
    Value plus = products[1 + 2 * pair], minus = products[2 + 2 * pair];
    Value parts[] = {addMultiple(b, plus, 1, minus),
                     addMultiple(b, plus, -1, minus)};
    for (auto [i, result] : llvm::enumerate(results))
      result = addMultiple(b, result, std::pow(p, i), parts[i % 2]);
  }
  return results;
}

using Transform = Values (*)(KernelBuilder &, const WinogradAxis &,
                             ArrayRef<Value>);

/// Transforms the middle axis of a row-major array whose last has `inner`
/// elements. `get` is asked for each element just before it is needed.
static Values transformAlong(KernelBuilder &b, Transform transform,
                             const WinogradAxis &axis, int64_t outer,
                             int64_t inner, function_ref<Value(int64_t)> get) {
  Values all;
  for (int64_t i = 0; i < outer; ++i) {
    for (int64_t k = 0; k < inner; ++k) {
      Values line;
      for (int64_t j = 0; j < axis.getPoints(); ++j)
        line.push_back(get((i * axis.getPoints() + j) * inner + k));
      if (axis.taps > 1)
        line = transform(b, axis, line);
      all.resize(outer * line.size() * inner);
      for (auto [j, value] : llvm::enumerate(line))
        all[(i * line.size() + j) * inner + k] = value;
    }
  }
  return all;
}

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
  Value prepareTile(const Polys &origin, const Access &points);
  Value isSafe(const Polys &origin, ArrayRef<Value> energies);
  Value hasOnlyZeros(const Polys &origin);
  void multiplyDirectly(const Polys &origin, const Poly &panel,
                        const Access &results);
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
  int64_t channels, filters;
  Polys tileCounts;
};
} // namespace

WinogradEmitter::WinogradEmitter(KernelBuilder &b, Product product,
                                 const Winograd &plan,
                                 const WinogradSchedule &schedule)
    : b(b), product(std::move(product)), nest(this->product.nest), plan(plan),
      schedule(schedule),
      channels(nest.extents[plan.channelLoop].getConstantTerm()),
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

Value WinogradEmitter::hasOnlyZeros(const Polys &origin) {
  const Access &source = nest.reduction.reads[0].second;
  const Poly &step = source.strides[plan.channelLoop];
  Lanes whole{b.vectorWidth, {}};
  Value zero = b.splat(b.constantLike(nest.init, 0), whole);
  Values sum = {zero};
  b.loops({countResults(outer, outerLoop, origin) + (outer.taps - 1),
           countResults(inner, innerLoop, origin) + (inner.taps - 1)},
          sum, [&](Polys input) {
            Poly start = source.at(origin) +
                         input[0] * source.strides[outerLoop] * outer.dilation +
                         input[1] * source.strides[innerLoop] * inner.dilation;
            b.vectorLoop(channels, 1, sum, [&](ArrayRef<Chunk> chunks) {
              Value x = b.load(source.buffer, start + chunks[0].start * step,
                               step, chunks[0].lanes);
              sum[0] =
                  b.add(sum[0], math::AbsFOp::create(b, b.splat(x, whole)));
            });
          });
  Value total = addLanes(b, sum[0]);
  return arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, total,
                               b.constantLike(total, 0));
}

/// `energies` has a vector of sums of squares for each of the tile's inputs.
Value WinogradEmitter::isSafe(const Polys &origin, ArrayRef<Value> energies) {
  // A result's error may be 4 times what it is among inputs of its own size.
  constexpr double mostUneven = 4 * 4;
  // Past these, squares underflow, or products might overflow.
  constexpr double leastEnergy = 1e-30, mostEnergy = 1e36;
  using arith::CmpFPredicate;
  auto addUp = [&](ArrayRef<Value> terms, int64_t count) {
    Value sum = terms.front();
    for (int64_t i = 1; i < count; ++i)
      sum = b.add(sum, terms[i]);
    return sum;
  };
  auto compare = [&](CmpFPredicate predicate, Value x, double y) -> Value {
    return arith::CmpFOp::create(b, predicate, x, b.constantLike(x, y));
  };
  Value total = addLanes(b, addUp(energies, plan.getPoints()));
  Value least = arith::MulFOp::create(
      b, total,
      b.constantLike(total, static_cast<double>(outer.taps * inner.taps) /
                                plan.getPoints() / mostUneven));
  Value safe =
      arith::AndIOp::create(b, compare(CmpFPredicate::OGE, total, leastEnergy),
                            compare(CmpFPredicate::OLE, total, mostEnergy));

  Poly numRows = countResults(outer, outerLoop, origin);
  Poly numColumns = countResults(inner, innerLoop, origin);
  for (int64_t j = 0; j < inner.results; ++j) {
    Values rows;
    for (int64_t i = 0; i < outer.getPoints(); ++i)
      rows.push_back(
          addUp(energies.drop_front(i * inner.getPoints() + j), inner.taps));
    for (int64_t i = 0; i < outer.results; ++i) {
      Value window =
          addLanes(b, addUp(ArrayRef(rows).drop_front(i), outer.taps));
      Value holds = arith::CmpFOp::create(b, CmpFPredicate::OGE, window, least);
      Value overhangs = b.createOrFold<arith::CmpIOp>(
          arith::CmpIPredicate::sle,
          b.index(b.min(numRows - i, numColumns - j)), b.index(0));
      safe = arith::AndIOp::create(
          b, safe, b.createOrFold<arith::OrIOp>(holds, overhangs));
    }
  }

  auto branch = scf::IfOp::create(b, safe.getType(),
                                  compare(CmpFPredicate::OEQ, total, 0),
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  b.buildIn(branch.thenBlock(),
            [&] { scf::YieldOp::create(b, hasOnlyZeros(origin)); });
  b.buildIn(branch.elseBlock(), [&] { scf::YieldOp::create(b, safe); });
  return branch.getResult(0);
}

/// Transforms a tile's inputs, and gives whether that is safe.
Value WinogradEmitter::prepareTile(const Polys &origin, const Access &points) {
  const Access &source = nest.reduction.reads[0].second;
  // A tile that overhangs repeats the last input, for results that are dropped.
  auto getOffsets = [&](const WinogradAxis &axis, unsigned loop) {
    Poly last = countResults(axis, loop, origin) + (axis.taps - 2);
    Polys offsets;
    for (int64_t i = 0; i < axis.getPoints(); ++i)
      offsets.push_back((i < axis.taps ? i : b.min(i, last)) *
                        source.strides[loop] * axis.dilation);
    return offsets;
  };
  Polys down = getOffsets(outer, outerLoop);
  Polys across = getOffsets(inner, innerLoop);
  const Poly &step = source.strides[plan.channelLoop];
  int64_t height = outer.getPoints(), width = inner.getPoints();

  Values energies(height * width,
                  b.splat(b.constantLike(nest.init, 0), {b.vectorWidth, {}}));
  b.vectorLoop(channels, 1, energies, [&](ArrayRef<Chunk> chunks) {
    const Chunk &chunk = chunks.front();
    Values half =
        transformAlong(b, transformInputs, inner, height, 1, [&](int64_t i) {
          Value x = b.splat(b.load(source.buffer,
                                   source.at(origin) + down[i / width] +
                                       across[i % width] + chunk.start * step,
                                   step, chunk.lanes),
                            chunk.lanes);
          energies[i] = b.multiplyAdd(x, x, energies[i]);
          return x;
        });
    for (int64_t j = 0; j < width; ++j) {
      Values column =
          transformAlong(b, transformInputs, outer, 1, 1,
                         [&](int64_t i) { return half[i * width + j]; });
      for (auto [i, value] : llvm::enumerate(column))
        b.store(value, points.buffer, points.at({i * width + j, chunk.start}),
                1, {b.vectorWidth, {}});
    }
  });
  return isSafe(origin, energies);
}

/// Leaves a tile's results where the products for its first points would be.
void WinogradEmitter::multiplyDirectly(const Polys &origin, const Poly &panel,
                                       const Access &results) {
  const Access &source = nest.reduction.reads[0].second;
  Lanes whole{b.vectorWidth, {}};
  int64_t numVectors = schedule.product.columns / b.vectorWidth;
  Poly lastColumn = countResults(inner, innerLoop, origin) - 1;
  Polys columns;
  for (int64_t j = 0; j < inner.results; ++j)
    columns.push_back(b.min(j, lastColumn) * source.strides[innerLoop] *
                      inner.dilation);

  b.loop(countResults(outer, outerLoop, origin), [&](const Poly &i) {
    Values sums(inner.results * numVectors,
                b.splat(b.constantLike(nest.init, 0), whole));
    auto addBox = [&](ArrayRef<Poly> starts, ArrayRef<Poly> sizes) {
      b.loops(sizes, sums, [&](const Polys &offsets) {
        Polys point = origin;
        point[outerLoop] += i * outer.dilation;
        point.push_back(panel);
        for (auto [start, offset] : llvm::zip_equal(starts, offsets))
          point.push_back(start + offset);
        Value *sum = sums.begin();
        for (const Poly &column : columns) {
          Value x =
              b.splat(b.load(source.buffer, source.at(point) + column), whole);
          for (int64_t k = 0; k < numVectors; ++k, ++sum)
            *sum = b.multiplyAdd(
                x,
                b.load(product.direct.buffer,
                       product.direct.at(point) + k * b.vectorWidth, 1, whole),
                *sum);
        }
      });
    };
    sumInBlocks(b, nest.getReductionExtents(), 1, sums, addBox);
    for (int64_t k = 0; k < inner.results * numVectors; ++k)
      b.store(sums[k], results.buffer,
              results.at({i * inner.getPoints() + k / numVectors}) +
                  k % numVectors * b.vectorWidth,
              1, whole);
  });
}

void WinogradEmitter::multiply(const Access &inputs, const Poly &numTiles,
                               const Poly &panel, int64_t columns,
                               const Access &products) {
  // The loops are the points, the tiles, the panel's columns and the channels.
  Product part = product;
  const Access &weights = nest.reduction.reads[1].second;
  int64_t pointStride = channels * schedule.product.columns;
  part.nest.extents = {plan.getPoints(), numTiles, columns, channels};
  part.nest.numParallel = 3;
  part.nest.init = arith::ConstantOp::create(b, b.getF32FloatAttr(0));
  part.nest.reduction.reads[0].second = {
      inputs.buffer,
      inputs.offset,
      {inputs.strides[0], inputs.strides[1], 0, 1}};
  part.nest.reduction.reads[1].second = {
      weights.buffer,
      weights.offset + panel * *product.panelStride,
      {pointStride, 0, 0, schedule.product.columns}};
  part.nest.epilogue = {};
  part.nest.output = {products.buffer,
                      products.offset,
                      {products.strides[0], products.strides[1], 1, 0}};
  emitContraction(b, std::move(part), schedule.product);
}

void WinogradEmitter::finishTile(const Polys &origin, const Lanes &lanes,
                                 const Access &products, const Poly &isDirect) {
  Lanes whole{b.vectorWidth, {}};
  int64_t width = inner.getPoints();
  auto load = [&](const Poly &i, int64_t j) {
    return b.load(products.buffer, products.at({i * width + j}), 1, whole);
  };
  // The first transform goes back to memory, so that the second can be a loop.
  auto transformColumns = [&] {
    for (int64_t j = 0; j < width; ++j) {
      Values column = transformAlong(b, transformProducts, outer, 1, 1,
                                     [&](int64_t i) { return load(i, j); });
      for (auto [i, value] : llvm::enumerate(column))
        b.store(value, products.buffer, products.at({i * width + j}), 1, whole);
    }
  };
  if (outer.taps > 1)
    b.branch(isDirect, 1, transformColumns);

  Poly numColumns = countResults(inner, innerLoop, origin);
  b.loop(countResults(outer, outerLoop, origin), [&](const Poly &i) {
    Values row = b.ifLess(
        isDirect, 1,
        [&] {
          return transformAlong(b, transformProducts, inner, 1, 1,
                                [&](int64_t j) { return load(i, j); });
        },
        [&] {
          return llvm::map_to_vector(llvm::seq(inner.results),
                                     [&](int64_t j) { return load(i, j); });
        });
    Site site{origin, nest.numParallel - 1, lanes};
    site.point[outerLoop] += i * outer.dilation;
    for (int64_t j = 0; j < inner.results; ++j) {
      auto finish = [&] {
        Value sum = row[j];
        if (!matchPattern(nest.init, m_AnyZeroFloat()))
          sum = addMultiple(b, sum, 1, b.splat(nest.init, whole));
        emitEpilogue(b, nest, site, sum);
      };
      b.branch(j, j == 0 ? 1 : numColumns, finish);
      site.point[innerLoop] += inner.dilation;
    }
  });
}

void WinogradEmitter::emit() {
  int64_t width = schedule.product.columns, numPoints = plan.getPoints();
  auto paddedChannels =
      static_cast<int64_t>(llvm::alignTo(channels, b.vectorWidth));

  Poly tiles = onnxcc::product(tileCounts);
  int64_t tileRows = schedule.product.rows;
  auto blockTiles =
      static_cast<int64_t>(llvm::alignTo(schedule.tiles, tileRows));
  int64_t panels = llvm::divideCeilSigned(filters, width);
  // With fewer tiles, a task would only wait for its filters.
  constexpr int64_t fewestTiles = 2;
  Poly blocks =
      chooseParts(b, panels, b.ceilDiv(tiles, fewestTiles),
                  b.ceilDiv(tiles, blockTiles), b.floorDiv(tiles, fewestTiles));
  // Where there are enough, a block is whole tiles of the product.
  Poly unit = 1 + b.min(b.floorDiv(tiles, b.max(blocks, 1) * 2 * tileRows), 1) *
                      (tileRows - 1);
  unit = unit.getConstant() ? unit : Poly::variable(b.index(unit));
  Poly units = b.ceilDiv(tiles, unit);
  // An odd number of cache lines from point to point spreads them over the
  // sets.
  auto getStride = [&](int64_t row) {
    return (llvm::divideCeilSigned(blockTiles * row, cacheLineLanes) | 1) *
           cacheLineLanes;
  };
  int64_t inputStride = getStride(paddedChannels);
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
    Access inputs{memory, inputStart, {inputStride, paddedChannels}};
    Access products{memory, productStart, {productStride, width}};
    Poly first = b.floorDiv(block * units, blocks) * unit;
    Poly numTiles =
        b.min(b.floorDiv((block + 1) * units, blocks) * unit, tiles) - first;
    auto prepare = [&] {
      b.loop(numTiles, [&](const Poly &i) {
        b.store(prepareTile(getOrigin(first + i),
                            {memory, inputs.at({0, i}), {inputStride, 1}}),
                flags, i);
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
      Poly isDirect = 1 - Poly::variable(arith::IndexCastUIOp::create(
                              b, b.getIndexType(), b.load(flags, i)));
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
