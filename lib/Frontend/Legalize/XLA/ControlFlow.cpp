//===- ControlFlow.cpp - XLA's loops, branches and assertions -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "XLA.h"

#include "onnxcc/Frontend/Legalize/Payload.h"

using namespace mlir;

namespace onnxcc::legalize {

static Expr checkPredicate(Node &node, Expr x) {
  if (x.getType() != RankedTensorType::get({}, node.getTypes().getI1Type()))
    node.error() << "the condition has type " << describeType(x.getType())
                 << ", expected one bool";
  return x;
}

static Exprs expandWhile(Node &node) {
  size_t count = node.inputs.size();
  const Graph *condition = getRegion(node, 0, count, 1),
              *body = getRegion(node, 1, count, count);
  if (node.hasFailed() || count == 0)
    return {};
  auto goesOn = [&](ArrayRef<Expr> state) {
    return checkPredicate(node, node.call(*condition, state).front());
  };
  auto step = [&](ArrayRef<Expr> arguments) {
    Exprs next = node.call(*body, arguments.drop_front(2));
    for (auto [after, before] : llvm::zip(next, arguments.drop_front(2)))
      after = match(after, before);
    next.insert(next.begin(), goesOn(next));
    return next;
  };
  Exprs operands = {Expr(), goesOn(node.inputs)};
  llvm::append_range(operands, node.inputs);
  return node.emit(count, "Loop", operands, {},
                   {{"body", node.makeGraph(count + 2, count + 1, step)}});
}

static Exprs branch(Node &node, Expr condition,
                    const std::function<Exprs()> &ifTrue,
                    const std::function<Exprs()> &ifFalse) {
  size_t count = node.outputs.size();
  if (count == 0)
    return {};
  return node.emit(
      count, "If", {condition}, {},
      {{"then_branch",
        node.makeGraph(0, count, [&](ArrayRef<Expr>) { return ifTrue(); })},
       {"else_branch",
        node.makeGraph(0, count, [&](ArrayRef<Expr>) { return ifFalse(); })}});
}

static Exprs callRegion(Node &node, size_t index,
                        ArrayRef<Expr> arguments = {}) {
  const Graph *region =
      getRegion(node, index, arguments.size(), node.outputs.size());
  return region ? node.call(*region, arguments) : Exprs();
}

/// Runs one of the branches from `begin` up to `end`. An index out of range
/// means the last.
static Exprs choose(Node &node, Expr index, size_t begin, size_t end) {
  if (end <= begin + 1)
    return callRegion(node, begin);
  size_t middle = (begin + end) / 2;
  return branch(
      node, (index >= 0) & (index < middle),
      [&] { return choose(node, index, begin, middle); },
      [&] { return choose(node, index, middle, end); });
}

/// A `chlo` op that is also known as a custom call needs no decomposition.
static Exprs expandComposite(Node &node) {
  // The decomposition has them built in.
  node.ignoreAllAttributes();
  if (StringRef name = node.getString("name"); name.consume_front("chlo.")) {
    std::string target = "mhlo." + (name == "top_k" ? "topk" : name.str());
    if (const Expansion *expansion = Operators::get().getExpansion(
            getFullName(payload::customCallDomain, target), 1))
      if (node.inputs.size() == 1 &&
          !isa<ComplexType>(node.input(0).getElementType()))
        return (*expansion)(node);
  }
  return callRegion(node, 0, node.inputs);
}

static Exprs expandShapeAssertion(Node &node) {
  if (node.inputs.empty())
    return node.refuse("has no condition");
  node.require(
      checkPredicate(node, node.input(0)), node.getString("error_message"),
      llvm::map_to_vector(ArrayRef(node.inputs).drop_front(), toIndex));
  return {};
}

void populateXLAControlFlow(Operators &operators) {
  auto identity = [](Node &node) {
    node.ignoreAllAttributes();
    return node.inputs;
  };
  addXlaOp(operators, {"argument", "optimization_barrier"}, anyCount, identity);
  addCustomCall(operators,
                {"Sharding", "annotate_device_placement", "LayoutConstraint",
                 "xla.sdy.FuncResultSharding"},
                anyCount, identity);
  addCustomCall(operators, {"shape_assertion"}, anyCount, expandShapeAssertion);
  // A token only orders effects, and is imported as an empty tensor.
  addXlaOp(operators, {"after_all", "create_token"}, anyCount, [](Node &node) {
    return Exprs{node.ints({}).cast(node.getTypes().getI1Type())};
  });
  addXlaOp(operators, {"case"}, 1, [](Node &node) {
    return choose(node, toIndex(node.input(0)), 0, node.graphs.size());
  });
  addXlaOp(operators, {"composite"}, anyCount, expandComposite);
  addXlaOp(operators, {"if"}, 1, [](Node &node) {
    return branch(
        node, checkPredicate(node, node.input(0)),
        [&] { return callRegion(node, 0); },
        [&] { return callRegion(node, 1); });
  });
  addXlaOp(operators, {"while"}, anyCount, expandWhile);
}

} // namespace onnxcc::legalize
