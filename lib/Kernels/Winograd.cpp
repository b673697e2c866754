//===- Winograd.cpp - Convolutions in Winograd's form ---------------------===//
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

#include "onnxcc/Analysis/Winograd.h"

#include "Body.h"
#include "Generators.h"
#include "Tasks.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cmath>

using namespace mlir;
using namespace onnxcc;

static constexpr int64_t elementBytes = sizeof(float);
static constexpr int64_t lineElements = 64 / elementBytes;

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
  WinogradEmitter(KernelBuilder &b, Product product, const Winograd &plan);
  void emit();

private:
  /// The parallel loops at a tile's first result.
  Polys getOrigin(const Poly &tile);
  void prepareTile(const Polys &origin, const Access &points);
  void multiply(const Access &inputs, const Poly &numTiles, const Poly &panel,
                int64_t columns, const Access &products);
  void finishTile(const Polys &origin, const Lanes &lanes,
                  const Access &products);

  KernelBuilder &b;
  Product product;
  const Nest &nest;
  const Winograd &plan;
  /// The loops along which the filter slides. If only one, a unit axis is
  /// first.
  unsigned outerLoop = 0, innerLoop = 0;
  WinogradAxis outer, inner;
  int64_t channels, filters;
  Polys tileCounts;
};
} // namespace

WinogradEmitter::WinogradEmitter(KernelBuilder &b, Product product,
                                 const Winograd &plan)
    : b(b), product(std::move(product)), nest(this->product.nest), plan(plan),
      channels(nest.extents[plan.channelLoop].getConstantTerm()),
      filters(nest.getParallelExtents().back().getConstantTerm()) {
  for (auto [loop, axis] : llvm::enumerate(plan.axes)) {
    tileCounts.push_back(b.ceilDiv(nest.extents[loop], axis.results));
    if (axis.taps == 1)
      continue;
    outer = std::exchange(inner, axis);
    outerLoop = std::exchange(innerLoop, loop);
  }
}

Polys WinogradEmitter::getOrigin(const Poly &tile) {
  Polys origin = b.delinearize(tile, tileCounts);
  for (auto [coordinate, axis] : llvm::zip_equal(origin, plan.axes))
    coordinate = coordinate * axis.results;
  return origin;
}

void WinogradEmitter::prepareTile(const Polys &origin, const Access &points) {
  const Access &source = nest.reduction.reads[0].second;
  // A tile that overhangs repeats the last input, for results that are dropped.
  auto getOffsets = [&](const WinogradAxis &axis, unsigned loop) {
    bool fits =
        nest.extents[loop].getConstant().value_or(1) % axis.results == 0;
    Poly last = nest.extents[loop] + (axis.taps - 2) - origin[loop];
    Polys offsets;
    for (int64_t i = 0; i < axis.getPoints(); ++i)
      offsets.push_back((fits || i < axis.taps ? i : b.min(i, last)) *
                        source.strides[loop]);
    return offsets;
  };
  Polys down = getOffsets(outer, outerLoop);
  Polys across = getOffsets(inner, innerLoop);
  const Poly &step = source.strides[plan.channelLoop];
  int64_t height = outer.getPoints(), width = inner.getPoints();

  Values none;
  b.vectorLoop(channels, 1, none, [&](ArrayRef<Chunk> chunks) {
    const Chunk &chunk = chunks.front();
    Values half =
        transformAlong(b, transformInputs, inner, height, 1, [&](int64_t i) {
          return b.load(source.buffer,
                        source.at(origin) + down[i / width] +
                            across[i % width] + chunk.start * step,
                        step, chunk.lanes);
        });
    for (int64_t j = 0; j < width; ++j) {
      Values column =
          transformAlong(b, transformInputs, outer, 1, 1, [&](int64_t i) {
            return b.splat(half[i * width + j], chunk.lanes);
          });
      for (auto [i, value] : llvm::enumerate(column))
        b.store(value, points.buffer, points.at({i * width + j, chunk.start}),
                1, {b.vectorWidth, {}});
    }
  });
}

void WinogradEmitter::multiply(const Access &inputs, const Poly &numTiles,
                               const Poly &panel, int64_t columns,
                               const Access &products) {
  // The loops are the points, the tiles, the panel's columns and the channels.
  Product part = product;
  const Access &weights = nest.reduction.reads[1].second;
  int64_t pointStride = channels * product.width;
  part.nest.extents = {plan.getPoints(), numTiles, columns, channels};
  part.nest.numParallel = 3;
  part.nest.init = arith::ConstantOp::create(b, b.getF32FloatAttr(0));
  part.nest.reduction.reads[0].second = {
      inputs.buffer,
      inputs.offset,
      {inputs.strides[0], inputs.strides[1], 0, 1}};
  part.nest.reduction.reads[1].second = {weights.buffer,
                                         weights.offset +
                                             panel * *product.panelStride,
                                         {pointStride, 0, 0, product.width}};
  part.nest.epilogue = {};
  part.nest.output = {products.buffer,
                      products.offset,
                      {products.strides[0], products.strides[1], 1, 0}};
  emitContraction(b, std::move(part));
}

