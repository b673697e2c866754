//===- Window.cpp - The attributes that say how a window moves ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Window.h"

using namespace mlir;

namespace onnxcc::legalize {

Ints getWindowList(Node &node, StringRef name, size_t length, int64_t low) {
  IntsRef given = node.getInts(name);
  if (!given.empty())
    node.checkLength(name, given.size(), length);
  for (int64_t value : given)
    node.checkRange("an entry of " + name.str(), value, low);
  return given.empty() || node.hasFailed() ? Ints(length, low) : Ints(given);
}

WindowAttrs::WindowAttrs(Node &node, size_t rank)
    : strides(getWindowList(node, "strides", rank, 1)),
      dilations(getWindowList(node, "dilations", rank, 1)),
      before(getWindowList(node, "pads", 2 * rank, 0)),
      after(ArrayRef(before).take_back(rank)) {
  before.resize(rank);
}

Expr WindowAttrs::getPositions(int64_t axis, ArrayRef<Expr> kernel,
                               ArrayRef<Expr> counts) const {
  Node &node = kernel[axis].getNode();
  auto rank = static_cast<int64_t>(kernel.size());
  return (node.iota(kernel[axis]) * dilations[axis]).along(axis, 2 * rank) +
         (node.iota(counts[axis]) * strides[axis]).along(axis, rank);
}

Expr WindowAttrs::getCount(int64_t axis, Expr size, Expr kernel) const {
  Expr span = (kernel - 1) * dilations[axis] + 1;
  return (size + (before[axis] + after[axis] + strides[axis]) - span) /
         strides[axis];
}

} // namespace onnxcc::legalize
