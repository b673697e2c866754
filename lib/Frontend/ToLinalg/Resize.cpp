//===- Resize.cpp - Resize ------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Families.h"

#include "onnxcc/Dialect/ONNX/Ops/Resize.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

namespace {
/// For each position along an axis of the result: the positions that it reads
/// and, unless the mode is nearest, their weights.
struct Taps {
  int64_t axis;
  Tensor sources, weights;
  /// Whether the axis turns out to have nothing to blend.
  Scalar isTrivial;

  /// On such an axis, a neighbour's NaN or infinity must not get in.
  Scalar weigh(Scalar weight, Scalar x) const {
    return select(isTrivial & (weight == 0), 0, weight * x);
  }
};

/// How positions in the result map to coordinates in the input, on one axis.
class Sampler {
public:
  Sampler(ResizeOp op, Lowering &l, const ResizePlan &plan, int64_t number);

  /// Whether each position of the result lies outside the input.
  Access getOutside() const;
  Taps getTaps() const;

private:
  /// Within a body: the coordinate of the position along the first loop.
  Scalar getCoordinate() const;
  Scalar transform(Scalar i) const;
  /// Whether the axis is copied, whatever the modes. As in ONNX Runtime and
  /// PyTorch, that is also so if the scales are too near 1 to change the shape.
  Scalar isCopied() const;
  Scalar getNearest(Scalar coordinate) const;
  Scalar getWeight(Scalar distance) const;
  Scalar toSource(Scalar position) const;

  mutable ResizeOp op;
  Lowering &l;
  int64_t axis;
  Dim count;
  /// The input's extent, and the result's before it is rounded.
  Scalar size, scaled;
  Scalar scale, roiStart, roiEnd;
};
} // namespace

Sampler::Sampler(ResizeOp op, Lowering &l, const ResizePlan &plan,
                 int64_t number)
    : op(op), l(l), axis(plan.axes[number].axis) {
  Facts x = l.getFacts(op.getX());
  Type type = x.elementType.isF64() ? x.elementType : l.b.getF32Type();
  count = l.getResultShape()[axis];
  size = l.index(x.shape[axis]).to(type);
  if (plan.usesSizes) {
    scale = l.index(plan.axes[number].numerator).to(type) /
            l.index(plan.axes[number].denominator);
    bool stretches = op.getKeepAspectRatioPolicy() == "stretch";
    scaled = stretches ? l.index(count).to(type) : size * scale;
  } else {
    scale = l.getScalar(op.getScales(), number);
    Scalar extent = scale * size;
    l.check((scale > 0) & (extent <= maxExtent),
            "the scale of axis " + Twine(axis) +
                " is not positive, or is too large");
    l.define(count, extent);
    scale = scale.to(type);
    scaled = size * scale;
  }
  auto getRoi = [&](int64_t side) {
    int64_t position = number + side * static_cast<int64_t>(plan.axes.size());
    return size.like(plan.usesRoi ? l.getScalar(op.getRoi(), position) : side);
  };
  roiStart = getRoi(0);
  roiEnd = getRoi(1);
}

Scalar Sampler::isCopied() const {
  Scalar keepsShape = l.constant(1, l.b.getI1Type());
  for (auto [i, before, after] :
       llvm::enumerate(l.getFacts(op.getX()).shape, l.getResultShape()))
    // Antialiasing takes each axis on its own.
    if (!op.getAntialias() || static_cast<int64_t>(i) == axis)
      keepsShape = keepsShape & (l.index(before) == l.index(after));
  return keepsShape | (scale == 1);
}

Scalar Sampler::getCoordinate() const {
  Scalar i = size.like(l.position(0));
  return op.getCoordinateTransformationMode() == "tf_crop_and_resize"
             ? transform(i)
             : select(isCopied(), i, transform(i));
}

