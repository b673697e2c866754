//===- Reshape.cpp - Old forms of reshapes --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

using namespace mlir;

namespace onnxcc::legalize {

/// Without axes, each extent that may be 1 doubles the choices.
static Exprs expandSqueeze(Node &node) {
  Expr x = node.input(0), given = node.input(1);
  if (!node.canFork() || (given && !product(given.getFacts().shape).is(0)))
    return node.keep();
  Ints ones, open;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    Condition isOne = x.dim(axis) == 1;
    if (node.choice ? *node.choice >> axis & 1 : isOne.isTrue())
      ones.push_back(axis);
    else if (!node.choice && !isOne.isFalse())
      open.push_back(axis);
  }
  constexpr size_t maxOpen = 5;
  if (node.choice)
    return {x.squeeze(ones)};
  if (open.empty() || open.size() > maxOpen || x.rank() >= 64)
    return node.keep();
  SmallVector<Choice> choices = {
      {0, node.scalar(1, node.getTypes().getI1Type())}};
  for (int64_t axis : ones)
    choices[0].label |= int64_t{1} << axis;
  for (int64_t axis : open) {
    Expr isOne = equal(x.size(axis), 1);
    for (const Choice &earlier : std::exchange(choices, {}))
      choices.append(
          {{earlier.label, earlier.condition & ~isOne},
           {earlier.label | int64_t{1} << axis, earlier.condition & isOne}});
  }
  return node.fork(choices);
}

void populateStandardReshape(Operators &operators) {
  operators.upgrade({"Reshape"}, {1, 4}, attributeToInput("shape", 1));
  operators.upgrade({"Squeeze", "Unsqueeze"}, {1, 12},
                    attributeToInput("axes", 1));

  operators.expand({"Squeeze"}, expandSqueeze);
}

} // namespace onnxcc::legalize
