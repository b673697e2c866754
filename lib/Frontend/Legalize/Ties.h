//===- Ties.h - Sizes of the inputs that share a name -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_LEGALIZE_TIES_H
#define ONNXCC_LIB_FRONTEND_LEGALIZE_TIES_H

#include "onnxcc/Frontend/Symbolic/Dim.h"

namespace onnxcc::legalize {

class Legalizer;

/// A name is only a hint that sizes are equal. It is taken up, with a check,
/// where two of them would otherwise be broadcast against each other.
class Ties {
public:
  explicit Ties(Legalizer &legalizer) : legalizer(legalizer) {}

  void meet(Dim a, Dim b);

  /// Whether sizes are tied too where they are whole extents, and so may well
  /// be 1. That needs a general program, and saves little in a large model.
  bool bindsPlainSizes = false;

private:
  void tieIfNamedAlike(Dim a, Dim b);
  void check(const Atom &size, const Atom &expected);

  Legalizer &legalizer;
  /// What each extent has been broadcast against.
  llvm::DenseMap<std::pair<const Sum *, int64_t>, Dims> partners;
};

} // namespace onnxcc::legalize

#endif // ONNXCC_LIB_FRONTEND_LEGALIZE_TIES_H
