//===- Pooling.cpp - Pooling over windows ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Families.h"
#include "Reduction.h"
#include "Window.h"

#include "onnxcc/Dialect/ONNX/Ops/Pooling.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

/// Whether pooling one axis after the other takes far fewer steps.
static bool isSeparable(const Window &window) {
  constexpr double storingSteps = 3;
  double together = 1, apart = 0;
  for (const WindowAxis &axis : window) {
    if (!axis.size.isConstant())
      return false;
    auto size = static_cast<double>(axis.size.getConstant());
    together *= size;
    apart = apart * static_cast<double>(axis.stride) + size + storingSteps;
  }
  return together > 1.5 * apart;
}

static Tensor poolEachAxis(Lowering &l, Tensor x, Combiner combiner) {
  int64_t number = 2;
  for (const WindowAxis &axis : l.getPlan<Window>()) {
    Indices at = l.loops(0, x.rank());
    at[number] = at[number] * axis.stride + l.loop(x.rank()) * axis.dilation;
    Shape shape = x.shape;
    shape[number++] = axis.count;
    x = l.reduce(shape, axis.size, {{x, at}}, combiner);
  }
  return x;
}

/// Combines the terms of each window of `padded` and, at the window's own
/// position, of `others`.
static Tensor pool(Lowering &l, const Tensor &padded, Combiner combiner,
                   Body term = {}, ArrayRef<Access> others = {}) {
  const auto &window = l.getPlan<Window>();
  if (!term && isSeparable(window))
    return poolEachAxis(l, padded, combiner);
  SmallVector<Access> inputs = {
      {padded, join(l.loops(0, 2), slide(l, window, 2, padded.rank()))}};
  Shape shape =
      join(Shape{padded.shape[0], padded.shape[1]}, getCounts(window));
  return l.reduce(shape, getSizes(window), join(inputs, others), combiner,
                  term);
}

/// The position in `x` of each window's first greatest element.
static Tensor findMaxima(MaxPoolOp op, Lowering &l, const Tensor &x,
                         const Tensor &padded, const Tensor &maxima) {
  const auto &window = l.getPlan<Window>();
  Type i64 = l.b.getI64Type();
  auto getPosition = [&](Scalars element) {
    Scalar matches = (element[0] == element[1]) | isNaN(element[0]);
    Scalar flat = l.position(0) * l.index(x.shape[1]) + l.position(1);
    for (int64_t i = 2; i < x.rank(); ++i) {
      const WindowAxis &axis = window[i - 2];
      Scalar at = l.position(i) * axis.stride - l.index(axis.padBegin) +
                  l.position(x.rank() + i - 2) * axis.dilation;
      matches = matches & (at >= 0) & (at < l.index(x.shape[i]));
      flat = flat * l.index(x.shape[i]) + at;
    }
    return select(matches, flat.to(i64), INT64_MAX);
  };
  Tensor rowMajor = pool(l, padded, Combiner::Min, getPosition, {maxima});
  if (!op.getStorageOrder())
    return rowMajor;
  return l.map(rowMajor.shape, {rowMajor}, [&](Scalars position) {
    Scalar rest = position[0], reversed = rest.like(0);
    for (Dim extent : llvm::reverse(ArrayRef(x.shape).drop_front(2))) {
      reversed = reversed * l.index(extent) + rest % l.index(extent);
      rest = rest / l.index(extent);
    }
    return rest * l.index(product(ArrayRef(x.shape).drop_front(2))) + reversed;
  });
}

static void lowerMaxPool(MaxPoolOp op, Lowering &l) {
  Tensor x = l.getWidened(op.getX());
  Tensor padded =
      padForWindow(l, x, l.getPlan<Window>(), l.constant(0, x.type).lowest());
  Tensor maxima = pool(l, padded, Combiner::Max);
  l.setResult(maxima);
  if (l.hasResult(1))
    l.setResult(findMaxima(op, l, x, padded, maxima), 1);
}

static void lowerAveragePool(AveragePoolOp op, Lowering &l) {
  Tensor x = l.getWidened(op.getX());
  const auto &window = l.getPlan<Window>();
  Tensor sums = pool(l, padForWindow(l, x, window, 0), Combiner::Sum);
  bool countsPadding = op.getCountIncludePad();
  if (llvm::all_of(window, [&](const WindowAxis &axis) {
        return axis.overhang.is(0) &&
               (countsPadding || (axis.padBegin + axis.padEnd).is(0));
      })) {
    Dim count = product(getSizes(window));
    l.setResult(l.map(sums.shape, {sums},
                      [&](Scalars sum) { return sum[0] / l.index(count); }));
    return;
  }

  Tensor counts = l.map(getCounts(window), {}, [&](Scalars) {
    Scalar count = l.index(1);
    for (int64_t i = 0; i < x.rank() - 2; ++i) {
      const WindowAxis &axis = window[i];
      // How many of the window's elements lie in front of a padded position.
      auto countBefore = [&](Dim position) {
        Scalar room = max(l.index(position) - l.position(i) * axis.stride, 0);
        return min((room + (axis.dilation - 1)) / axis.dilation,
                   l.index(axis.size));
      };
      Dim end = axis.padBegin + x.shape[i + 2];
      count = count * (countsPadding
                           ? countBefore(end + axis.padEnd)
                           : countBefore(end) - countBefore(axis.padBegin));
    }
    return max(count, 1).to(x.type);
  });
  l.setResult(l.map(sums.shape, {sums, {counts, l.loops(2, counts.rank())}},
                    [](Scalars sum) { return sum[0] / sum[1]; }));
}

static void lowerLpPool(LpPoolOp op, Lowering &l) {
  Tensor padded =
      padForWindow(l, l.getWidened(op.getX()), l.getPlan<Window>(), 0);
  auto p = static_cast<double>(op.getP());
  Tensor sums = pool(l, padded, Combiner::Sum,
                     [&](Scalars x) { return pow(abs(x[0]), p); });
  l.setResult(l.map(sums.shape, {sums},
                    [&](Scalars sum) { return pow(sum[0], 1 / p); }));
}

static void lowerGlobalAveragePool(GlobalAveragePoolOp op, Lowering &l) {
  Tensor x = l.getWidened(op.getX());
  l.setResult(Rows(l, x.shape, l.getPlan<ReducePlan>()).getMean(x));
}

static void lowerGlobalLpPool(GlobalLpPoolOp op, Lowering &l) {
  Tensor x = l.getWidened(op.getX());
  Rows rows(l, x.shape, l.getPlan<ReducePlan>());
  auto p = static_cast<double>(op.getP());
  Tensor sum = rows.reduce(Combiner::Sum, x,
                           [&](Scalars y) { return pow(abs(y[0]), p); });
  l.setResult(rows.map({sum}, [&](Scalars y) { return pow(y[0], 1 / p); }));
}

static void lowerGlobalMaxPool(GlobalMaxPoolOp op, Lowering &l) {
  Tensor x = l.getWidened(op.getX());
  l.setResult(
      Rows(l, x.shape, l.getPlan<ReducePlan>()).reduce(Combiner::Max, x));
}

void onnxcc::to_linalg::populatePoolingLowerings(Lowerings &table) {
  table.add(lowerAveragePool);
  table.add(lowerGlobalAveragePool);
  table.add(lowerGlobalLpPool);
  table.add(lowerGlobalMaxPool);
  table.add(lowerLpPool);
  table.add(lowerMaxPool);
}
