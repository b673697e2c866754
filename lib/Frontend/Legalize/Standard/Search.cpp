//===- Search.cpp - Operators that look for elements ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

using namespace mlir;

namespace onnxcc::legalize {

static Exprs expandUnique(Node &node) {
  if (!node.has("axis"))
    node.setInput(0, node.input(0).flatten());
  return node.keep();
}

void populateStandardSearch(Operators &operators) {
  operators.upgrade({"TopK"}, {1, 9}, attributeToInput("k", 1));
  operators.expand({"Unique"}, expandUnique);
}

} // namespace onnxcc::legalize
