//===- Layout.h - How products in pairs are stored --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Winograd's inner product trades a multiplication for two additions:
//
//   x0 w0 + x1 w1 = (x0 + w1) (x1 + w0) - x0 x1 - w0 w1
//
// The last two terms are summed once for each row and each column. A core with
// as many adders as multipliers keeps all of them busy on two terms that are
// paired and a third that is not, and so does three in the time of two.
//
// Adding x to w needs them to be of one size. Powers of two, which round
// nothing, scale each term so that its weights are as large as the others', and
// then each row and each column of a block to a root mean square near 1. Half
// of the second terms also change sign, so that the extra products do not pile
// up.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_PAIRS_LAYOUT_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_PAIRS_LAYOUT_H

#include "onnxcc/Codegen/Machine/TargetInfo.h"

#include "llvm/Support/MathExtras.h"

namespace onnxcc {

/// Positions are in floats.
struct PairLayout {
  /// Of a panel.
  static constexpr int64_t numVectors = 2;
  static constexpr int64_t mostRows = 8;

  /// Terms `i` and `lanes + i` of a group are paired, and term `2 * lanes + i`
  /// goes with them. A last group that is not whole has fewer lanes, and is
  /// filled up with zeros.
  static constexpr int64_t groupVectors = 3;

  /// A block of a panel starts with a row of each of these. Its terms follow,
  /// in the order of their steps. A block of a tile starts with `mostRows` of
  /// each, and then has each group of each row.
  enum Header : int64_t {
    /// What undoes the scaling.
    Factors,
    /// Minus the sum of the extra products.
    Corrections,
    /// Not zero if pairs would round too much.
    Unpaired,
    /// Of a row, until it is scaled.
    Scales,
    HeaderRows
  };

  /// Blocks of at most `depth` terms, or one group.
  PairLayout(int64_t lanes, int64_t terms, int64_t depth)
      : lanes(lanes), group(groupVectors * lanes), width(numVectors * lanes),
        terms(terms) {
    int64_t groups = llvm::divideCeilSigned(terms, group);
    blocks =
        llvm::divideCeilSigned(groups, std::max<int64_t>(depth / group, 1));
    blockTerms = llvm::divideCeilSigned(groups, blocks) * group;
  }

  /// The lanes of the group whose first term is `first`.
  int64_t getLanes(int64_t first) const {
    return std::min(lanes, llvm::divideCeilSigned(terms - first, groupVectors));
  }
  int64_t getFilledTerms() const {
    return llvm::divideCeilSigned(terms, groupVectors) * groupVectors;
  }
  int64_t getPanelBlockSize() const {
    return (HeaderRows + blockTerms) * width;
  }
  int64_t getPanelSize() const {
    return (HeaderRows * blocks + getFilledTerms()) * width;
  }
  /// The terms' scales come first.
  int64_t getFirstPanel() const {
    return llvm::divideCeilSigned(blocks * blockTerms, cacheLineLanes) *
           cacheLineLanes;
  }
  int64_t getSize(int64_t columns) const {
    return getFirstPanel() +
           llvm::divideCeilSigned(columns, width) * getPanelSize();
  }
  int64_t getTileBlockSize(int64_t rows) const {
    return HeaderRows * mostRows + rows * blockTerms;
  }

  int64_t lanes, group, width, terms;
  int64_t blocks, blockTerms;
};

/// A block of a row is paired only if the sum of its magnitudes is this many
/// times its norm, so that at least the square of this many terms count.
inline constexpr double leastRowSpread = 3;
/// And a block of a column only if fewer than those are next to nothing. So no
/// result is made of terms that are all far smaller than what it is rounded at.
inline constexpr int64_t mostTinyWeights = 8;
inline constexpr float tinyWeight = 0x1p-11F;

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_PAIRS_LAYOUT_H