Scalar Sampler::transform(Scalar i) const {
  StringRef mode = op.getCoordinateTransformationMode();
  Scalar isSingle = l.index(count) <= 1;
  Scalar last = size.like(l.index(count - 1));
  if (mode == "asymmetric")
    return i / scale;
  if (mode == "align_corners")
    return select(isSingle, 0, i * (size - 1) / last);
  if (mode == "tf_crop_and_resize")
    return select(isSingle, 0.5 * (roiStart + roiEnd) * (size - 1),
                  roiStart * (size - 1) +
                      i * (roiEnd - roiStart) * (size - 1) / last);
  Scalar center = (i + 0.5) / scale;
  if (mode == "tf_half_pixel_for_nn")
    return center;
  if (mode == "half_pixel_symmetric") {
    // The middle of an axis is often a tie, so the sum is rounded only once.
    Scalar offset = size / 2 * (1 - size.like(l.index(count)) / scaled);
    return size.like((i.to(l.b.getF64Type()) + 0.5) / scale + offset - 0.5);
  }
  return mode == "half_pixel" ? center - 0.5
                              : select(isSingle, 0, center - 0.5);
}

Access Sampler::getOutside() const {
  Tensor outside = l.map(count, {}, [&](Scalars) {
    Scalar coordinate = getCoordinate();
    return (coordinate < 0) | (coordinate > size - 1);
  });
  return {outside, {l.loop(axis)}};
}

Scalar Sampler::getNearest(Scalar coordinate) const {
  StringRef mode = op.getNearestMode();
  Scalar below = floor(coordinate), above = ceil(coordinate);
  if (mode == "floor" || mode == "ceil")
    return mode == "floor" ? below : above;
  if (mode == "by_scale")
    return select(scale < 1, above, below);
  // Rounding may have moved a tie. The allowance is ONNX Runtime's.
  constexpr double slack = 1e-6;
  Scalar pastTie = coordinate - below - 0.5;
  return select(mode == "round_prefer_ceil" ? pastTie < -slack
                                            : pastTie <= slack,
                below, above);
}

Scalar Sampler::getWeight(Scalar distance) const {
  Scalar d = abs(distance);
  if (op.getMode() == "linear")
    return max(1 - d, 0);
  double a = op.getCubicCoeffA();
  return select(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1,
                select(d < 2, (((d - 5) * d + 8) * d - 4) * a, 0));
}

Scalar Sampler::toSource(Scalar position) const {
  Dim last = l.getFacts(op.getX()).shape[axis] - 1;
  return clamp(position.to(l.b.getI64Type()), 0, l.index(last));
}

Taps Sampler::getTaps() const {
  if (op.getMode() == "nearest")
    return {
        axis,
        l.map({count, 1}, {},
              [&](Scalars) { return toSource(getNearest(getCoordinate())); }),
        {},
        {}};

  // Antialiasing stretches the filter when the axis shrinks.
  Scalar density =
      op.getAntialias() ? select(isCopied(), 1, min(scale, 1)) : scale.like(1);
  Scalar reach = scale.like(op.getMode() == "linear" ? 1 : 2);
  if (op.getAntialias())
    reach = select(l.index(count) > 0, ceil(reach / density), reach);
  Shape shape = {count, 2 * l.createExtent(reach.toIndex())};
  auto getTap = [&](Scalar coordinate) {
    return floor(coordinate) - reach + 1 + l.position(1);
  };
  Tensor sources = l.map(
      shape, {}, [&](Scalars) { return toSource(getTap(getCoordinate())); });
  Tensor weights = l.map(shape, {}, [&](Scalars) {
    Scalar coordinate = getCoordinate(), tap = getTap(coordinate);
    Scalar weight = getWeight((tap - coordinate) * density);
    return op.getExcludeOutside() ? select((tap >= 0) & (tap < size), weight, 0)
                                  : weight;
  });
  if (op.getAntialias() || op.getExcludeOutside()) {
    Tensor totals = l.reduce(count, shape[1], {weights}, Combiner::Sum);
    weights = l.map(shape, {weights, totals}, [](Scalars x) {
      return select(x[1] == 0, x[0], x[0] / x[1]);
    });
  }
  return {axis, sources, weights, isCopied() | (size == 1)};
}

