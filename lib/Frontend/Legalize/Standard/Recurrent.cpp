//===- Recurrent.cpp - RNN, GRU and LSTM ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each direction is a Loop over time. The inputs of all steps are multiplied by
// their weights before it, in one MatMul.
//
//===----------------------------------------------------------------------===//

#include "../Recurrent.h"
#include "../Operators.h"

#include "onnxcc/Support/Text.h"

using namespace mlir;

namespace onnxcc::legalize {

namespace {
struct Activation {
  StringLiteral name;
  /// The defaults of the parameters that it takes.
  std::optional<double> alpha, beta;

  Expr operator()(Expr x) const {
    if (name == "Affine")
      return x * alpha.value_or(1) + beta.value_or(0);
    if (name == "ScaledTanh")
      return (x * beta.value_or(1)).apply("Tanh") * alpha.value_or(1);
    SmallVector<Attr> attrs;
    if (alpha)
      attrs.emplace_back("alpha", *alpha);
    if (beta)
      attrs.emplace_back("beta", *beta);
    return x.apply(name, {}, attrs);
  }
};

/// One direction of a node.
struct Cell {
  Node &node;
  ArrayRef<Activation> activations;
  Expr hiddenSize;
  /// R, transposed.
  Expr recurrence;
  /// The part of a GRU's bias that the reset gate scales.
  Expr resetBias;
  Expr peepholes;
  /// Multiplies the hidden state by `recurrence`.
  std::function<Expr(Expr)> recall = {};

