//===- Signal.cpp - Fourier transforms and filter banks -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A transform is computed in double precision by MatMuls. A static length is
// split into its factors, so that the matrices stay small.
//
//===----------------------------------------------------------------------===//

#include "../Complex.h"
#include "../Operators.h"

using namespace mlir;

namespace onnxcc::legalize {

/// A transform up to this length is one MatMul.
static constexpr int64_t maxDirectLength = 64;

/// The matrix of the `length`th root of unity to the power `row * column`.
static Complex getRoots(Node &node, Operand rows, Operand columns, Expr length,
                        double sign) {
  Expr turns = node.iota(rows).unsqueeze({1}) * node.iota(columns) % length;
  Expr angles =
      turns.toDouble() * (sign * 2 * llvm::numbers::pi) / length.toDouble();
  return {angles.apply("Cos"), angles.apply("Sin")};
}

/// The largest factor of `length` up to its square root.
static int64_t getFactor(int64_t length) {
  int64_t best = 1;
  for (int64_t factor = 2; factor * factor <= length; ++factor)
    best = length % factor == 0 ? factor : best;
  return best;
}

/// Transforms the rows of a matrix, by Cooley and Tukey's decomposition into
/// short MatMuls. A symbolic length, or a long prime one, is left to the
/// runtime.
static Complex transformRows(Node &node, Complex x, double sign) {
  Expr rows = x.real.size(0), length = x.real.size(1);
  int64_t known = length.getConstant().value_or(0);
  int64_t outer = known > maxDirectLength ? getFactor(known) : 1;
  if (outer == 1 && (known == 0 || known > maxDirectLength)) {
    Expr y = node.emit("Fourier", {stack({x.real, x.getImaginary()}, 2)},
                       {{"inverse", sign > 0}});
    return {y.gather(2, 0), y.gather(2, 1)};
  }
  if (outer == 1)
    return multiply(x, getRoots(node, length, length, length, sign), matmul);

  int64_t inner = known / outer;
  auto swap = [&](Complex y, int64_t first, int64_t second) {
    return y.map([&](Expr part) {
      return part.reshape({rows, first, second}).transpose({0, 2, 1});
    });
  };
  auto transform = [&](Complex y) {
    return transformRows(
        node, y.map([](Expr part) { return part.merge(0, 2); }), sign);
  };
  Complex y = swap(transform(swap(x, outer, inner)), inner, outer);
  y = y * getRoots(node, outer, inner, length, sign);
  return swap(transform(y), outer, inner).map([](Expr part) {
    return part.merge(1, 3);
  });
}

/// The transform along `axis` of `x`, whose last axis holds the parts.
static Expr transformAxis(Node &node, Expr x, int64_t axis, Expr length,
                          bool isInverse, bool isOneSided) {
  Type type = x.getElementType();
  int64_t last = x.rank() - 2;
  x = x.toDouble().moveAxis(axis, last);
  bool givesReal = isInverse && isOneSided;
  if (!length)
    length = givesReal ? 2 * (x.size(last) - 1) : x.size(last);
  Expr half = length / 2 + 1;
  if (givesReal) {
    // Each term but the first and a middle one stands for its mirror image too.
    Expr terms = node.iota(half);
    Expr isAlone = equal(terms, 0) | equal(2 * terms, length);
    x = x.pad(last, 0, half - x.size(last), {}) *
        where(isAlone, x.like(1), 2).unsqueeze({1});
  }
  x = x.pad(last, 0, length - x.size(last), {});
  if (!x.dim(-1).isConstant())
    x = x.pad(-1, 0, 2 - x.size(-1), {});
  Complex input = {x.gather(-1, 0), x.dim(-1).is(1) ? Expr() : x.gather(-1, 1)};

  Complex y = transformRows(
      node, input.map([&](Expr part) { return part.merge(0, last); }),
      isInverse ? 1 : -1);
  Expr result =
      givesReal ? y.real.unsqueeze({2}) : stack({y.real, y.imaginary}, 2);
  if (isInverse)
    result = result / length.toDouble();
  else if (isOneSided)
    result = result.slice(1, 0, half);
  return result.reshape({x.sizes(0, last), result.sizes(1)})
      .moveAxis(last, axis)
      .cast(type);
}

static bool checkParts(Node &node, Expr x, StringRef name) {
  return !x.dim(-1).isConstant() ||
         node.checkRange("the last extent of " + name.str(),
                         x.dim(-1).getConstant(), 1, 2);
}

static Expr toCount(Node &node, Expr x, StringRef name) {
  if (!x)
    return x;
  node.checkRange(name, x.getConstant().value_or(1), 1);
  return x.toInt64().reshape({});
}

static Exprs expandDFT(Node &node) {
  Expr x = node.input(0), length = toCount(node, node.input(1), "dft_length");
  if (!node.checkRank(x, "input", 2) || !checkParts(node, x, "input"))
    return {};
  auto along = [&](int64_t axis) {
    return transformAxis(node, x, axis, length, node.getInt("inverse"),
                         node.getInt("onesided"));
  };
  int64_t rank = x.rank();
  Expr axis = node.input(2) ? node.input(2).reshape({}) : node.integer(-2);
  if (std::optional<int64_t> known = axis.getConstant()) {
    if (*known == -1 || !node.checkRange("axis", *known, -rank, rank - 2))
      return node.refuse("axis is -1, expected an axis of the signal");
    return {along(*known < 0 ? *known + rank : *known)};
  }
  // There is a branch for each axis. Gathering checks that one of them is
  // meant.
  axis = node.iota(rank - 1).gather(0, where(axis < 0, axis + rank, axis));
  std::function<Exprs(int64_t)> choose = [&](int64_t first) -> Exprs {
    if (first == rank - 2)
      return {along(first)};
    auto yes = [&](ArrayRef<Expr>) { return Exprs{along(first)}; };
    auto no = [&](ArrayRef<Expr>) { return choose(first + 1); };
    return node.emit(1, "If", {equal(axis, first)}, {},
                     {{"then_branch", node.makeGraph(0, 1, yes)},
                      {"else_branch", node.makeGraph(0, 1, no)}});
  };
  return choose(0);
}

static Exprs expandSTFT(Node &node) {
  Expr signal = node.input(0), window = node.input(2);
  Expr step = toCount(node, node.input(1), "frame_step");
  Expr length = toCount(node, node.input(3), "frame_length");
  // PyTorch leaves out the axis of the parts.
  if (signal.rank() == 2)
    signal = signal.unsqueeze({2});
  if (!node.checkRank(signal, "signal", 3, 3) ||
      !node.checkRank(window, "window", 1, 1) ||
      !checkParts(node, signal, "signal"))
    return {};
  if (window && length)
    window = window.withExtent(0, length);
  if (window || !length)
    length = window ? window.size(0) : signal.size(1);
  Expr starts =
      node.emit("Range", {node.integer(0), signal.size(1) - length + 1, step});
  Expr frames = signal.gather(1, starts.unsqueeze({1}) + node.iota(length));
  if (window)
    frames = frames * window.unsqueeze({1});
  return {transformAxis(node, frames, 2, {}, /*isInverse=*/false,
                        node.getInt("onesided"))};
}

/// Triangles whose corners are evenly spaced in mels, rounded down to bins.
static Exprs expandMelWeightMatrix(Node &node) {
  Expr count = toCount(node, node.input(0), "num_mel_bins");
  Expr length = toCount(node, node.input(1), "dft_length");
  Expr rate = toCount(node, node.input(2), "sample_rate");
  // The scale's constant factor cancels.
  auto toMel = [](Expr hertz) {
    return (1 + hertz.reshape({}).toDouble() / 700).apply("Log");
  };
  Expr low = toMel(node.input(3)), high = toMel(node.input(4));
  Expr mels = node.iota(count + 2).toDouble() *
                  ((high - low) / (count + 2).toDouble()) +
              low;
  Expr hertz = 700 * (mels.apply("Exp") - 1);
  Expr corners =
      ((length + 1).toDouble() * hertz / rate.toDouble()).apply("Floor");
  auto corner = [&](int64_t first) {
    return corners.gather(0, node.iota(count) + first);
  };
  Expr left = corner(0), peak = corner(1), right = corner(2);
  Expr bins = node.iota(length / 2 + 1).toDouble().unsqueeze({1});
  Expr slope = where(bins < peak, (bins - left) / (peak - left),
                     (right - bins) / (right - peak));
  return {where(equal(bins, peak), 1, maximum(slope, 0))
              .cast(node.getElementType("output_datatype"))};
}

/// Before opset 29 the coefficients are those that cancel the first side lobe.
static void upgradeHammingWindow(Node &node) {
  node.set({"alpha", 25.0 / 46});
  node.set({"beta", 21.0 / 46});
}

void populateStandardSignal(Operators &operators) {
  operators.upgrade({"DFT"}, {17, 19}, attributeToInput("axis", 2));
  operators.upgrade({"HammingWindow"}, {17, 28}, upgradeHammingWindow);

  operators.expand({"DFT"}, expandDFT);
  operators.expand({"MelWeightMatrix"}, expandMelWeightMatrix);
  operators.expand({"STFT"}, expandSTFT);
}

} // namespace onnxcc::legalize
