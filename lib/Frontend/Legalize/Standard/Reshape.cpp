//===- Reshape.cpp - Old forms of reshapes --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

using namespace mlir;

namespace onnxcc::legalize {

void populateStandardReshape(Operators &operators) {
  operators.upgrade({"Reshape"}, {1, 4}, attributeToInput("shape", 1));
  operators.upgrade({"Squeeze", "Unsqueeze"}, {1, 12},
                    attributeToInput("axes", 1));
}

} // namespace onnxcc::legalize