  Expr gates(Expr x, int64_t first, int64_t count = 1) const {
    return x.slice(-1, hiddenSize * first, hiddenSize * (first + count));
  }
  Expr activate(size_t index, Expr x) const {
    double limit = node.getFloat("clip");
    return activations[index](node.has("clip") ? x.clip(-limit, limit) : x);
  }
};

/// What sets the three operators apart.
struct Kind {
  int64_t numGates;
  size_t numStates;
  SmallVector<StringRef, 3> activations;
  /// The next state, from the weighted input and the present state.
  Exprs (*step)(const Cell &, Expr, ArrayRef<Expr>);
  QuantizedProduct multiply = {};
};
} // namespace

static Exprs stepRNN(const Cell &cell, Expr x, ArrayRef<Expr> state) {
  return {cell.activate(0, x + cell.recall(state[0]))};
}

static Exprs stepGRU(const Cell &cell, Expr x, ArrayRef<Expr> state) {
  Expr h = state[0], last = cell.gates(cell.recurrence, 2);
  Expr both = cell.activate(
      0, cell.gates(x, 0, 2) + matmul(h, cell.gates(cell.recurrence, 0, 2)));
  Expr update = cell.gates(both, 0), reset = cell.gates(both, 1);
  Expr recalled = cell.node.getInt("linear_before_reset")
                      ? reset * (matmul(h, last) + cell.resetBias)
                      : matmul(reset * h, last) + cell.resetBias;
  Expr candidate = cell.activate(1, cell.gates(x, 2) + recalled);
  return {(1 - update) * candidate + update * h};
}

static Exprs stepLSTM(const Cell &cell, Expr x, ArrayRef<Expr> state) {
  Expr all = x + cell.recall(state[0]);
  auto gate = [&](int64_t index, Expr memory) {
    Expr sum = cell.gates(all, index);
    if (cell.peepholes)
      sum = sum + cell.gates(cell.peepholes, index) * memory;
    return cell.activate(0, sum);
  };
  Expr input = gate(0, state[1]);
  Expr forget =
      cell.node.getInt("input_forget") ? 1 - input : gate(2, state[1]);
  Expr memory =
      forget * state[1] + input * cell.activate(1, cell.gates(all, 3));
  return {gate(1, memory) * cell.activations[2](memory), memory};
}

/// The activations of all directions. Each takes the next values of
/// `activation_alpha` and `activation_beta` if it has such parameters.
static SmallVector<Activation> getActivations(Node &node, const Kind &kind,
                                              int64_t numDirections) {
  static const Activation known[] = {
      {"Affine", 1, 0},          {"Elu", 1, {}},
      {"HardSigmoid", 0.2, 0.5}, {"LeakyRelu", 0.01, {}},
      {"Relu", {}, {}},          {"ScaledTanh", 1, 1},
      {"Sigmoid", {}, {}},       {"Softplus", {}, {}},
      {"Softsign", {}, {}},      {"Tanh", {}, {}},
      {"ThresholdedRelu", 1, {}}};
  SmallVector<StringRef> names = node.getStrings("activations");
  if (names.empty())
    for (int64_t direction = 0; direction < numDirections; ++direction)
      llvm::append_range(names, kind.activations);
  if (names.size() != 2 * kind.activations.size())
    node.checkLength("activations", names.size(),
                     numDirections * kind.activations.size());

  auto take = [](std::optional<double> &parameter, ArrayRef<float> &values) {
    if (parameter && !values.empty())
      parameter = values.consume_front();
  };
  ArrayRef<float> alphas = node.getFloats("activation_alpha");
  ArrayRef<float> betas = node.getFloats("activation_beta");
  SmallVector<Activation> activations;
  for (StringRef name : names) {
    const Activation *found = llvm::find_if(known, [&](const Activation &x) {
      return name.equals_insensitive(x.name);
    });
    if (found == std::end(known)) {
      node.error() << "activations holds " << quote(name)
                   << ", which the standard does not define";
      break;
    }
    activations.push_back(*found);
    take(activations.back().alpha, alphas);
    take(activations.back().beta, betas);
  }
  return activations;
}

/// Checks the inputs, and puts time and directions before the batch.
static bool prepareInputs(Node &node, const Kind &kind, int64_t numDirections) {
  static constexpr std::pair<StringLiteral, int64_t> ranks[] = {
      {"X", 3},
      {"W", 3},
      {"R", 3},
      {"B", 2},
      {"sequence_lens", 1},
      {"initial_h", 3},
      {"initial_c", 3},
      {"P", 2}};
  for (auto [input, entry] : llvm::zip(node.inputs, ranks))
    if (!node.checkRank(input, entry.first, entry.second, entry.second))
      return false;
  if (node.checkRange("layout", node.getInt("layout"), 0, 1) &&
      node.getInt("layout"))
    for (size_t index : {0, 5, 6})
      if (node.input(index))
        node.setInput(index, node.input(index).moveAxis(0, 1));

  Expr x = node.input(0);
  int64_t axis = kind.multiply ? 1 : 2;
  Dim hidden = node.input(2).dim(axis), batch = x.dim(1);
  if (node.has("hidden_size"))
    node.checkExtent(node.input(2), "R", axis, node.getInt("hidden_size"));
  Dim rows = hidden * kind.numGates;
  auto getWeights = [&](Dim depth) {
    return kind.multiply ? Shape{numDirections, depth, rows}
                         : Shape{numDirections, rows, depth};
  };
  const Shape shapes[] = {{},
                          getWeights(x.dim(2)),
                          getWeights(hidden),
                          {numDirections, 2 * rows},
                          {batch},
                          {numDirections, batch, hidden},
                          {numDirections, batch, hidden},
                          {numDirections, 3 * hidden}};
  for (auto [input, entry, shape] : llvm::zip(node.inputs, ranks, shapes))
    for (auto [axis, extent] : llvm::enumerate(shape))
      node.checkExtent(input, entry.first, static_cast<int64_t>(axis), extent);
  return !node.hasFailed();
}

/// Gives the outputs of one direction, without an axis for it.
static Exprs runDirection(Node &node, const Kind &kind, int64_t direction,
                          bool isReversed, ArrayRef<Activation> activations) {
  auto pick = [&](size_t index) {
    return node.input(index) ? node.input(index).gather(0, direction).widen()
                             : Expr();
  };
  Expr x = node.input(0).widen(),
       hidden = node.input(2).size(kind.multiply ? 1 : 2);
  Expr steps = x.size(0), batch = x.size(1), lengths = node.input(4);
  if (lengths)
    lengths = lengths.toInt64().withExtent(0, batch).unsqueeze({1});
  // A quantized product rounds by the range of all sequences together. So they
  // must start together, and steps past the longest must not count.
  bool turnsEach = kind.multiply && lengths && isReversed;
  auto turnEach = [&](Expr y) {
    return turnsEach ? y.apply("ReverseSequence", {lengths.flatten()}) : y;
  };
  isReversed &= !turnsEach;
  if (kind.multiply && lengths)
    x = where(node.iota(steps).along(0, 3) < lengths.reduce("ReduceMax", {0}),
              turnEach(x), 0);
  Cell cell = {node,      activations, hidden, pick(2).transpose({1, 0}),
               x.like(0), pick(7)};
  cell.recall = [&](Expr h) {
    return kind.multiply ? kind.multiply(h, "R", direction)
                         : matmul(h, cell.recurrence);
  };
  Expr weighted = (kind.multiply ? kind.multiply(x, "W", direction)
                                 : matmul(x, pick(1).transpose({1, 0})))
                      .withExtent(2, hidden * kind.numGates);
  if (Expr bias = pick(3)) {
    Expr second = cell.gates(bias, kind.numGates, kind.numGates);
    if (kind.step == stepGRU) {
      cell.resetBias = cell.gates(second, 2);
      second = cell.gates(second, 0, 2).pad(0, 0, hidden, {});
    }
    weighted = weighted + (cell.gates(bias, 0, kind.numGates) + second);
  }
  Exprs initial;
  for (size_t index = 5; index < 5 + kind.numStates; ++index)
    initial.push_back(
        node.input(index)
            ? pick(index).withExtent(0, batch).withExtent(1, hidden)
            : x.like(0).expand({batch, hidden}));

  auto body = [&](Expr step, ArrayRef<Expr> state) {
    Expr time = isReversed ? steps - 1 - step : step;
    Exprs present(state);
    // A sequence that has ended leaves the range after one more step.
    if (kind.multiply && lengths)
      present[0] = where(time <= lengths, present[0], 0);
    Exprs next = kind.step(cell, weighted.gather(0, time), present);
    Expr y = lengths ? where(time < lengths, next[0], 0) : next[0];
    if (lengths)
      for (auto [after, before] : llvm::zip(next, state))
        after = where(time < lengths, after, before);
    if (node.hasOutput(0))
      next.push_back(y);
    return next;
  };
  Exprs results = node.loop(steps, initial, node.hasOutput(0), body);
  Expr all = results.back();
  if (node.hasOutput(0))
    all = isReversed ? all.reverse(0) : turnEach(all);
  Exprs outputs = {all};
  for (Expr state : ArrayRef(results).take_front(kind.numStates))
    outputs.push_back(lengths ? where(lengths > 0, state, 0) : state);
  return outputs;
}

static Exprs expandRecurrent(Node &node, const Kind &kind) {
  node.checkChoice("direction", {"forward", "reverse", "bidirectional"});
  StringRef way = node.getString("direction");
  int64_t numDirections = way == "bidirectional" ? 2 : 1;
  SmallVector<Activation> activations =
      getActivations(node, kind, numDirections);
  if (!prepareInputs(node, kind, numDirections))
    return {};

  SmallVector<Exprs> parts(1 + kind.numStates);
  for (int64_t direction = 0; direction < numDirections; ++direction) {
    Exprs outputs = runDirection(
        node, kind, direction, direction == 1 || way == "reverse",
        ArrayRef(activations).drop_front(direction * kind.activations.size()));
    for (auto [list, output] : llvm::zip(parts, outputs))
      list.push_back(output.castLike(node.input(0)));
  }
  Exprs outputs(parts.size());
  for (auto [index, output] : llvm::enumerate(outputs)) {
    if (!node.hasOutput(index))
      continue;
    output = stack(parts[index], -3);
    if (node.getInt("layout"))
      output = output.moveAxis(-2, 0);
  }
  return outputs;
}

Exprs expandQuantizedLSTM(Node &node, QuantizedProduct multiply) {
  if (!node.has("direction"))
    node.set({"direction", "forward"});
  return expandRecurrent(
      node, {4, 2, {"Sigmoid", "Tanh", "Tanh"}, stepLSTM, multiply});
}

/// The schema of opset 1 misspells the default.
static void upgradeGRU(Node &node) {
  if (node.getString("direction") == "foward")
    node.set({"direction", "forward"});
}

void populateStandardRecurrent(Operators &operators) {
  operators.upgrade({"GRU"}, {1, 2}, upgradeGRU);
  operators.upgrade({"GRU", "LSTM", "RNN"}, {1, 6},
                    dropAttribute("output_sequence"));

  operators.expand({"GRU"}, [](Node &node) {
    return expandRecurrent(node, {3, 1, {"Sigmoid", "Tanh"}, stepGRU});
  });
  operators.expand({"LSTM"}, [](Node &node) {
    return expandRecurrent(node, {4, 2, {"Sigmoid", "Tanh", "Tanh"}, stepLSTM});
  });
  operators.expand({"RNN"}, [](Node &node) {
    return expandRecurrent(node, {1, 1, {"Tanh"}, stepRNN});
  });
}

} // namespace onnxcc::legalize
