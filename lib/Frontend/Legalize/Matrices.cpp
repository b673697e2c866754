//===- Matrices.cpp - Factorizations and triangular systems ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Matrices.h"

using namespace mlir;

namespace onnxcc::legalize {

namespace {
/// What a Loop carries.
struct State {
  SmallVector<Complex, 2> numbers;
  Exprs integers = {};

  Exprs flatten() const;
  /// The reverse, for a state of the same make as this one.
  State refill(ArrayRef<Expr> values) const;
};
} // namespace

Exprs State::flatten() const {
  Exprs values = integers;
  for (Complex x : numbers) {
    values.push_back(x.real);
    if (x.imaginary)
      values.push_back(x.imaginary);
  }
  return values;
}

State State::refill(ArrayRef<Expr> values) const {
  State state = *this;
  auto take = [&](Expr) { return values.consume_front(); };
  for (Expr &x : state.integers)
    x = take(x);
  for (Complex &x : state.numbers)
    x = x.map(take);
  return state;
}

static State repeat(Expr count, const State &first,
                    function_ref<State(Expr, State)> step) {
  return first.refill(count.getNode().loop(
      count, first.flatten(), 0, [&](Expr k, ArrayRef<Expr> values) {
        return step(k, first.refill(values)).flatten();
      }));
}

/// The number of each row, as a column.
static Expr countRows(Expr x) {
  return x.getNode().iota(x.size(-2)).unsqueeze({1});
}
static Expr countColumns(Expr x) { return x.getNode().iota(x.size(-1)); }

/// These two keep the axis.
static Complex getRow(Complex a, Expr k) {
  return a.map([&](Expr x) { return x.gather(-2, k).unsqueeze({-2}); });
}
static Complex getColumn(Complex a, Expr k) {
  return a.map([&](Expr x) { return x.gather(-1, k).unsqueeze({-1}); });
}

/// `x` for each matrix of `a`, with `rows` and `columns`.
static Expr spread(Expr x, Complex a, Operand rows, Operand columns) {
  return x.expand({a.real.sizes(0, -2), rows, columns});
}

static Complex keepWhere(Expr condition, Complex a) {
  return a.map([&](Expr x) { return where(condition, x, 0); });
}

static Expr noteFailure(Expr failure, Expr fails, Expr k) {
  return where(equal(failure, 0) & fails, k + 1, failure);
}

/// Exchanges the places `k` and `other` along `axis`, which `places` counts.
static Expr exchange(Expr x, int64_t axis, Expr places, Expr k, Expr other) {
  Expr sources =
      where(equal(places, k), other, where(equal(places, other), k, places));
  return x.apply("GatherElements", {sources.expand({x.sizes()})},
                 {{"axis", axis}});
}

/// The first place from `k` on that has the largest of `magnitudes`.
static Expr findLargest(Expr magnitudes, int64_t axis, Expr places, Expr k) {
  return maximum(
      where(places >= k, magnitudes, -1).apply("ArgMax", {}, {{"axis", axis}}),
      k);
}

/// The lengths of the columns of `a`, as a row.
static Expr measureColumns(Complex a) {
  Expr magnitudes = a.getMagnitude(),
       scale = magnitudes.reduce("ReduceMax", {-2});
  return where(equal(scale, 0), 0,
               scale * (magnitudes / scale).reduce("ReduceL2", {-2}));
}

bool checkMatrices(Expr x, StringRef name, bool areSquare) {
  Node &node = x.getNode();
  if (!isa<FloatType, ComplexType>(x.getElementType()))
    node.error() << name << " has type " << describeType(x.getElementType())
                 << ", expected floats or complex numbers";
  if (node.checkRank(x, name, 2) && areSquare)
    node.require(equal(x.size(-2), x.size(-1)),
                 name.str() +
                     " has {0} rows and {1} columns, expected a square",
                 {x.size(-2), x.size(-1)});
  return !node.hasFailed();
}

Complex transposeMatrices(Complex a, bool conjugates) {
  return (conjugates ? a.conjugate() : a).map([](Expr x) {
    return x.moveAxis(-1, -2);
  });
}

Expr getLowerMask(Expr x) { return countRows(x) >= countColumns(x); }

CholeskyFactor factorCholesky(Complex a) {
  Node &node = a.real.getNode();
  a = a.map([](Expr x) { return x.withExtent(-1, x.size(-2)); });
  Expr i = countRows(a.real), j = countColumns(a.real);
  State last = repeat(
      a.real.size(-1), {{a}, {spread(node.integer(0), a, 1, 1)}},
      [&](Expr k, State state) {
        Complex rest = state.numbers[0], column = getColumn(rest, k);
        Expr pivot = getRow(column, k).real;
        Complex root = {pivot.apply("Sqrt")};
        column = where(equal(i, k), root, column / root);
        Complex next = where(
            equal(j, k), column,
            rest - column * transposeMatrices(column, /*conjugates=*/true));
        return State{{where((j >= k) & (i >= j), next, rest)},
                     {noteFailure(state.integers[0], ~(pivot > 0), k)}};
      });
  return {last.numbers[0], last.integers[0].squeeze({-2, -1})};
}

LUFactors factorLU(Complex a) {
  Node &node = a.real.getNode();
  Expr i = countRows(a.real), j = countColumns(a.real),
       count = minimum(a.real.size(-2), a.real.size(-1));
  Expr zero = node.integer(0);
  State first = {{a},
                 {spread(zero, a, 1, count), spread(i, a, i.size(0), 1),
                  spread(zero, a, 1, 1)}};
  State last = repeat(count, first, [&](Expr k, State state) {
    Complex column = getColumn(state.numbers[0], k).map([](Expr x) {
      return x.apply("Abs");
    });
    Expr row = findLargest(column.imaginary ? column.real + column.imaginary
                                            : column.real,
                           -2, i, k);
    Complex rest = state.numbers[0].map(
        [&](Expr x) { return exchange(x, -2, i, k, row); });
    column = getColumn(rest, k);
    Complex pivot = getRow(column, k);
    column = where(pivot.isZero(), column, column / pivot);
    return State{
        {where((i > k) & (j >= k),
               where(equal(j, k), column, rest - column * getRow(rest, k)),
               rest)},
        {where(equal(node.iota(count), k), row, state.integers[0]),
         exchange(state.integers[1], -2, i, k, row),
         noteFailure(state.integers[2], pivot.isZero(), k)}};
  });
  return {last.numbers[0], last.integers[0].squeeze({-2}),
          last.integers[1].squeeze({-1}), last.integers[2].squeeze({-2, -1})};
}

/// Applies the reflection whose vector is below row `k` of `column`.
static Complex reflectOnce(Complex column, Expr k, Complex scale, Complex b) {
  Expr i = countRows(column.real);
  Complex vector = where(equal(i, k), Complex{column.real.like(1)},
                         keepWhere(i > k, column));
  Complex products = multiply(transposeMatrices(vector, /*conjugates=*/true),
                              keepWhere(i >= k, b), matmul);
  return where((i < k) | scale.isZero(), b, b - vector * (scale * products));
}

QRFactors factorQR(Complex a, Expr order, Expr numFixed) {
  Node &node = a.real.getNode();
  Expr i = countRows(a.real), j = countColumns(a.real),
       count = minimum(a.real.size(-2), a.real.size(-1));
  State first = {
      {a, a.map([&](Expr x) { return spread(x.like(0), a, 1, count); })}};
  if (order) {
    first.integers = {order.unsqueeze({-2})};
    first.numbers[0] = a.map([&](Expr x) {
      return x.apply("GatherElements", {first.integers[0].expand({x.sizes()})},
                     {{"axis", -1}});
    });
  }
  State last = repeat(count, first, [&](Expr k, State state) {
    Complex &rest = state.numbers[0], &scales = state.numbers[1];
    if (order) {
      Expr longest =
          where(k < numFixed.unsqueeze({-2, -1}), k,
                findLargest(measureColumns(keepWhere(i >= k, rest)), -1, j, k));
      rest = rest.map([&](Expr x) { return exchange(x, -1, j, k, longest); });
      state.integers[0] = exchange(state.integers[0], -1, j, k, longest);
    }
    Complex column = getColumn(rest, k), head = getRow(column, k);
    Expr below = measureColumns(keepWhere(i > k, column));
    Expr length = Complex{head.getMagnitude(), below}.getMagnitude();
    // The sign of a zero counts.
    Complex diagonal = {
        where((head.real < 0) | (1 / head.real < 0), length, -length)};
    Expr isDone = equal(below, 0) & equal(head.getImaginary(), 0);
    Complex scale = keepWhere(~isDone, (diagonal - head) / diagonal);
    column = where((i < k) | isDone, column,
                   where(equal(i, k), diagonal, column / (head - diagonal)));
    rest = where(j > k, reflectOnce(column, k, scale.conjugate(), rest),
                 where(equal(j, k), column, rest));
    scales = where(equal(node.iota(count), k), scale, scales);
    return state;
  });
  return {last.numbers[0],
          last.numbers[1].map([](Expr x) { return x.squeeze({-2}); }),
          order ? last.integers[0].squeeze({-2}) : Expr()};
}

Complex reflect(Complex factors, Complex scales, Complex b, bool isAdjoint) {
  Expr count = scales.real.size(-1);
  scales = (isAdjoint ? scales.conjugate() : scales).map([](Expr x) {
    return x.unsqueeze({-2});
  });
  return repeat(count, {{b}},
                [&](Expr step, State state) {
                  Expr k = isAdjoint ? step : count - 1 - step;
                  return State{
                      {reflectOnce(getColumn(factors, k), k,
                                   getColumn(scales, k), state.numbers[0])}};
                })
      .numbers[0];
}

Complex solveTriangular(Complex a, Complex b, bool isLower,
                        bool hasUnitDiagonal) {
  Expr count = b.real.size(-2), i = countRows(b.real);
  a = a.map([&](Expr x) { return x.withExtent(-2, count); });
  return repeat(count, {{b}},
                [&](Expr step, State state) {
                  Expr k = isLower ? step : count - 1 - step;
                  Complex rest = state.numbers[0], column = getColumn(a, k),
                          row = getRow(rest, k);
                  if (!hasUnitDiagonal)
                    row = row / getRow(column, k);
                  return State{
                      {where(isLower ? i > k : i < k, rest - column * row,
                             where(equal(i, k), row, rest))}};
                })
      .numbers[0];
}

} // namespace onnxcc::legalize
