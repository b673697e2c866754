//===- Training.cpp - The optimizers --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

using namespace mlir;

namespace onnxcc::legalize {

/// Updates one tensor from its rate, the step's number, its gradient and its
/// state. Gives the new tensor and the new state.
using Update = Exprs (*)(Node &, Expr rate, Expr step, Expr x, Expr gradient,
                         ArrayRef<Expr> state);

/// The inputs after the rate and the step are all tensors, all gradients, and
/// then each kind of state for all tensors. So are the outputs, less gradients.
static Exprs optimize(Node &node, size_t numStates, Update update) {
  ArrayRef<Expr> inputs = ArrayRef(node.inputs).drop_front(2);
  size_t count = inputs.size() / (2 + numStates);
  if (inputs.size() % (2 + numStates) != 0)
    return node.refuse("has " + Twine(inputs.size()) +
                       " inputs after R and T, expected a multiple of " +
                       Twine(2 + numStates));
  if (node.outputs.size() != count * (1 + numStates))
    return node.refuse("has " + Twine(node.outputs.size()) +
                       " outputs, expected " + Twine(count * (1 + numStates)));
  Exprs outputs(node.outputs.size());
  for (size_t index = 0; index < count; ++index) {
    Expr x = inputs[index];
    Expr gradient =
        inputs[count + index] + node.getFloat("norm_coefficient") * x;
    Exprs state;
    for (size_t kind = 0; kind < numStates; ++kind)
      state.push_back(inputs[(2 + kind) * count + index]);
    for (auto [kind, result] : llvm::enumerate(
             update(node, node.input(0).reshape({}).castLike(x),
                    node.input(1).reshape({}).castLike(x), x, gradient, state)))
      outputs[kind * count + index] = result;
  }
  return outputs;
}

static Exprs updateAdagrad(Node &node, Expr rate, Expr step, Expr x,
                           Expr gradient, ArrayRef<Expr> state) {
  rate = rate / (1 + step * node.getFloat("decay_factor"));
  Expr squares = state[0] + gradient * gradient;
  return {x - rate * gradient /
                  (squares.apply("Sqrt") + node.getFloat("epsilon")),
          squares};
}

static Exprs updateAdam(Node &node, Expr rate, Expr step, Expr x, Expr gradient,
                        ArrayRef<Expr> state) {
  double alpha = node.getFloat("alpha"), beta = node.getFloat("beta");
  Expr mean = alpha * state[0] + (1 - alpha) * gradient;
  Expr squares = beta * state[1] + (1 - beta) * gradient * gradient;
  auto filled = [&](double decay) { return 1 - combine("Pow", decay, step); };
  rate =
      where(step > 0, rate * filled(beta).apply("Sqrt") / filled(alpha), rate);
  Expr next =
      x - rate * mean / (squares.apply("Sqrt") + node.getFloat("epsilon"));
  return {(1 - node.getFloat("norm_coefficient_post")) * next, mean, squares};
}

static Exprs updateMomentum(Node &node, Expr rate, Expr step, Expr x,
                            Expr gradient, ArrayRef<Expr> state) {
  node.checkChoice("mode", {"standard", "nesterov"});
  double alpha = node.getFloat("alpha");
  Expr velocity = alpha * state[0] +
                  where(step > 0, node.getFloat("beta"), x.like(1)) * gradient;
  bool looksAhead = node.getString("mode") == "nesterov";
  return {x - rate * (looksAhead ? gradient + alpha * velocity : velocity),
          velocity};
}

void populateStandardTraining(Operators &operators) {
  operators.expand({"ai.onnx.preview.training.Adagrad"},
                   [](Node &node) { return optimize(node, 1, updateAdagrad); });
  operators.expand({"ai.onnx.preview.training.Adam"},
                   [](Node &node) { return optimize(node, 2, updateAdam); });
  operators.expand({"ai.onnx.preview.training.Momentum"}, [](Node &node) {
    return optimize(node, 1, updateMomentum);
  });
}

} // namespace onnxcc::legalize
