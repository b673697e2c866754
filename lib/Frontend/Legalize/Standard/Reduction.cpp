//===- Reduction.cpp - Old forms of reductions ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

using namespace mlir;

namespace onnxcc::legalize {

void populateStandardReduction(Operators &operators) {
  operators.upgrade({"ReduceSum"}, {1, 12}, attributeToInput("axes", 1));
  operators.upgrade({"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp",
                     "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd",
                     "ReduceSumSquare"},
                    {1, 17}, attributeToInput("axes", 1));
}

} // namespace onnxcc::legalize
