//===- ControlFlow.cpp - If, Loop and Scan --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

using namespace mlir;

namespace onnxcc::legalize {

static bool isUnranked(Expr x) {
  return x && isa<UnrankedTensorType>(x.getType());
}

/// It forks if its branches differ in rank, or if one is invalid.
static Exprs expandIf(Node &node) {
  std::optional<int64_t> condition = node.input(0).getConstant();
  if (!condition && !node.choice) {
    for (auto &[name, graph] : node.graphs)
      node.checkRange("the number of inputs of " + name.str(),
                      static_cast<int64_t>(graph.numInputs), 0, 0);
    if (!node.canFork())
      return node.keep();
    Exprs results;
    if (node.attempt(
            [&] { return llvm::none_of(results = node.keep(), isUnranked); }))
      return results;
    Expr size = node.input(0).apply("Size");
    node.require(equal(size, 1), "cond has {0} elements, expected 1", size);
    Expr holds = node.input(0).reshape({});
    return node.fork({{1, holds}, {0, ~holds}});
  }
  const Graph &taken =
      node.graphs[(node.choice ? *node.choice : *condition) ? "then_branch"
                                                            : "else_branch"];
  if (taken.numOutputs != node.outputs.size())
    return node.refuse("the subgraph has " + Twine(taken.numOutputs) +
                       " outputs, expected " + Twine(node.outputs.size()));
  return node.callUnranked(taken, {});
}

//===----------------------------------------------------------------------===//
// Loop
//===----------------------------------------------------------------------===//

/// The most iterations after which the carried values must keep their ranks.
static constexpr int64_t maxPeeled = 4;

static Expr toScalar(Expr x) { return x && x.rank() != 0 ? x.reshape({}) : x; }

static bool declaresVector(const Graph &graph, size_t input) {
  if (!graph.hints || input >= graph.hints.size())
    return false;
  auto hint = dyn_cast<TypeAttr>(graph.hints[input]);
  auto type = hint ? dyn_cast<RankedTensorType>(hint.getValue()) : nullptr;
  return type && type.getRank() == 1;
}

static std::optional<int64_t> getRank(Expr x) {
  auto type = dyn_cast<RankedTensorType>(x.getType());
  return type ? std::optional(type.getRank()) : std::nullopt;
}

/// One iteration. The counter and the condition are scalars, in front of the
/// carried values.
static Exprs iterate(Node &node, const Graph &body, ArrayRef<Expr> given) {
  Exprs arguments(given);
  for (size_t index : {0, 1})
    if (declaresVector(body, index))
      arguments[index] = arguments[index].unsqueeze({0});
  Exprs results = node.callUnranked(body, arguments);
  for (auto [index, result] : llvm::enumerate(results))
    result = node.settleRank(result, index + 1 < given.size()
                                         ? getRank(given[index + 1])
                                         : std::nullopt);
  results[0] = toScalar(results[0]);
  return results;
}

static Exprs peel(Node &node, const Graph &body, ArrayRef<Expr> inputs,
                  int64_t numDone);

/// What is left of the loop after `numDone` iterations. In the typed op, a
/// value that starts as an optional stays one.
static Exprs emitLoop(Node &node, const Graph &body, ArrayRef<Expr> inputs,
                      int64_t numDone) {
  SmallVector<bool> isWrapped(inputs.size() - 2);
  std::optional<size_t> changing;
  auto adapted = [&](ArrayRef<Expr> given) {
    Exprs arguments(given);
    if (numDone != 0)
      arguments[0] = arguments[0] + numDone;
    Exprs results = iterate(node, body, arguments);
    for (auto [index, wraps] : llvm::enumerate(isWrapped)) {
      Expr before = given[index + 2], &after = results[index + 1];
      wraps = isa<onnx::OptionalType>(before.getType()) &&
              !isa<onnx::OptionalType>(after.getType());
      after = wraps ? after.apply("Optional") : after;
      if (!node.hasFailed() && getRank(before) && getRank(after) &&
          getRank(before) != getRank(after)) {
        changing = index;
        node.setFailed();
      }
    }
    return results;
  };
  node.inputs = Exprs(inputs);
  node.graphs["body"] =
      node.makeGraph(body.numInputs, body.numOutputs, adapted);
  Exprs results = node.keep();
  if (changing) {
    node.setFailed(false);
    if (numDone < maxPeeled)
      return peel(node, body, inputs, numDone);
    node.error() << "carried value " << *changing
                 << " still changes its rank after " << maxPeeled
                 << " iterations";
  }
  for (auto [wraps, result] : llvm::zip(isWrapped, results))
    result = wraps ? result.apply("OptionalGetElement") : result;
  return results;
}

/// Takes one iteration out of the loop, if the loop has any.
static Exprs peel(Node &node, const Graph &body, ArrayRef<Expr> inputs,
                  int64_t numDone) {
  Expr limit = inputs[0], yes = node.scalar(1, node.getTypes().getI1Type());
  ArrayRef<Expr> state = inputs.drop_front(2);
  auto runFirst = [&] {
    Exprs arguments = {node.integer(numDone), yes};
    llvm::append_range(arguments, state);
    return iterate(node, body, arguments);
  };
  auto some = [&](ArrayRef<Expr>) {
    Exprs first = runFirst(), next = {limit ? limit - 1 : limit};
    llvm::append_range(next, ArrayRef(first).take_front(state.size() + 1));
    Exprs results = emitLoop(node, body, next, numDone + 1);
    for (auto [rest, item] : llvm::drop_begin(
             llvm::zip(results, llvm::drop_begin(first)), state.size()))
      rest = concat(
          {item.unsqueeze({0}), rest.reshape({rest.size(0), item.sizes()})}, 0);
    return results;
  };
  SmallVector<Facts> items;
  node.tryOut([&] {
    for (Expr item : llvm::drop_begin(runFirst(), state.size() + 1))
      items.push_back(item.getFacts());
  });
  auto none = [&](ArrayRef<Expr>) {
    Exprs results(state);
    for (const Facts &item : items) {
      Ints shape = {0};
      for (Dim dim : item.shape)
        shape.push_back(dim.isConstant() ? dim.getConstant() : 0);
      results.push_back(
          node.scalar(0, item.elementType).expand({node.ints(shape)}));
    }
    return results;
  };
  size_t count = body.numOutputs - 1;
  Expr starts = (limit ? limit > 0 : yes) & (inputs[1] ? inputs[1] : yes);
  return node.emit(count, "If", {starts}, {},
                   {{"then_branch", node.makeGraph(0, count, some)},
                    {"else_branch", node.makeGraph(0, count, none)}});
}

static Exprs expandLoop(Node &node) {
  Graph body = node.graphs["body"];
  size_t numCarried = node.inputs.size() - 2;
  if (body.numInputs != node.inputs.size())
    return node.refuse("body has " + Twine(body.numInputs) +
                       " inputs, expected " + Twine(node.inputs.size()));
  if (body.numOutputs <= std::max(numCarried, node.outputs.size()))
    return node.refuse("body has " + Twine(body.numOutputs) +
                       " outputs, expected " +
                       Twine(std::max(numCarried, node.outputs.size()) + 1));
  node.outputs.resize(body.numOutputs - 1,
                      node.getTypes().getType<onnx::UnknownType>());
  Exprs inputs = node.inputs;
  for (size_t index : {0, 1})
    inputs[index] = toScalar(inputs[index]);
  // A body that never runs need not be valid.
  if (inputs[0] && inputs[0].getConstant() == 0 &&
      node.outputs.size() == numCarried) {
    node.ignore({"cond"});
    return Exprs(ArrayRef(inputs).drop_front(2));
  }
  return emitLoop(node, body, inputs, /*numDone=*/0);
}

//===----------------------------------------------------------------------===//
// Scan
//===----------------------------------------------------------------------===//

/// A list attribute with `length` entries, which are 0 if it is absent.
static Ints getEntries(Node &node, StringRef name, size_t length) {
  Ints entries(node.getInts(name));
  if (!entries.empty())
    node.checkLength(name, entries.size(), length);
  entries.resize(length);
  return entries;
}

/// The number of state variables.
static std::optional<size_t> checkScan(Node &node, size_t numInputs) {
  int64_t numScanned = node.getInt("num_scan_inputs");
  if (!node.checkRange("num_scan_inputs", numScanned, 1,
                       static_cast<int64_t>(numInputs)))
    return std::nullopt;
  size_t numStates = numInputs - numScanned;
  size_t least = std::max(numStates, node.outputs.size());
  if (size_t count = node.graphs["body"].numOutputs; count < least)
    node.error() << "body has " << count << " outputs, expected " << least;
  return node.hasFailed() ? std::nullopt : std::optional(numStates);
}

/// Runs the body over the first `count` entries of the first axis of `inputs`.
static Exprs scan(Node &node, Expr count, ArrayRef<Expr> states,
                  ArrayRef<Expr> inputs, IntsRef isReversed) {
  const Graph &body = node.graphs["body"];
  return node.loop(count, states, body.numOutputs - states.size(),
                   [&](Expr step, ArrayRef<Expr> state) {
                     Exprs arguments(state);
                     for (auto [x, reverses] : llvm::zip(inputs, isReversed))
                       arguments.push_back(
                           x.gather(0, reverses ? count - 1 - step : step));
                     return node.call(body, arguments);
                   });
}

static Exprs expandScan(Node &node) {
  std::optional<size_t> numStates = checkScan(node, node.inputs.size());
  if (!numStates)
    return {};
  Exprs inputs(ArrayRef(node.inputs).drop_front(*numStates));
  for (auto [x, axis] :
       llvm::zip(inputs, getEntries(node, "scan_input_axes", inputs.size()))) {
    if (!node.checkRank(x, "a scan input", 1) ||
        !node.checkRange("an axis to scan", axis, -x.rank(), x.rank() - 1))
      return {};
    x = x.moveAxis(axis, 0);
    x = x.withExtent(0, inputs[0].size(0));
  }
  Exprs results = scan(
      node, inputs[0].size(0), ArrayRef(node.inputs).take_front(*numStates),
      inputs, getEntries(node, "scan_input_directions", inputs.size()));
  size_t numStacked = results.size() - *numStates;
  for (auto [y, axis, isReversed] :
       llvm::zip(llvm::drop_begin(results, *numStates),
                 getEntries(node, "scan_output_axes", numStacked),
                 getEntries(node, "scan_output_directions", numStacked)))
    if (node.checkRange("an output's axis", axis, -y.rank(), y.rank() - 1))
      y = (isReversed ? y.reverse(0) : y).moveAxis(0, axis);
  return results;
}

/// Opset 8 scans each entry of a batch apart, up to a length of its own.
static Exprs expandBatchedScan(Node &node) {
  Expr lengths = node.input(0);
  ArrayRef<Expr> operands = ArrayRef(node.inputs).drop_front();
  std::optional<size_t> numStates = checkScan(node, operands.size());
  if (!numStates)
    return {};
  for (Expr x : operands.drop_front(*numStates))
    if (!node.checkRank(x, "a scan input", 2))
      return {};
  Ints isReversed =
      getEntries(node, "directions", operands.size() - *numStates);
  Expr longest = operands.back().size(1);
  auto scanEntry = [&](Expr entry, ArrayRef<Expr>) {
    Exprs parts;
    for (Expr x : operands)
      parts.push_back(x.gather(0, entry));
    Expr count = lengths.gather(0, entry);
    Exprs results = scan(node, count, ArrayRef(parts).take_front(*numStates),
                         ArrayRef(parts).drop_front(*numStates), isReversed);
    for (Expr &y : llvm::drop_begin(results, *numStates))
      y = y.pad(0, 0, longest - count, {}).withExtent(0, longest);
    return results;
  };
  return node.loop(operands.back().size(0), {}, node.graphs["body"].numOutputs,
                   scanEntry);
}

/// The lengths come first, where the newest form has no optional input.
static void upgradeBatchedScan(Node &node) {
  if (!node.input(0) && node.checkRank(node.inputs.back(), "a scan input", 2))
    node.setInput(
        0, node.inputs.back().size(1).expand({node.inputs.back().size(0)}));
}

void populateStandardControlFlow(Operators &operators) {
  operators.upgrade({"Scan"}, {8, 8}, upgradeBatchedScan);

  operators.expand({"If"}, expandIf);
  operators.expand({"Loop"}, expandLoop);
  operators.expand({"Scan"}, expandScan);
  operators.expand({"Scan"}, {8, 8}, expandBatchedScan);
}

} // namespace onnxcc::legalize
