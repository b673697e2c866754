//===- Reduction.cpp - Reductions over some axes of a tensor --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Reduction.h"
#include "Families.h"

#include "onnxcc/Dialect/ONNX/Ops/Reduction.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

Rows::Rows(Lowering &l, ArrayRef<Dim> shape, const ReducePlan &isReduced)
    : l(l) {
  int64_t numOuter = llvm::count_if(
      isReduced, [](Condition reduced) { return !reduced.isTrue(); });
  // An axis that may or may not be reduced has both loops. One runs once.
  for (auto [axis, extent, reduced] : llvm::enumerate(shape, isReduced)) {
    AffineExpr at = l.b.getAffineConstantExpr(0);
    if (!reduced.isTrue()) {
      at = at + l.loop(static_cast<int64_t>(outer.size()));
      outer.push_back(select(reduced, 1, extent));
      kept.push_back(l.loop(static_cast<int64_t>(axis)));
    }
    if (!reduced.isFalse()) {
      at = at + l.loop(numOuter + static_cast<int64_t>(window.size()));
      window.push_back(select(reduced, extent, 1));
    }
    element.push_back(at);
  }
}

static ReducePlan getRange(size_t rank, int64_t begin, int64_t end) {
  ReducePlan plan(rank, Condition::of(false));
  std::fill(plan.begin() + begin, plan.begin() + end, Condition::of(true));
  return plan;
}

Rows::Rows(Lowering &l, ArrayRef<Dim> shape, int64_t begin, int64_t end)
    : Rows(l, shape, getRange(shape.size(), begin, end)) {}

Tensor Rows::reduce(Combiner combiner, const Tensor &x, Body term,
                    ArrayRef<Tensor> statistics) const {
  SmallVector<Access> inputs = {{x, element}};
  return l.reduce(outer, window, join(inputs, statistics), combiner, term);
}

Tensor Rows::getMean(const Tensor &x, Body term,
                     ArrayRef<Tensor> statistics) const {
  return map({reduce(Combiner::Sum, x, term, statistics)},
             [&](Scalars sum) { return sum[0] / getLength(sum[0].getType()); });
}

Tensor Rows::find(Combiner extreme, const Tensor &x, bool last) const {
  auto getCandidate = [&](Scalars values) {
    return select((values[0] == values[1]) | isNaN(values[0]),
                  getPosition().to(l.b.getI64Type()), last ? 0 : INT64_MAX);
  };
  return reduce(last ? Combiner::Max : Combiner::Min, x, getCandidate,
                reduce(extreme, x));
}

using Reduction = std::function<Tensor(Operation *, const Rows &, Tensor)>;

static Lowerings::Function overRows(Reduction reduction) {
  return [reduction = std::move(reduction)](Operation *op, Lowering &l) {
    Tensor x = l.getWidened(op->getOperand(0));
    l.setResult(reduction(op, Rows(l, x.shape, l.getPlan<ReducePlan>()), x));
  };
}

using Function = Scalar (*)(Scalar);

/// Integers go through a function of floats as doubles.
static Scalar toFloat(Scalar x) {
  return x.isFloat() ? x : x.to(x.getBuilder().getF64Type());
}

/// `finish` of what `combiner` makes of each element's `term`.
static Lowerings::Function plain(Combiner combiner, Function term = nullptr,
                                 Function finish = nullptr) {
  return overRows([=](Operation *, const Rows &rows, const Tensor &x) {
    Tensor total = rows.reduce(combiner, x, [&](Scalars element) {
      return term ? term(element[0]) : element[0];
    });
    if (!finish)
      return total;
    return rows.map({total}, [&](Scalars y) { return finish(toFloat(y[0])); });
  });
}

static Scalar square(Scalar x) { return x * x; }

/// The standard leaves the mean of nothing open, and ONNX Runtime gives 0.
static Tensor mean(Operation *, const Rows &rows, const Tensor &x) {
  return rows.map({rows.reduce(Combiner::Sum, x)}, [&](Scalars sum) {
    return sum[0] / max(rows.getLength(sum[0].getType()), 1);
  });
}

static Tensor logSumExp(Operation *, const Rows &rows, const Tensor &x) {
  Tensor shift = rows.map({rows.reduce(Combiner::Max, x)}, [](Scalars most) {
    Scalar value = toFloat(most[0]);
    return select(abs(value) < HUGE_VAL, value, 0);
  });
  Tensor sum = rows.reduce(
      Combiner::Sum, x, [](Scalars y) { return exp(toFloat(y[0]) - y[1]); },
      shift);
  return rows.map({sum, shift}, [](Scalars y) { return log(y[0]) + y[1]; });
}

