//===- Sequence.cpp - Sequences and optionals -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Exporters mostly use a sequence as a list whose length is known. Such a one
// is kept as a SequenceConstruct, which goes away once its items are taken out.
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Dialect/ONNX/Ops/Sequence.h"

using namespace mlir;

namespace onnxcc::legalize {

/// Longer sequences are built at run time.
static constexpr size_t maxListed = 1024;

static std::optional<Exprs> getItems(Expr sequence) {
  Operation *op = sequence.getValue().getDefiningOp();
  if (!isa_and_nonnull<onnx::SequenceConstructOp, onnx::SequenceEmptyOp>(op) ||
      op->getNumOperands() >= maxListed)
    return std::nullopt;
  Exprs items;
  for (Value item : op->getOperands())
    items.emplace_back(sequence.getNode(), item);
  return items;
}

static Type getItemElementType(Expr sequence) {
  return getElementTypeOrSelf(
      cast<onnx::SequenceType>(sequence.getType()).getElementType());
}

static Expr construct(Node &node, ArrayRef<Expr> items, Type elementType) {
  if (!items.empty())
    return node.emit("SequenceConstruct", items);
  return node.emit("SequenceEmpty", {},
                   {{"dtype", onnx::getElementTypeCode(elementType)}});
}

/// SequenceAt, SequenceErase and SequenceInsert.
static Exprs expandAccess(Node &node) {
  std::optional<Exprs> items = getItems(node.input(0));
  if (!items)
    return node.keep();
  bool inserts = node.type == "SequenceInsert";
  auto length = static_cast<int64_t>(items->size());
  int64_t last = inserts ? length : length - 1;
  std::optional<int64_t> position =
      node.inputs.back() ? node.inputs.back().getConstant() : last;
  if (!position)
    return node.keep();
  if (!node.checkRange("position", *position, -length, last))
    return {};
  Expr *place = items->begin() + *position + (*position < 0 ? length : 0);
  Type type = getItemElementType(node.input(0));
  if (node.type == "SequenceAt")
    return {*place};
  if (!inserts)
    items->erase(place);
  else if (node.input(1).getElementType() == type)
    items->insert(place, node.input(1));
  else
    return node.keep();
  return {construct(node, *items, type)};
}

static Exprs expandSequenceLength(Node &node) {
  std::optional<Exprs> items = getItems(node.input(0));
  return items ? Exprs{node.integer(items->size())} : node.keep();
}

static Exprs expandConcatFromSequence(Node &node) {
  std::optional<Exprs> items = getItems(node.input(0));
  if (!items)
    return node.keep();
  if (items->empty())
    return node.refuse("the sequence is empty, expected at least 1 tensor");
  int64_t axis = node.getInt("axis");
  return {node.getInt("new_axis")
              ? stack(*items, axis)
              : node.emit("Concat", *items, {{"axis", axis}})};
}

/// A sequence for each of `elementTypes`, to which `body` gives an item for
/// each number below `count`.
static Exprs generate(Node &node, Expr count, ArrayRef<Type> elementTypes,
                      function_ref<Exprs(Expr)> body) {
  auto append = [&](Expr number, ArrayRef<Expr> sequences) {
    Exprs longer;
    for (auto [sequence, item] : llvm::zip(sequences, body(number)))
      longer.push_back(sequence.apply("SequenceInsert", {item}));
    return longer;
  };
  Exprs sequences;
  for (Type type : elementTypes)
    sequences.push_back(construct(node, {}, type));
  std::optional<int64_t> known = count.getConstant();
  if (!known || static_cast<size_t>(*known) >= maxListed)
    return node.loop(count, sequences, 0, append);

  SmallVector<Exprs> lists(elementTypes.size());
  for (int64_t number = 0; number < *known; ++number)
    for (auto [list, item] : llvm::zip(lists, body(node.integer(number))))
      list.push_back(item);
  for (auto [sequence, list, type] : llvm::zip(sequences, lists, elementTypes))
    sequence = construct(node, list, type);
  return sequences;
}

static Exprs expandSplitToSequence(Node &node) {
  Expr x = node.input(0), split = node.input(1);
  if (node.input("split"))
    node.ignore({"keepdims"});
  int64_t axis = node.getAxis("axis", x.rank());
  if (!node.checkRank(split, "split", 0, 1))
    return {};
  Type type = x.getElementType();
  if (!split)
    return generate(node, x.size(axis), type, [&](Expr number) {
      Expr item = x.gather(axis, number);
      return Exprs{node.getInt("keepdims") ? item.unsqueeze({axis}) : item};
    });
  split = split.toInt64();
  if (split.rank() == 0) {
    node.checkRange("split", split.getConstant().value_or(1), 1, maxExtent);
    return generate(
        node, (x.size(axis) + split - 1) / split, type, [&](Expr number) {
          return Exprs{x.slice(axis, number * split, (number + 1) * split)};
        });
  }
  if (std::optional<int64_t> count = split.size(0).getConstant();
      count && *count > 0 && static_cast<size_t>(*count) < maxListed)
    return {construct(
        node, node.emit(*count, "Split", {x, split}, {{"axis", axis}}), type)};
  x = x.withExtent(axis, split.reduce("ReduceSum", {0}, /*keepDims=*/false));
  Expr ends = split.apply("CumSum", {0});
  return generate(node, split.size(0), type, [&](Expr number) {
    Expr end = ends.gather(0, number);
    return Exprs{x.slice(axis, end - split.gather(0, number), end)};
  });
}

static Exprs expandSequenceMap(Node &node) {
  auto body = [&](Expr number) {
    Exprs arguments;
    for (Expr input : node.inputs)
      arguments.push_back(isa<onnx::SequenceType>(input.getType())
                              ? input.apply("SequenceAt", {number})
                              : input);
    return node.call(node.graphs["body"], arguments);
  };
  if (node.graphs["body"].numOutputs != node.outputs.size())
    return node.refuse("body has " + Twine(node.graphs["body"].numOutputs) +
                       " outputs, expected " + Twine(node.outputs.size()));
  // The empty sequences need the types that the body gives.
  Expr count = node.input(0).apply("SequenceLength");
  SmallVector<Type> types;
  node.tryOut([&] {
    for (Expr result : body(node.integer(0)))
      types.push_back(result.getElementType());
  });
  return generate(node, count, types, body);
}

/// What an optional is known to hold: a value, or an absent one.
static std::optional<Expr> getElement(Expr optional) {
  if (!optional || !isa<onnx::OptionalType>(optional.getType()))
    return optional;
  if (auto op = optional.getValue().getDefiningOp<onnx::OptionalOp>())
    return Expr(optional.getNode(), op.getInput());
  return std::nullopt;
}

static Exprs expandOptionalHasElement(Node &node) {
  std::optional<Expr> element = getElement(node.input(0));
  if (!element)
    return node.keep();
  return {node.scalar(bool(*element), node.getTypes().getI1Type())};
}

static Exprs expandOptionalGetElement(Node &node) {
  std::optional<Expr> element = getElement(node.input(0));
  return element && *element ? Exprs{*element} : node.keep();
}

void populateStandardSequence(Operators &operators) {
  operators.expand({"ConcatFromSequence"}, expandConcatFromSequence);
  operators.expand({"OptionalGetElement"}, expandOptionalGetElement);
  operators.expand({"OptionalHasElement"}, expandOptionalHasElement);
  operators.expand({"SequenceAt", "SequenceErase", "SequenceInsert"},
                   expandAccess);
  operators.expand({"SequenceLength"}, expandSequenceLength);
  operators.expand({"SequenceMap"}, expandSequenceMap);
  operators.expand({"SplitToSequence"}, expandSplitToSequence);
}

} // namespace onnxcc::legalize
