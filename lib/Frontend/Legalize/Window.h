//===- Window.h - The attributes that say how a window moves ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_LEGALIZE_WINDOW_H
#define ONNXCC_LIB_FRONTEND_LEGALIZE_WINDOW_H

#include "onnxcc/Frontend/Legalize/Node.h"

namespace onnxcc::legalize {

/// A list attribute with `length` entries, which are `low` if it is absent or
/// wrong. None may be less than `low`.
Ints getWindowList(Node &node, llvm::StringRef name, size_t length,
                   int64_t low);

struct WindowAttrs {
  WindowAttrs(Node &node, size_t rank);

  /// Where each element of each window lies along `axis` of the padded input.
  /// The axes of the result are those of `kernel` and then those of `counts`.
  Expr getPositions(int64_t axis, llvm::ArrayRef<Expr> kernel,
                    llvm::ArrayRef<Expr> counts) const;
  /// How many windows of extent `kernel` there are along `axis`.
  Expr getCount(int64_t axis, Expr size, Expr kernel) const;

  Ints strides, dilations, before, after;
};

} // namespace onnxcc::legalize

#endif // ONNXCC_LIB_FRONTEND_LEGALIZE_WINDOW_H
