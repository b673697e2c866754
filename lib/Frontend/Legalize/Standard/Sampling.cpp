//===- Sampling.cpp - Operators that read an image between its pixels -----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"
#include "../Window.h"

using namespace mlir;

namespace onnxcc::legalize {

namespace {
/// Pixels along one axis that go into the samples, one for each.
struct Tap {
  /// A whole number, but as a float and perhaps outside the image.
  Expr position;
  Expr weight;
};
using Taps = SmallVector<Tap, 4>;
} // namespace

static Taps getLinearTaps(Expr x) {
  Expr low = x.apply("Floor");
  return {{low, 1 - (x - low)}, {low + 1, x - low}};
}

static Taps getCubicTaps(Expr x) {
  constexpr double a = -0.75;
  auto near = [](Expr d) { return ((a + 2) * d - (a + 3)) * d * d + 1; };
  auto far = [](Expr d) { return ((a * d - 5 * a) * d + 8 * a) * d - 4 * a; };
  Expr low = x.apply("Floor"), t = x - low;
  return {{low - 1, far(t + 1)},
          {low, near(t)},
          {low + 1, near(1 - t)},
          {low + 2, far(2 - t)}};
}

/// Combines the weighted pixels of every choice of one tap for each axis, by
/// the operator `combiner`. `read` takes a pixel's row-major position within an
/// image of `sizes`. A pixel outside it is 0.
static Expr interpolate(Node &node, ArrayRef<Taps> axes, Expr sizes,
                        function_ref<Expr(Expr)> read,
                        StringRef combiner = "Add") {
  struct Corner {
    Expr offset, weight, isInside;
  };
  SmallVector<Corner> corners = {{node.integer(0), axes[0][0].weight.like(1),
                                  node.scalar(1, node.getTypes().getI1Type())}};
  for (auto [axis, taps] : llvm::enumerate(axes)) {
    Expr size = sizes.gather(0, axis);
    SmallVector<Corner> next;
    for (const Tap &tap : taps) {
      Expr isInside =
          (tap.position >= 0) & (tap.position < size.castLike(tap.position));
      Expr index = where(isInside, tap.position, 0).toInt64();
      for (const Corner &corner : corners)
        next.push_back({corner.offset * size + index,
                        corner.weight * tap.weight,
                        corner.isInside & isInside});
    }
    corners = next;
  }
  Expr result;
  for (const Corner &corner : corners) {
    Expr part = where(corner.isInside, read(corner.offset), 0) * corner.weight;
    result = result ? combine(combiner, result, part) : part;
  }
  return result;
}

/// Reads the last axis of `x` at `offsets`, which broadcast along the others.
static Expr readRows(Expr x, Expr offsets) {
  return x.apply("GatherElements",
                 {offsets.expand({x.sizes(0, -1), offsets.size(-1)})},
                 {{"axis", -1}});
}

/// Swaps the last two axes. The reshapes make that so in memory too.
static Expr toPixels(Expr planes) {
  Expr pixels = planes.moveAxis(planes.rank() - 2, planes.rank() - 1);
  return pixels.flatten().reshape({pixels.sizes()});
}

/// Reads `pixels`, whose last two axes are the places and their channels, at
/// `offsets`, whose last axis has one element.
static Expr readPixels(Expr pixels, Expr offsets) {
  return pixels.apply("GatherND", {offsets},
                      {{"batch_dims", pixels.rank() - 2}});
}

/// The number of corners grows exponentially with the number of axes.
static constexpr int64_t maxSampledAxes = 5;

//===----------------------------------------------------------------------===//
// GridSample
//===----------------------------------------------------------------------===//

static void upgradeGridSample(Node &node) {
  StringRef mode = node.getString("mode");
  mode.consume_front("bi");
  node.set({"mode", mode});
}

static Taps getGridTaps(Node &node, Expr coordinate, Expr size) {
  bool aligns = node.getInt("align_corners");
  StringRef mode = node.getString("mode");
  StringRef padding = node.getString("padding_mode");
  // A coordinate that names no place is the image's start, as in ONNX Runtime.
  coordinate =
      where(padding == "reflection" ? coordinate.apply("Abs") < HUGE_VAL
                                    : ~coordinate.apply("IsNaN"),
            coordinate, -1);
  Expr x = aligns ? (coordinate + 1) / 2 * (size - 1)
                  : ((coordinate + 1) * size - 1) / 2;
  double edge = aligns ? 0 : -0.5;
  Expr span = aligns ? size - 1 : size;
  // Beyond these bounds the result no longer changes, and within them the
  // weights are finite.
  if (padding != "reflection") {
    int margin = padding == "border" && mode != "cubic" ? 0 : 3;
    x = where(x.apply("IsNaN"), 0, x).clip(-margin, size + (margin - 1));
  }

  Taps taps = mode == "linear"  ? getLinearTaps(x)
              : mode == "cubic" ? getCubicTaps(x)
                                : Taps{{x.apply("Round"), x.like(1)}};
  for (Tap &tap : taps) {
    if (padding == "reflection") {
      Expr phase = (tap.position - edge)
                       .apply("Abs")
                       .apply("Mod", {2 * maximum(span, 1)}, {{"fmod", 1}});
      tap.position = span - (phase - span).apply("Abs") + edge;
    }
    if (padding != "zeros")
      tap.position = tap.position.clip(0, size - 1);
  }
  return taps;
}

static Exprs expandGridSample(Node &node) {
  Expr x = node.input(0), grid = node.input(1).widen();
  int64_t rank = x.rank() - 2;
  if (!node.checkRank(x, "X", 3, maxSampledAxes + 2) ||
      !node.checkRank(grid, "grid", x.rank(), x.rank()) ||
      !node.checkExtent(grid, "grid", 0, x.dim(0)) ||
      !node.checkExtent(grid, "grid", rank + 1, rank) ||
      !node.checkChoice("mode", {"linear", "nearest", "cubic"}) ||
      !node.checkChoice("padding_mode", {"zeros", "border", "reflection"}))
    return {};
  Type own = x.getElementType();
  if (!own.isF32() && !own.isF16() && !own.isBF16())
    grid = grid.toDouble();
  // With enough channels, a pixel's are read as one row.
  constexpr int64_t fewChannels = 8;
  bool isPlanar = (x.dim(1) < fewChannels).isTrue();
  Expr points = grid.withExtent(0, x.size(0))
                    .withExtent(rank + 1, rank)
                    .merge(1, rank + 1)
                    .unsqueeze({isPlanar ? 1 : 2});
  SmallVector<Taps> axes;
  for (int64_t i = 0; i < rank; ++i)
    axes.push_back(getGridTaps(node, points.gather(3, rank - 1 - i),
                               x.size(i + 2).castLike(grid)));
  Expr rows = x.merge(2, rank + 2);
  if (!isPlanar)
    rows = toPixels(rows);
  Expr y = interpolate(node, axes, x.sizes(2), [&](Expr offsets) {
    return (isPlanar ? readRows(rows, offsets) : readPixels(rows, offsets))
        .castLike(grid);
  });
  if (!isPlanar)
    y = y.moveAxis(2, 1);
  return {y.reshape({x.sizes(0, 2), grid.sizes(1, -1)}).cast(own)};
}

//===----------------------------------------------------------------------===//
// DeformConv
//===----------------------------------------------------------------------===//

/// Samples every window into a column, and multiplies by the filters.
static Exprs expandDeformConv(Node &node) {
  Expr x = node.input(0).widen(), w = node.input(1).widen();
  Expr offsets = node.input(2), bias = node.input(3), mask = node.input(4);
  int64_t groups = node.getInt("group"), sets = node.getInt("offset_group");
  if (!node.checkRank(x, "X", 3, maxSampledAxes + 2) ||
      !node.checkRank(w, "W", x.rank(), x.rank()) ||
      !node.checkRank(offsets, "offset", x.rank(), x.rank()) ||
      !node.checkRank(bias, "B", 1, 1) ||
      !node.checkRank(mask, "mask", x.rank(), x.rank()) ||
      !node.checkRange("group", groups, 1) ||
      !node.checkRange("offset_group", sets, 1) ||
      !node.checkExtent(x, "X", 1, w.dim(1) * groups))
    return {};
  int64_t rank = x.rank() - 2;
  WindowAttrs window(node, rank);
  if (!node.getInts("kernel_shape").empty())
    for (auto [i, extent] :
         llvm::enumerate(getWindowList(node, "kernel_shape", rank, 1)))
      node.checkExtent(w, "W", static_cast<int64_t>(i) + 2, extent);
  Exprs kernel, counts;
  for (int64_t i = 0; i < rank; ++i) {
    kernel.push_back(w.size(i + 2));
    counts.push_back(window.getCount(i, x.size(i + 2), kernel.back()));
    offsets = offsets.withExtent(i + 2, counts.back());
  }
  Expr batch = x.size(0), outputSizes = stack(counts, 0);
  offsets =
      offsets.widen().reshape({batch, sets, w.sizes(2), rank, outputSizes});
  // To (batch, set, place, tap, 1).
  auto arrange = [&](Expr perTap) {
    return toPixels(perTap.merge(2 + rank, 2 + 2 * rank).merge(2, 2 + rank))
        .unsqueeze({4});
  };

  SmallVector<Taps> axes;
  for (int64_t i = 0; i < rank; ++i) {
    Expr grid = window.getPositions(i, kernel, counts) - window.before[i];
    axes.push_back(
        getLinearTaps(arrange(offsets.gather(2 + rank, i) + grid.castLike(x))));
  }
  Expr planes = x.merge(2, rank + 2);
  Expr pixels =
      toPixels(planes.reshape({batch, sets, x.size(1) / sets, planes.size(2)}));
  Expr columns = interpolate(node, axes, x.sizes(2),
                             [&](Expr at) { return readPixels(pixels, at); });
  if (mask)
    columns =
        columns *
        arrange(mask.widen().reshape({batch, sets, w.sizes(2), outputSizes}));

  // To (batch, group, place, tap and channel).
  columns = columns.moveAxis(1, 3)
                .reshape({batch, columns.sizes(2, 4), groups, w.size(1)})
                .moveAxis(3, 1)
                .merge(3, 5);
  Expr filters = w.moveAxis(1, rank + 1).merge(1, rank + 2);
  filters = filters.reshape({groups, w.size(0) / groups, filters.size(1)});
  Expr y = matmul(columns, filters.moveAxis(1, 2))
               .moveAxis(3, 2)
               .reshape({batch, w.size(0), outputSizes});
  if (bias)
    y = y + bias.widen().along(1, rank + 2);
  return {y.castLike(node.input(0))};
}

//===----------------------------------------------------------------------===//
// Regions of interest
//===----------------------------------------------------------------------===//

/// Where each channel of one image starts in the flattened `x`, along the first
/// of five axes.
static Expr getChannelStarts(Node &node, Expr x, Expr image) {
  // Gathering checks the image's number.
  Expr first = node.iota(x.size(0)).gather(0, image) * x.size(1);
  return ((first + node.iota(x.size(1))) * x.size(2) * x.size(3)).along(0, 5);
}

static void upgradeRoiAlign(Node &node) {
  node.set({"coordinate_transformation_mode", "output_half_pixel"});
}

/// The samples of one region along axis 0 or 1 of the image. They have an axis
/// for the bins and one for the samples in a bin, among five.
static Taps getRoiTaps(Node &node, Expr box, int64_t axis, Expr &numSamples) {
  bool isHalf =
      node.getString("coordinate_transformation_mode") == "half_pixel";
  int64_t bins = node.getInt(axis == 0 ? "output_height" : "output_width");
  int64_t ratio = node.getInt("sampling_ratio");
  Expr corners = box * node.getFloat("spatial_scale") - (isHalf ? 0.5 : 0);
  Expr start = corners.gather(0, 1 - axis);
  Expr length = corners.gather(0, 3 - axis) - start;
  Expr step = (isHalf ? length : maximum(length, 1)) / bins;
  Expr count = ratio > 0 ? node.integer(ratio)
                         : maximum(step.apply("Ceil").toInt64(), 0);
  numSamples = numSamples * count;
  Expr x = start + node.iota(bins).castLike(box).unsqueeze({1}) * step +
           (node.iota(count).castLike(box) + 0.5) * step / count.castLike(box);
  x = x.unsqueeze(axis == 0 ? Ints{2, 3, 4} : Ints{2});
  Expr size = node.input(0).size(axis + 2).castLike(box);
  Taps taps = getLinearTaps(x.clip(0, size - 1));
  for (Tap &tap : taps)
    tap.weight = where((x < -1) | (x > size), 0, tap.weight);
  return taps;
}

static Exprs expandRoiAlign(Node &node) {
  Expr x = node.input(0), boxes = node.input(1).widen(), images = node.input(2);
  if (!node.checkRank(x, "X", 4, 4) || !node.checkRank(boxes, "rois", 2, 2) ||
      !node.checkRank(images, "batch_indices", 1, 1) ||
      !node.checkExtent(boxes, "rois", 1, 4) ||
      !node.checkExtent(images, "batch_indices", 0, boxes.dim(0)) ||
      !node.checkRange("output_height", node.getInt("output_height"), 1) ||
      !node.checkRange("output_width", node.getInt("output_width"), 1) ||
      !node.checkRange("sampling_ratio", node.getInt("sampling_ratio"), 0) ||
      !node.checkChoice("mode", {"avg", "max"}) ||
      !node.checkChoice("coordinate_transformation_mode",
                        {"half_pixel", "output_half_pixel"}))
    return {};
  bool isMax = node.getString("mode") == "max";
  // A pixel's channels are one row, and the last axis of each sample.
  Expr pixels = x.moveAxis(1, 3).merge(0, 3);
  auto pool = [&](Expr region, ArrayRef<Expr>) {
    Expr box = boxes.gather(0, region), count = node.integer(1);
    Taps axes[] = {getRoiTaps(node, box, 0, count),
                   getRoiTaps(node, box, 1, count)};
    // Gathering checks the image's number.
    Expr start = node.iota(x.size(0)).gather(0, images.gather(0, region)) *
                 x.size(2) * x.size(3);
    Expr samples = interpolate(
        node, axes, x.sizes(2),
        [&](Expr at) {
          return pixels.gather(0, start + at.squeeze({4})).widen();
        },
        isMax ? "Max" : "Add");
    Expr y = samples.reduce(isMax ? "ReduceMax" : "ReduceSum", {1, 3},
                            /*keepDims=*/false);
    return Exprs{where(count > 0, isMax ? y : y / count.castLike(y), 0)
                     .castLike(x)
                     .moveAxis(2, 0)};
  };
  return node.loop(boxes.size(0), {}, 1, pool);
}

static Exprs expandMaxRoiPool(Node &node) {
  Expr x = node.input(0), boxes = node.input(1).widen();
  Ints bins = getWindowList(node, "pooled_shape", 2, 1);
  if (!node.checkRank(x, "X", 4, 4) || !node.checkRank(boxes, "rois", 2, 2) ||
      !node.checkExtent(boxes, "rois", 1, 5))
    return {};
  Expr pixels = x.flatten();
  auto pool = [&](Expr region, ArrayRef<Expr>) {
    Expr box = boxes.gather(0, region);
    Expr corners = box * node.getFloat("spatial_scale");
    corners =
        (corners.apply("Abs") + 0.5).apply("Floor") * corners.apply("Sign");
    Expr offsets = node.integer(0), isFilled;
    for (int64_t axis : {0, 1}) {
      Expr start = corners.gather(0, 2 - axis), size = x.size(axis + 2);
      Expr step =
          maximum(corners.gather(0, 4 - axis) - start + 1, 1) / bins[axis];
      Expr numbers = node.iota(bins[axis]).castLike(box);
      Expr low =
          ((numbers * step).apply("Floor") + start).toInt64().clip(0, size);
      Expr high = (((numbers + 1) * step).apply("Ceil") + start)
                      .toInt64()
                      .clip(0, size);
      // A bin that is narrower than the widest repeats its last pixel.
      Expr widest = (high - low).reduce("ReduceMax", {0}, /*keepDims=*/false);
      Expr at = minimum(low.unsqueeze({1}) + node.iota(maximum(widest, 1)),
                        maximum(high - 1, 0).unsqueeze({1}));
      offsets = offsets * size + (axis == 0 ? at.unsqueeze({2, 3}) : at);
      isFilled =
          axis == 0 ? (high > low).unsqueeze({1}) : isFilled & (high > low);
    }
    Expr starts = getChannelStarts(node, x, box.gather(0, 0).toInt64());
    Expr y = pixels.gather(0, starts + offsets)
                 .reduce("ReduceMax", {2, 4}, /*keepDims=*/false);
    return Exprs{where(isFilled, y, 0)};
  };
  return node.loop(boxes.size(0), {}, 1, pool);
}

/// The standard's function has branches whose results differ in rank.
static Exprs expandAffineGrid(Node &node) {
  Expr theta = node.input(0), size = node.input(1);
  if (!node.checkRank(theta, "theta", 3, 3) ||
      !node.checkRank(size, "size", 1, 1))
    return {};
  Dim count = theta.dim(1).isConstant() ? theta.dim(1) : size.dim(0) - 2;
  if (!count.is(2) && !count.is(3))
    return node.refuse("expected theta of shape [N, 2, 3] or [N, 3, 4]");
  int64_t rank = count.getConstant();
  if (!node.checkExtent(theta, "theta", 2, rank + 1) ||
      !node.checkExtent(size, "size", 0, rank + 2))
    return {};

  Expr columns = theta.toDouble()
                     .withExtent(0, size.gather(0, 0))
                     .withExtent(1, rank)
                     .withExtent(2, rank + 1)
                     .unsqueeze(getRange(1, rank + 1));
  Expr grid = columns.gather(rank + 2, rank);
  for (int64_t axis = 0; axis < rank; ++axis) {
    Expr extent = size.gather(0, axis + 2);
    Expr span = node.getInt("align_corners") ? maximum(extent - 1, 1) : extent;
    Expr base =
        (2 * node.iota(extent) - (extent - 1)).toDouble() / span.toDouble();
    grid = grid + columns.gather(rank + 2, rank - 1 - axis) *
                      base.along(axis + 1, rank + 2);
  }
  return {grid.castLike(theta)};
}

void populateStandardSampling(Operators &operators) {
  operators.expand({"AffineGrid"}, expandAffineGrid);
  operators.upgrade({"GridSample"}, {16, 19}, upgradeGridSample);
  operators.upgrade({"RoiAlign"}, {10, 15}, upgradeRoiAlign);

  operators.expand({"DeformConv"}, expandDeformConv);
  operators.expand({"GridSample"}, expandGridSample);
  operators.expand({"MaxRoiPool"}, expandMaxRoiPool);
  operators.expand({"RoiAlign"}, expandRoiAlign);
}

} // namespace onnxcc::legalize
