//===- Suppression.cpp - NonMaxSuppression --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Families.h"
#include "Sort.h"
#include "onnxcc/Dialect/ONNX/Ops/Vision.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

using State = Lowering::State;

namespace {
/// The ends of a box along each of its two axes.
struct Box {
  std::array<Scalar, 2> low, high;

  static Box load(const Buffer &boxes, Scalar batch, Scalar i,
                  bool isCentered) {
    Box box;
    for (int axis : {0, 1}) {
      Scalar a = boxes.load({batch, i, axis}),
             b = boxes.load({batch, i, axis + 2});
      box.low[axis] = isCentered ? a - b / 2 : select(a < b, a, b);
      box.high[axis] = isCentered ? a + b / 2 : select(a < b, b, a);
    }
    return box;
  }

  Scalar getArea() const { return (high[0] - low[0]) * (high[1] - low[1]); }

  /// Whether the intersection is more than `limit` of the union.
  Scalar overlaps(const Box &other, Scalar limit) const {
    Box both;
    for (int axis : {0, 1}) {
      both.low[axis] =
          select(low[axis] > other.low[axis], low[axis], other.low[axis]);
      both.high[axis] =
          select(high[axis] < other.high[axis], high[axis], other.high[axis]);
    }
    Scalar shared = both.getArea();
    return (both.low[0] < both.high[0]) & (both.low[1] < both.high[1]) &
           (shared / (getArea() + other.getArea() - shared) > limit);
  }
};
} // namespace

/// Moves to the front of `order`, whose first `count` are sorted by score, at
/// most `most` boxes that overlap no better one. Gives their number.
static Scalar suppress(Lowering &l, const Positions &order, Scalar count,
                       Scalar most, Scalar limit,
                       function_ref<Box(Scalar)> loadBox) {
  auto consider = [&](Scalars state) {
    Scalar i = order.get(state[0]), kept = state[1];
    Box box = loadBox(i);
    Scalar isFree = l.whileTrue(
        {l.constant(1, l.b.getI1Type()), l.index(0)},
        [&](Scalars at) { return at[0] & (at[1] < kept); },
        [&](Scalars at) {
          return State{~box.overlaps(loadBox(order.get(at[1])), limit),
                       at[1] + 1};
        })[0];
    order.set(kept, i);
    return State{state[0] + 1, kept + isFree};
  };
  return l.whileTrue(
      {l.index(0), l.index(0)},
      [&](Scalars state) { return (state[0] < count) & (state[1] < most); },
      consider)[1];
}

static void lowerNonMaxSuppression(NonMaxSuppressionOp op, Lowering &l) {
  Tensor boxes = l.get(op.getBoxes()), scores = l.get(op.getScores());
  Type i64 = l.b.getI64Type();
  auto getOrZero = [&](Value operand, Type type) {
    return l.constant(isPresent(operand) ? l.getScalar(operand) : 0, type);
  };
  Dim numBoxes = scores.shape[2];
  Scalar most =
      clamp(getOrZero(op.getMaxOutputBoxesPerClass(), l.b.getIndexType()), 0,
            l.index(numBoxes));
  Scalar limit = getOrZero(op.getIouThreshold(), boxes.type);
  l.check((limit >= 0) & (limit <= 1), "iou_threshold is not from 0 to 1");

  auto search = [&](Lowering::Buffers in, Lowering::Buffers out) {
    Positions order(l, out[2]);
    out[1].store(0, {});
    l.forEach(ArrayRef(scores.shape).drop_back(), [&](Scalars row) {
      auto score = [&](Scalar i) { return in[1].load({row[0], row[1], i}); };
      Scalar count = l.forRange(
          0, l.index(numBoxes), l.index(0), [&](Scalar i, Scalars next) {
            order.set(next[0], i);
            if (!isPresent(op.getScoreThreshold()))
              return State{next[0] + 1};
            return State{next[0] +
                         (score(i) > l.getScalar(op.getScoreThreshold()))};
          })[0];
      order.sort(count, [&](Scalar i, Scalar j) {
        return isLess(score(j), score(i));
      });
      count = suppress(l, order, count, most, limit, [&](Scalar i) {
        return Box::load(in[0], row[0], i, op.getCenterPointBox());
      });

      Scalar start = out[1].load({});
      l.forRange(0, count, {}, [&](Scalar place, Scalars) {
        out[0].store(row[0], {start + place, 0});
        out[0].store(row[1], {start + place, 1});
        out[0].store(order.get(place), {start + place, 2});
        return State();
      });
      out[1].store(start + count, {});
    });
  };
  Dim capacity = scores.shape[0] * scores.shape[1] * l.createExtent(most);
  SmallVector<Tensor> results =
      l.sequential({boxes, scores},
                   {l.empty({capacity, 3}, i64), l.empty({}, i64),
                    Positions::createStorage(l, numBoxes)},
                   search);
  Shape shape = l.getResultShape();
  l.define(shape[0], l.extract(results[1], {}));
  l.setResult(l.slice(results[0], {0, 0}, shape));
}

void onnxcc::to_linalg::populateSuppressionLowerings(Lowerings &table) {
  table.add(lowerNonMaxSuppression);
}
