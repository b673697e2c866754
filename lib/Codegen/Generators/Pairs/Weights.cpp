//===- Weights.cpp - Packing weights for products in pairs ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Schedule.h"

#include "mlir/IR/Threading.h"

#include <cfloat>
#include <cmath>

using namespace mlir;
using namespace onnxcc;

namespace {
/// The narrowest vector of any target. Each lane is a column of its own.
constexpr int64_t columnLanes = 4;
using Floats = float __attribute__((ext_vector_type(columnLanes), aligned(4)));
using Doubles = double __attribute__((ext_vector_type(columnLanes)));
using Integers = int32_t __attribute__((ext_vector_type(columnLanes)));

/// Some neighbouring columns of a panel.
struct Columns {
  float *first;
  int64_t width;

  Floats &operator[](int64_t term) const {
    return *reinterpret_cast<Floats *>(first + term * width);
  }
};
} // namespace

/// Scales stay within this, so that no product of two leaves a float's range.
static constexpr double mostScale = 0x1p40;

/// The power of two that is nearest to the root of `square`, or 0 for 0.
static double findScale(double square) {
  return square == 0 ? 0 : std::exp2(std::round(std::log2(square) / 2));
}

static bool isUsable(double scale) {
  return scale >= 1 / mostScale && scale <= mostScale;
}

/// Adds to `squares` each term's share of the columns' sums of squares, which
/// is 0 only if all its weights are.
static void addShares(Columns columns, MutableArrayRef<float> squares) {
  Doubles sums = 0;
  for (size_t term = 0; term < squares.size(); ++term) {
    Doubles x = __builtin_convertvector(columns[term], Doubles);
    sums += x * x;
  }
  Floats scales = 0;
  for (int64_t i = 0; i < columnLanes; ++i)
    if (double norm = std::sqrt(sums[i]); isUsable(norm))
      scales[i] = static_cast<float>(1 / norm);
  for (auto [term, square] : llvm::enumerate(squares)) {
    Floats x = scales != 0 ? columns[term] * scales : scales;
    x = x * x + (columns[term] != 0 ? Floats(FLT_MIN) : Floats(0));
    square += x[0] + x[1] + x[2] + x[3];
  }
}

/// From the terms' shares in each panel. No scale is above 1.
static void chooseScales(ArrayRef<std::vector<float>> shares,
                         const PairLayout &layout, float *scales) {
  std::vector<double> squares(layout.terms);
  for (const std::vector<float> &panel : shares)
    for (int64_t term = 0; term < layout.terms; ++term)
      squares[term] += panel[term];
  double most = *llvm::max_element(squares);
  for (int64_t term = 0; term < layout.terms; ++term) {
    double scale =
        squares[term] == 0
            ? 0
            : std::max(findScale(squares[term] / most), 1 / mostScale);
    int64_t place = term % layout.group, lanes = layout.getLanes(term - place);
    uint64_t step = term / layout.group * layout.lanes + place % lanes;
    bool flips = place / lanes == 1 && llvm::popcount(step) % 2 != 0;
    scales[term] = static_cast<float>(flips ? -scale : scale);
  }
}

/// Packs some columns of the block from term `start` on, and gives whether they
/// may be paired.
static bool packBlock(Columns source, ArrayRef<float> inverses,
                      const PairLayout &layout, int64_t start, Columns packed) {
  auto terms = static_cast<int64_t>(inverses.size());
  Doubles squares = 0;
  Integers hasFraction = 0;
  for (int64_t term = 0; term < terms; ++term) {
    Doubles x = __builtin_convertvector(source[term], Doubles) * inverses[term];
    squares += x * x;
    // Adding this rounds to a whole number.
    constexpr float whole = 0x1p23F;
    Floats magnitude = __builtin_elementwise_abs(source[term]);
    hasFraction |= magnitude + whole - whole != magnitude;
  }

  // Sums of whole numbers may have to be exact.
  bool canPair = true;
  Doubles scales = 1;
  Floats least = 0;
  for (int64_t i = 0; i < columnLanes; ++i) {
    double scale = findScale(squares[i] / static_cast<double>(terms));
    packed[PairLayout::Factors][i] = 0;
    if (scale == 0)
      continue;
    canPair &= isUsable(scale) && hasFraction[i] != 0;
    scale =
        std::isfinite(scale) ? std::clamp(scale, 1 / mostScale, 0x1p127) : 1;
    packed[PairLayout::Factors][i] = static_cast<float>(scale);
    scales[i] = 1 / scale;
    least[i] = tinyWeight;
  }

  Integers tiny = 0;
  int64_t next = PairLayout::HeaderRows;
  auto add = [&](int64_t term) -> Floats {
    if (term >= terms)
      return packed[next++] = 0;
    Floats x =
        __builtin_convertvector(__builtin_convertvector(source[term], Doubles) *
                                    inverses[term] * scales,
                                Floats);
    // A term that no column weighs counts in no row either.
    if (inverses[term] != 0)
      tiny -= __builtin_elementwise_abs(x) < least;
    return packed[next++] = x;
  };
  Doubles extra = 0;
  for (int64_t first = 0; first < terms; first += layout.group) {
    int64_t lanes = layout.getLanes(start + first);
    for (int64_t term = first; term < first + lanes; ++term) {
      Doubles x = __builtin_convertvector(add(term), Doubles);
      extra += x * __builtin_convertvector(add(term + lanes), Doubles);
      add(term + 2 * lanes);
    }
  }
  packed[PairLayout::Corrections] = __builtin_convertvector(-extra, Floats);
  return canPair && __builtin_reduce_max(tiny) <= mostTinyWeights;
}

void onnxcc::packPairs(MLIRContext *context, const PanelSource &source,
                       const PairLayout &layout,
                       MutableArrayRef<float> packed) {
  int64_t width = layout.width, panels = source.getType().getDimSize(0);
  auto getPanel = [&](int64_t panel) {
    return &packed[layout.getFirstPanel() + panel * layout.getPanelSize()];
  };
  std::vector<std::vector<float>> shares(panels);
  parallelFor(context, 0, panels, [&](int64_t panel) {
    source.copy(panel, reinterpret_cast<char *>(getPanel(panel)));
    shares[panel].resize(layout.terms);
    for (int64_t column = 0; column < width; column += columnLanes)
      addShares({getPanel(panel) + column, width}, shares[panel]);
  });
  chooseScales(shares, layout, packed.data());
  std::vector<float> inverses;
  for (float scale : packed.take_front(layout.terms))
    inverses.push_back(scale == 0 ? 0 : 1 / scale);

  parallelFor(context, 0, panels, [&](int64_t panel) {
    float *block = getPanel(panel);
    std::vector<float> weights(block, block + layout.terms * width);
    for (int64_t first = 0; first < layout.terms; first += layout.blockTerms) {
      bool canPair = true;
      for (int64_t column = 0; column < width; column += columnLanes)
        canPair &= packBlock(
            {&weights[first * width + column], width},
            ArrayRef(inverses).drop_front(first).take_front(layout.blockTerms),
            layout, first, {block + column, width});
      std::fill_n(block + PairLayout::Unpaired * width, width, !canPair);
      std::fill_n(block + PairLayout::Scales * width, width, 0);
      block += layout.getPanelBlockSize();
    }
  });
}