void WinogradEmitter::finishTile(const Polys &origin, const Lanes &lanes,
                                 const Access &products) {
  Lanes whole{b.vectorWidth, {}};
  int64_t width = inner.getPoints();
  // The first transform goes back to memory, so that the second can be a loop.
  for (int64_t j = 0; j < width && outer.taps > 1; ++j) {
    Values column =
        transformAlong(b, transformProducts, outer, 1, 1, [&](int64_t i) {
          return b.load(products.buffer, products.at({i * width + j}), 1,
                        whole);
        });
    for (auto [i, value] : llvm::enumerate(column))
      b.store(value, products.buffer, products.at({i * width + j}), 1, whole);
  }

  auto countResults = [&](const WinogradAxis &axis, unsigned loop) -> Poly {
    if (nest.extents[loop].getConstant().value_or(1) % axis.results == 0)
      return axis.results;
    return b.min(axis.results, nest.extents[loop] - origin[loop]);
  };
  Poly numColumns = countResults(inner, innerLoop);
  b.loop(countResults(outer, outerLoop), [&](const Poly &i) {
    Values row =
        transformAlong(b, transformProducts, inner, 1, 1, [&](int64_t j) {
          return b.load(products.buffer, products.at({i * width + j}), 1,
                        whole);
        });
    Site site{origin, nest.numParallel - 1, lanes};
    site.point[outerLoop] += i;
    for (int64_t j = 0; j < inner.results; ++j) {
      auto finish = [&] {
        Value sum = row[j];
        if (!matchPattern(nest.init, m_AnyZeroFloat()))
          sum = addMultiple(b, sum, 1, b.splat(nest.init, whole));
        emitEpilogue(b, nest, site, sum);
        return Values();
      };
      b.ifLess(j, j == 0 ? 1 : numColumns, finish, [] { return Values(); });
      site.point[innerLoop] += 1;
    }
  });
}

void WinogradEmitter::emit() {
  int64_t width = product.width, numPoints = plan.getPoints();
  auto paddedChannels =
      static_cast<int64_t>(llvm::alignTo(channels, b.vectorWidth));

  // A block should stay cached, but must repay fetching the filters again.
  constexpr int64_t mostTiles = 56;
  int64_t fewestTiles = product.weightBytes <= b.target.l2Bytes / 4 ? 8 : 28;
  int64_t wanted = std::clamp(b.target.l2Bytes / 3 / elementBytes / numPoints /
                                  (paddedChannels + width),
                              fewestTiles, mostTiles);
  Poly tiles = onnxcc::product(tileCounts);
  std::optional<int64_t> known = tiles.getConstant();
  int64_t blockTiles = wanted / 8 * 8;
  if (known && *known > 0)
    blockTiles = llvm::divideCeilSigned(
        *known, std::max<int64_t>((*known + wanted / 2) / wanted, 1));
  Poly blocks = b.ceilDiv(tiles, blockTiles);

  // An odd number of cache lines from point to point spreads them over the
  // sets.
  auto getStride = [&](int64_t row) {
    return (llvm::divideCeilSigned(blockTiles * row, lineElements) | 1) *
           lineElements;
  };
  int64_t inputStride = getStride(paddedChannels);
  int64_t productStride = getStride(width);
  int64_t productStart = lineElements + numPoints * inputStride;
  int64_t scratchBytes =
      (productStart + numPoints * productStride) * elementBytes;

  auto emitTask = [&](const Polys &point, Value scratch) {
    const Poly &block = point[0], &panel = point[1];
    Buffer memory = b.viewAs(scratch, 0, b.getF32Type());
    Access inputs{memory, lineElements, {inputStride, paddedChannels}};
    Access products{memory, productStart, {productStride, width}};
    Poly first = block * blockTiles;
    Poly numTiles = blocks * blockTiles == tiles
                        ? blockTiles
                        : b.min(blockTiles, tiles - first);
    // A static block is always multiplied whole, and so is always filled.
    Poly numRows = known ? blockTiles : numTiles;

    auto prepare = [&] {
      b.loop(numRows, [&](const Poly &i) {
        Poly tile = numRows == numTiles ? i : b.min(i, numTiles - 1);
        prepareTile(getOrigin(first + tile),
                    {memory, inputs.at({0, i}), {inputStride, 1}});
      });
    };
    if (filters <= width)
      prepare();
    else
      unlessLastTaskDid(b, scratch, block, prepare);

    int64_t rest = llvm::alignTo(filters % width, b.vectorWidth);
    auto multiplyColumns = [&](int64_t columns) {
      multiply(inputs, numRows, panel, columns, products);
      return Values();
    };
    if (rest == 0 || rest == width)
      multiplyColumns(width);
    else
      b.ifLess(
          panel, filters / width, [&] { return multiplyColumns(width); },
          [&] { return multiplyColumns(rest); });

    Poly numColumns =
        filters % width == 0 ? width : b.min(width, filters - panel * width);
    b.loop(numTiles, [&](const Poly &i) {
      Polys origin = getOrigin(first + i);
      b.loop(b.ceilDiv(numColumns, b.vectorWidth), [&](const Poly &vector) {
        Poly column = vector * b.vectorWidth;
        Polys start = origin;
        start.push_back(panel * width + column);
        finishTile(start,
                   b.firstLanes(filters % b.vectorWidth == 0
                                    ? b.vectorWidth
                                    : numColumns - column),
                   {memory, products.at({0, i}) + column, {productStride}});
      });
    });
  };
  forEachPoint(b, {blocks, llvm::divideCeilSigned(filters, width)}, taskCost,
               scratchBytes, emitTask);
}

void onnxcc::emitWinograd(KernelBuilder &b, Product product,
                          const Winograd &plan) {
  WinogradEmitter(b, std::move(product), plan).emit();
}