static Tensor argMax(Operation *op, const Rows &rows, const Tensor &x) {
  return rows.find(Combiner::Max, x, ArgMaxOp(op).getSelectLastIndex());
}

static Tensor argMin(Operation *op, const Rows &rows, const Tensor &x) {
  return rows.find(Combiner::Min, x, ArgMinOp(op).getSelectLastIndex());
}

template <typename Op> static void lowerCumulative(Op op, Lowering &l) {
  constexpr bool multiplies = std::is_same_v<Op, CumProdOp>;
  Tensor x = l.get(op.getX());
  // The axis may be known only at run time.
  Dim outer = 1, length = 1, inner = 1;
  Condition isPast = Condition::of(false);
  for (auto [extent, isAxis] :
       llvm::zip_equal(x.shape, l.getPlan<ReducePlan>())) {
    outer = outer * select(isPast || isAxis, 1, extent);
    length = length * select(isAxis, extent, 1);
    inner = inner * select(isPast, extent, 1);
    isPast = isPast || isAxis;
  }
  x = l.reshape(x, {outer, length, inner});

  // In doubles, a long row's sums do not drift.
  Type type = isa<FloatType>(x.type) && !multiplies ? l.b.getF64Type()
                                                    : getComputeType(x.type);
  constexpr int64_t stripColumns = 256;
  Shape strips = {outer, ceilDiv(inner, stripColumns)};
  Dim width = min(inner, stripColumns);

  auto accumulate = [&](Lowering::Buffers in, Lowering::Buffers out,
                        Scalar first, Scalar end) {
    Buffer totals = l.allocate({stripColumns}, type);
    Scalar start = l.constant(multiplies ? 1 : 0, type);
    auto advance = [&](Scalar row, Scalar step, Scalar j, Scalar before) {
      Scalar i = op.getReverse() ? l.index(length - 1) - step : step;
      Scalar term = in[0].load({row, i, j});
      Scalar after = multiplies ? before * term : before + term;
      out[0].store(op.getExclusive() ? before : after, {row, i, j});
      return after;
    };
    l.forEach(strips, first, end, [&](Scalars strip) {
      // A single total stays in a register.
      if (inner.is(1)) {
        l.forRange(0, l.index(length), start, [&](Scalar step, Scalars total) {
          return Lowering::State{advance(strip[0], step, 0, total[0])};
        });
        return;
      }
      Scalar left = strip[1] * stripColumns,
             count = min(l.index(inner) - left, stripColumns);
      l.forEach({width}, [&](Scalars j) { totals.store(start, j); });
      l.forEach({length}, [&](Scalars step) {
        l.forEach({width}, 0, count, [&](Scalars j) {
          totals.store(advance(strip[0], step[0], left + j[0], totals.load(j)),
                       j);
        });
      });
    });
  };
  l.setResult(l.sequential(x, l.empty(x.shape, x.type),
                           [&](Lowering::Buffers in, Lowering::Buffers out) {
                             l.split(product(strips), product(x.shape),
                                     [&](Scalar first, Scalar end) {
                                       accumulate(in, out, first, end);
                                     });
                           })[0]);
}

void onnxcc::to_linalg::populateReductionLowerings(Lowerings &table) {
  table.add<ArgMaxOp>(overRows(argMax));
  table.add<ArgMinOp>(overRows(argMin));
  table.add<ReduceL1Op>(plain(Combiner::Sum, abs));
  table.add<ReduceL2Op>(plain(Combiner::Sum, square, sqrt));
  table.add<ReduceLogSumOp>(plain(Combiner::Sum, nullptr, log));
  table.add<ReduceLogSumExpOp>(overRows(logSumExp));
  table.add<ReduceMaxOp>(plain(Combiner::Max));
  table.add<ReduceMeanOp>(overRows(mean));
  table.add<ReduceMinOp>(plain(Combiner::Min));
  table.add<ReduceProdOp>(plain(Combiner::Product));
  table.add<ReduceSumOp>(plain(Combiner::Sum));
  table.add<ReduceSumSquareOp>(plain(Combiner::Sum, square));
  table.add(lowerCumulative<CumProdOp>);
  table.add(lowerCumulative<CumSumOp>);
}
