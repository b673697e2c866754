//===- Convolution.cpp - Convolutions -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Contraction.h"
#include "Families.h"
#include "Window.h"

#include "onnxcc/Dialect/ONNX/Ops/Convolution.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

Tensor onnxcc::to_linalg::padForWindow(Lowering &l, const Tensor &x,
                                       const Window &window, Scalar element) {
  Dims before(x.rank() - window.size(), 0), after = before;
  for (const WindowAxis &axis : window) {
    before.push_back(axis.padBegin);
    after.push_back(axis.padEnd + axis.overhang);
  }
  return l.pad(x, before, after, element);
}

Indices onnxcc::to_linalg::slide(Lowering &l, const Window &window,
                                 int64_t outer, int64_t inner) {
  Indices indices;
  for (const WindowAxis &axis : window)
    indices.push_back(l.loop(outer++) * axis.stride +
                      l.loop(inner++) * axis.dilation);
  return indices;
}

Tensor onnxcc::to_linalg::convolve(Lowering &l, Tensor x, Tensor w,
                                   const Window &window, int64_t groups,
                                   Scalar padding) {
  auto rank = static_cast<int64_t>(window.size());
  Dim batch = x.shape[0], filters = w.shape[0], depth = w.shape[1];
  Dims counts = getCounts(window), sizes = getSizes(window);
  Shape shape = join(Shape{batch, filters}, counts);
  x = padForWindow(l, x, window, padding);

  if (groups > 1 && depth.is(1) && filters.is(groups)) {
    Indices taps = {l.loop(1), l.b.getAffineConstantExpr(0)};
    return l.reduce(shape, sizes,
                    {{x, join(l.loops(0, 2), slide(l, window, 2, 2 + rank))},
                     {w, join(taps, l.loops(2 + rank, rank))}},
                    Combiner::Sum, multiply);
  }

  // The loops are: batch, group if there are several, filter, the windows,
  // channel, and the positions within a window.
  Dims split = {filters};
  Indices leading = {l.loop(0)};
  if (groups > 1) {
    split = {groups, floorDiv(filters, groups)};
    leading.push_back(l.loop(1));
    x = l.reshape(
        x, join(Shape{batch, groups, depth}, ArrayRef(x.shape).drop_front(2)));
    w = l.reshape(w, join(split, ArrayRef(w.shape).drop_front()));
  }
  auto first = static_cast<int64_t>(1 + split.size());
  leading.push_back(l.loop(first + rank));
  Tensor result = l.reduce(
      join(Shape{batch}, split, counts), join(Dims{depth}, sizes),
      {{x, join(leading, slide(l, window, first, first + rank + 1))},
       {w, join(l.loops(1, first - 1), l.loops(first + rank, rank + 1))}},
      Combiner::Sum, multiply);
  return l.reshape(result, shape);
}

Tensor onnxcc::to_linalg::addBias(Lowering &l, const Tensor &x,
                                  const Tensor &bias) {
  if (!bias)
    return x;
  return l.map(x.shape, {x, {bias, {l.loop(1)}}},
               [](Scalars terms) { return terms[0] + terms[1]; });
}

static void lowerConv(ConvOp op, Lowering &l) {
  auto [x, w] = getFactors(l, op.getX(), op.getW());
  Tensor sums = convolve(l, x, w, l.getPlan<Window>(), op.getGroup(), 0);
  l.setResult(addBias(l, sums, l.getWidened(op.getB())));
}

void onnxcc::to_linalg::populateConvolutionLowerings(Lowerings &table) {
  table.add(lowerConv);
}
