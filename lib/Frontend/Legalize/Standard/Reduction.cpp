//===- Reduction.cpp - Operators that reduce along axes or over windows ---===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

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

void populateStandardReduction(Operators &operators) {
  operators.upgrade({"GlobalLpPool", "LpPool"}, {1, 1}, upgradeLpPool);
  operators.upgrade({"ReduceSum"}, {1, 12}, attributeToInput("axes", 1));
  operators.upgrade({"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp",
                     "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd",
                     "ReduceSumSquare"},
                    {1, 17}, attributeToInput("axes", 1));
}

} // namespace onnxcc::legalize
