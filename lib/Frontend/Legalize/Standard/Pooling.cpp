//===- Pooling.cpp - MaxUnpool and old forms of pooling -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"
#include "../Window.h"

#include <cmath>

using namespace mlir;

namespace onnxcc::legalize {

/// In opset 1, `p` is a float.
static void upgradeLpPool(Node &node) {
  double p = node.getFloat("p");
  if (p >= 1 && p <= INT32_MAX && p == std::floor(p))
    node.set({"p", static_cast<int64_t>(p)});
  else
    node.error() << "p is " << p << ", expected a whole number";
  if (node.type == "LpPool" && !node.has("kernel_shape"))
    node.set({"kernel_shape", IntsRef()});
}

/// The indices count in the result's shape, which `output_shape` overrides.
static Exprs expandMaxUnpool(Node &node) {
  Expr x = node.input(0), indices = node.input(1), wanted = node.input(2);
  if (!node.checkRank(x, "X", 3) ||
      !node.checkRank(indices, "I", x.rank(), x.rank()))
    return {};
  int64_t rank = x.rank() - 2;
  WindowAttrs window(node, rank);
  Expr kernel = node.ints(getWindowList(node, "kernel_shape", rank, 1));
  Expr shape = node.list(
      {x.sizes(0, 2), (x.sizes(2) - 1) * node.ints(window.strides) + kernel -
                          node.ints(window.before) - node.ints(window.after)});
  if (wanted)
    shape = wanted.reshape({rank + 2});
  return {x.like(0)
              .expand({shape})
              .flatten()
              .apply("ScatterElements", {indices.flatten(), x.flatten()})
              .reshape({shape})};
}

void populateStandardPooling(Operators &operators) {
  operators.upgrade({"GlobalLpPool", "LpPool"}, {1, 1}, upgradeLpPool);
  operators.expand({"MaxUnpool"}, expandMaxUnpool);
}

} // namespace onnxcc::legalize