/// The weighted sum over the taps of `axes`, whose entries are in `tables`.
static Scalar blend(Lowering &l, const Tensor &x, SmallVector<Scalar> at,
                    ArrayRef<Taps> axes, Scalars tables) {
  if (axes.empty())
    return l.extract(x, at);
  const Taps &taps = axes.front();
  int64_t count = taps.sources.shape[1].getConstant();
  Scalars rest = tables.drop_front(taps.weights ? 2 * count : count);
  Scalar sum;
  for (int64_t tap = 0; tap < count; ++tap) {
    at[taps.axis] = tables[tap];
    Scalar term = blend(l, x, at, axes.drop_front(), rest);
    if (taps.weights)
      term = taps.weigh(tables[count + tap], term);
    sum = tap == 0 ? term : sum + term;
  }
  return sum;
}

/// Resizes several axes in one map, with the few taps of each written out.
static Tensor resizeTogether(Lowering &l, const Tensor &x,
                             ArrayRef<Taps> axes) {
  if (axes.empty())
    return x;
  Shape shape = x.shape;
  SmallVector<Access> tables;
  for (const Taps &taps : axes) {
    shape[taps.axis] = taps.sources.shape[0];
    for (const Tensor &table : {taps.sources, taps.weights})
      for (int64_t tap = 0; table && tap < table.shape[1].getConstant(); ++tap)
        tables.push_back(
            {table, {l.loop(taps.axis), l.b.getAffineConstantExpr(tap)}});
  }
  return l.map(shape, tables, [&](Scalars entries) {
    return blend(l, x, l.positions(0, x.rank()), axes, entries);
  });
}

/// Resizes one axis with a loop over its taps.
static Tensor resizeAlone(Lowering &l, const Tensor &x, const Taps &taps) {
  Shape shape = x.shape;
  shape[taps.axis] = taps.sources.shape[0];
  Indices entry = {l.loop(taps.axis), l.loop(x.rank())};
  return l.reduce(shape, taps.sources.shape[1],
                  {{taps.sources, entry}, {taps.weights, entry}}, Combiner::Sum,
                  [&](Scalars tap) {
                    SmallVector<Scalar> at = l.positions(0, x.rank());
                    at[taps.axis] = tap[0];
                    return taps.weigh(tap[1], l.extract(x, at));
                  });
}

static void lowerResize(ResizeOp op, Lowering &l) {
  constexpr int64_t maxReads = 4;
  const auto &plan = l.getPlan<ResizePlan>();
  SmallVector<Sampler> samplers;
  for (auto [i, entry] : llvm::enumerate(plan.axes))
    if (!entry.isUnscaled || plan.usesRoi)
      samplers.emplace_back(op, l, plan, i);

  Tensor x = l.get(op.getX());
  SmallVector<Taps> pending;
  SmallVector<Access> outside;
  Dim reads = 1;
  for (const Sampler &sampler : samplers) {
    Taps taps = sampler.getTaps();
    if (plan.usesRoi)
      outside.push_back(sampler.getOutside());
    Dim count = taps.sources.shape[1];
    if (!count.isConstant() || count.getConstant() > maxReads) {
      x = resizeAlone(l, x, taps);
      continue;
    }
    if ((reads * count > maxReads).isTrue()) {
      x = resizeTogether(l, x, std::exchange(pending, {}));
      reads = 1;
    }
    pending.push_back(taps);
    reads = reads * count;
  }
  // Rows that are read several times are blended once. The rest needs no
  // gather.
  if (pending.size() == 2 && pending[0].weights &&
      !(pending[0].sources.shape[0] <= x.shape[pending[0].axis]).isTrue())
    x = resizeTogether(l, x, pending.pop_back_val());
  x = resizeTogether(l, x, pending);

  if (!outside.empty())
    x = l.map(x.shape, join(SmallVector<Access>{x}, outside), [&](Scalars y) {
      Scalar result = y[0];
      for (const Scalar &isOutside : y.drop_front())
        result = select(isOutside, op.getExtrapolationValue(), result);
      return result;
    });
  // Plain linear interpolation of integers truncates.
  Type type = l.getResultType();
  if (x.type != type && isa<IntegerType>(type) &&
      (op.getAntialias() || op.getMode() == "cubic"))
    x = l.map(x.shape, {x}, [&](Scalars y) { return saturate(y[0], type); });
  l.setResult(x);
}

void onnxcc::to_linalg::populateResizeLowerings(Lowerings &table) {
  table.add(lowerResize);
}
