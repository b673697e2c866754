//===- Transform.cpp - Convolutions with fewer multiplications ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Codegen/Generators/Winograd/Transform.h"

#include "onnxcc/Codegen/Machine/RegisterTile.h"
#include "onnxcc/Dialect/Kernel/Structure.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <cmath>

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

ArrayRef<double> WinogradAxis::getPairs() const {
  // Six points round least when they are near 1 and nearly reciprocal.
  static constexpr double four[] = {1}, six[] = {0.625, 1.5},
                          eight[] = {1, 2, 0.5};
  return getPoints() == 4   ? ArrayRef<double>(four)
         : getPoints() == 6 ? ArrayRef<double>(six)
                            : ArrayRef<double>(eight);
}

double WinogradAxis::getFilterFactor(int64_t point, int64_t tap) const {
  if (point + 1 == getPoints())
    return tap + 1 == taps;
  SmallVector<double> finite = {0};
  for (double positive : getPairs())
    finite.append({positive, -positive});
  // The filter also takes the denominator of Lagrange's formula.
  double factor = std::pow(finite[point], tap);
  for (double other : finite)
    if (other != finite[point])
      factor /= finite[point] - other;
  return factor;
}

std::optional<Winograd> Winograd::match(GenericOp op) {
  unsigned numRows = op.getNumParallelLoops() - 1, input = getVectorInput(op);
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  SmallVector<int64_t> extents = getLoopExtents(op);
  if (maps[input].getNumResults() != op.getNumReductionLoops() + 1)
    return std::nullopt;

  Winograd plan;
  plan.axes.resize(numRows);
  llvm::SmallDenseSet<unsigned> seen;
  for (AffineExpr expr : maps[1 - input].getResults()) {
    std::optional<LinearForm> form = getLinearForm(expr, op.getNumLoops());
    SmallVector<unsigned> loops;
    for (auto [loop, coefficient] : llvm::enumerate(form->coefficients)) {
      if (coefficient == 0)
        continue;
      if (!seen.insert(loop).second)
        return std::nullopt;
      loops.push_back(loop);
    }
    if (loops.size() == 2 && loops[0] < numRows && loops[1] > numRows &&
        form->coefficients[loops[0]] == form->coefficients[loops[1]])
      plan.axes[loops[0]] = {1, extents[loops[1]], loops[1]};
    else if (loops.size() == 1 && loops[0] > numRows && !plan.channelLoop)
      plan.channelLoop = loops[0];
    else if (!loops.empty() && loops.back() >= numRows)
      return std::nullopt;
  }
  if (!plan.channelLoop || seen.size() + 1 != op.getNumLoops())
    return std::nullopt;
  return plan;
}

SmallVector<int64_t> Winograd::getAxisPoints() const {
  return llvm::map_to_vector(
      axes, [](const WinogradAxis &axis) { return axis.getPoints(); });
}

int64_t Winograd::getPoints() const { return computeProduct(getAxisPoints()); }

int64_t Winograd::estimateTiles(GenericOp op) const {
  constexpr int64_t guessedSide = 24;
  int64_t tiles = 1;
  for (auto [axis, extent] : llvm::zip(axes, getLoopExtents(op)))
    if (!ShapedType::isDynamic(extent) || axis.taps > 1)
      tiles *= llvm::divideCeilSigned(
          ShapedType::isDynamic(extent) ? guessedSide : extent, axis.results);
  return tiles;
}

/// On a core that starts two FMAs a cycle and reads the filters from memory.
static double estimateCycles(const Winograd &plan, GenericOp op,
                             const TargetInfo &target, bool transforms) {
  constexpr double memoryBytesPerCycle = 5, transformCycles = 6;
  SmallVector<int64_t> extents = getLoopExtents(op);
  double channels = extents[plan.channelLoop];
  double filters = extents[plan.axes.size()];
  double lanes = getLanes(target), points = plan.getPoints();
  double values = points * plan.estimateTiles(op);
  double products = values * channels * std::ceil(filters / lanes) / 2;
  double fetches = points * channels * filters * 4 / memoryBytesPerCycle;
  double vectors = std::ceil(channels / lanes) + std::ceil(filters / lanes);
  return std::hypot(products, fetches) +
         (transforms ? values * vectors * transformCycles : 0);
}

std::optional<Winograd> Winograd::choose(GenericOp op,
                                         const TargetInfo &target) {
  std::optional<Winograd> plan = match(op);
  if (!plan || !llvm::all_of(op.getBody()->getArgumentTypes(),
                             llvm::IsaPred<Float32Type>))
    return std::nullopt;
  SmallVector<WinogradAxis *, 2> sliding;
  for (WinogradAxis &axis : plan->axes)
    if (axis.taps > 1)
      sliding.push_back(&axis);
  if (sliding.empty() || sliding.size() > 2)
    return std::nullopt;

  // The transforms round more than plain sums, so they must win clearly.
  constexpr double leastGain = 1.15, leastSaving = 50'000;
  double direct = estimateCycles(*plan, op, target, /*transforms=*/false);
  double fewest = std::min(direct / leastGain, direct - leastSaving);
  std::optional<Winograd> best;
  // Errors multiply across axes, so eight points will do only on one.
  int64_t most = sliding.size() == 1 ? 8 : 6;
  for (int64_t first = 4; first <= most; first += 2) {
    for (int64_t last = 4; last <= most; last += 2) {
      sliding.front()->results = first + 1 - sliding.front()->taps;
      sliding.back()->results = last + 1 - sliding.back()->taps;
      if (sliding.front()->results < 2 || sliding.back()->results < 2)
        continue;
      double cycles = estimateCycles(*plan, op, target, /*transforms=*/true);
      if (cycles < fewest) {
        fewest = cycles;
        best = plan;
      }
    }
  }
  return best;
}
