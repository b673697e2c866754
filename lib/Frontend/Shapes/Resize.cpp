//===- Resize.cpp - The shape of Resize -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/Ops/Resize.h"

#include <cmath>

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

/// `floor(size * scale)`, with the product in single precision as the scale is.
static Dim scaleExtent(Inference &s, Dim size, double scale) {
  if (!(scale > 0 && scale <= maxExtent)) {
    s.error() << "scales holds " << scale << ", expected a positive number";
    return 0;
  }
  // Scales such as 2 and 0.5 give exact products, and so keep sizes symbolic.
  constexpr int64_t denominator = 256;
  double numerator = scale * denominator;
  if (numerator == std::floor(numerator))
    return floorDiv(size * static_cast<int64_t>(numerator), denominator);
  if (!size.isConstant())
    return s.createExtent();
  double scaled =
      static_cast<float>(size.getConstant()) * static_cast<float>(scale);
  return static_cast<int64_t>(std::min<double>(scaled, 2 * maxExtent));
}

static void resizeBySizes(ResizeOp op, Inference &s, ResizePlan &plan,
                          Shape &shape) {
  Dims sizes = s.getIntegers(op.getSizes(), "sizes");
  s.requireValid(sizes);
  for (auto [entry, size] : llvm::zip(plan.axes, sizes)) {
    entry.numerator = size;
    entry.denominator = shape[entry.axis];
    s.require(entry.denominator > 0 || size == 0,
              "axis " + Twine(entry.axis) + " is empty, but sizes asks for {0}",
              {size});
  }
  StringRef policy = op.getKeepAspectRatioPolicy();
  if (policy == "stretch" || plan.axes.empty()) {
    for (ResizeAxis &entry : plan.axes) {
      shape[entry.axis] = entry.numerator;
      entry.isUnscaled = (entry.numerator == entry.denominator).isTrue();
    }
    return;
  }
  // All axes take the smallest ratio, or the largest.
  Dim numerator = plan.axes[0].numerator;
  Dim denominator = plan.axes[0].denominator;
  for (const ResizeAxis &entry : plan.axes) {
    Dim ours = numerator * entry.denominator;
    Dim theirs = entry.numerator * denominator;
    Condition wins = policy == "not_larger" ? theirs < ours : theirs > ours;
    numerator = select(wins, entry.numerator, numerator);
    denominator = select(wins, entry.denominator, denominator);
  }
  for (ResizeAxis &entry : plan.axes) {
    Dim &size = shape[entry.axis];
    size = floorDiv(2 * size * numerator + denominator, 2 * denominator);
    entry.numerator = numerator;
    entry.denominator = denominator;
  }
}

static LogicalResult checkModes(ResizeOp op, Inference &s) {
  (void)s.checkChoice(op.getMode(), "mode", {"nearest", "linear", "cubic"});
  (void)s.checkChoice(op.getCoordinateTransformationMode(),
                      "coordinate_transformation_mode",
                      {"half_pixel", "half_pixel_symmetric",
                       "pytorch_half_pixel", "align_corners", "asymmetric",
                       "tf_half_pixel_for_nn", "tf_crop_and_resize"});
  // `by_scale` is how opset 10 rounds: down when enlarging, up when shrinking.
  (void)s.checkChoice(
      op.getNearestMode(), "nearest_mode",
      {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "by_scale"});
  (void)s.checkChoice(op.getKeepAspectRatioPolicy(), "keep_aspect_ratio_policy",
                      {"stretch", "not_larger", "not_smaller"});
  return failure(s.hasFailed());
}

static LogicalResult inferResize(ResizeOp op, Inference &s) {
  Facts x = s.get(op.getX());
  Dims axes =
      s.getAxes(Dims(op.getAxes().begin(), op.getAxes().end()), x.rank());
  if (failed(checkModes(op, s)))
    return failure();
  if (axes.empty())
    llvm::append_range(axes, llvm::seq(x.rank()));
  auto count = static_cast<int64_t>(axes.size());

  // An empty operand counts as an absent one.
  auto lengthOf = [&](Value operand) {
    return isPresent(operand) ? product(s.get(operand).shape) : 0;
  };
  auto requireLength = [&](Value operand, StringRef name, int64_t length) {
    s.require(lengthOf(operand) == length,
              name + " has {0} elements, expected {1}",
              {lengthOf(operand), length});
  };
  ResizePlan plan;
  plan.usesSizes = !lengthOf(op.getSizes()).is(0);
  plan.usesRoi = op.getCoordinateTransformationMode() == "tf_crop_and_resize" &&
                 !lengthOf(op.getRoi()).is(0);
  for (Dim axis : axes)
    plan.axes.push_back({axis.getConstant(), 1, 1, false});
  if (plan.usesRoi)
    requireLength(op.getRoi(), "roi", 2 * count);
  if (plan.usesSizes) {
    requireLength(op.getSizes(), "sizes", count);
    s.require(lengthOf(op.getScales()) == 0,
              "both scales and sizes are given, expected one of them");
  } else {
    requireLength(op.getScales(), "scales", count);
  }
  if (s.hasFailed())
    return failure();

  Shape shape = x.shape;
  if (plan.usesSizes) {
    resizeBySizes(op, s, plan, shape);
  } else {
    for (auto [i, entry] : llvm::enumerate(plan.axes)) {
      std::optional<Dims> scales = s.get(op.getScales()).contents;
      Dim &size = shape[entry.axis];
      size = scales ? scaleExtent(s, size, decodeFloat((*scales)[i]))
                    : s.createExtent();
      entry.isUnscaled = scales && decodeFloat((*scales)[i]) == 1;
    }
  }
  s.setPlan(plan);
  return s.setResult(shape, x.elementType);
}

void onnxcc::populateResizeRules(ShapeRules &rules) {
  rules.add<ResizeOp, inferResize>();
}
