//===- XLA.cpp - What the expansions of XLA's ops share -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "XLA.h"
#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Frontend/Legalize/Payload.h"

using namespace mlir;

namespace onnxcc::legalize {

//===----------------------------------------------------------------------===//
// Inputs and results
//===----------------------------------------------------------------------===//

/// Null for a node of TensorFlow's, which declares no types.
static RankedTensorType getResultType(Node &node, size_t result) {
  auto types =
      dyn_cast_or_null<ArrayAttr>(node.attrs.get(payload::typesAttrName));
  if (!types)
    return {};
  auto attr =
      result < types.size() ? dyn_cast<TypeAttr>(types[result]) : nullptr;
  auto type = attr ? dyn_cast<RankedTensorType>(attr.getValue()) : nullptr;
  if (type && onnx::getElementTypeCode(type.getElementType()))
    return type;
  node.error() << "result " << result
               << " is not a tensor of a type that ONNX has";
  return {};
}

Type getResultElementType(Node &node, Type absent, size_t result) {
  if (RankedTensorType type = getResultType(node, result))
    return type.getElementType();
  if (absent)
    return absent;
  node.error() << "the result's type is not given";
  return node.getTypes().getF32Type();
}

Expr getResultShape(Node &node, size_t result) {
  RankedTensorType type = getResultType(node, result);
  if (type && type.hasStaticShape())
    return node.ints(type.getShape());
  node.error() << "the result's shape is not static";
  return node.ints({});
}

static Expr conform(Node &node, Expr x, size_t result) {
  RankedTensorType type = getResultType(node, result);
  std::string name = "result " + std::to_string(result);
  if (!type || !node.checkRank(x, name, type.getRank(), type.getRank()))
    return x;
  if (x.getElementType() != type.getElementType())
    node.error() << name << " has type " << describeType(x.getElementType())
                 << ", expected " << describeType(type.getElementType());
  for (int64_t axis = 0; axis < type.getRank(); ++axis)
    if (int64_t extent = type.getDimSize(axis);
        !type.isDynamicDim(axis) && !x.dim(axis).is(extent) &&
        node.checkExtent(x, name, axis, extent))
      x = x.withExtent(axis, extent);
  return x;
}

/// Promises and hints, which leave the results as they are.
static void ignoreHints(Node &node) {
  node.ignore({payload::typesAttrName, "indices_are_sorted", "is_stable",
               "known_expanding_dimensions", "known_nonexpanding_dimensions",
               "unique_indices"});
  // An op may be more accurate than it is asked to be.
  node.ignore({"allow_imprecise_accumulation", "lhs_component_count",
               "num_primitive_operations", "precision_config",
               "rhs_component_count"});
  if (node.domain == payload::customCallDomain)
    node.ignore({"api_version", "backend_config", "call_target_name",
                 "has_side_effect", "version"});
  // Any dialect may leave notes on an op, under its own name, as may a
  // framework. In a payload, the user's notes are text under any name.
  for (NamedAttribute attr : node.attrs.all)
    if (StringRef name = attr.getName();
        name.contains('.') || name.starts_with("_") ||
        (node.domain.starts_with(payload::opDomain) &&
         isa<StringAttr>(attr.getValue())))
      node.ignore(name);
}

static Exprs expandChecked(Node &node, int numInputs,
                           const Expansion &expansion) {
  if (numInputs != anyCount &&
      node.inputs.size() != static_cast<size_t>(numInputs))
    return node.refuse("has " + Twine(node.inputs.size()) +
                       " inputs, expected " + Twine(numInputs));
  for (auto [index, input] : llvm::enumerate(node.inputs))
    if (!input || !isa<RankedTensorType>(input.getType()) ||
        isa<onnx::StringType>(input.getElementType()))
      return node.refuse("input " + Twine(index) +
                         " is not a tensor of numbers");
  for (size_t result = 0; result < node.outputs.size(); ++result)
    getResultType(node, result);
  ignoreHints(node);
  Exprs results = node.hasFailed() ? Exprs() : expansion(node);
  if (!node.hasFailed() && results.size() != node.outputs.size())
    return node.refuse("has " + Twine(node.outputs.size()) +
                       " outputs, expected " + Twine(results.size()));
  for (auto [index, result] : llvm::enumerate(results))
    if (!node.hasFailed())
      result = conform(node, result, index);
  return results;
}

void addCheckedOp(Operators &operators, StringRef domain,
                  Operators::Names types, int numInputs,
                  const Expansion &expansion) {
  for (StringRef type : types)
    operators.expand({getFullName(domain, type)}, [=](Node &node) {
      return expandChecked(node, numInputs, expansion);
    });
}

void addXlaOp(Operators &operators, Operators::Names types, int numInputs,
              const Expansion &expansion) {
  addCheckedOp(operators, payload::opDomain, types, numInputs, expansion);
}

void addCustomCall(Operators &operators, Operators::Names targets,
                   int numInputs, const Expansion &expansion) {
  addCheckedOp(operators, payload::customCallDomain, targets, numInputs,
               expansion);
}

Exprs expandAsXlaOp(Node &node, StringRef type) {
  if (node.hasFailed())
    return {};
  return (*Operators::get().getExpansion(getFullName(payload::opDomain, type),
                                         1))(node);
}

const Graph *getRegion(Node &node, size_t index, size_t numInputs,
                       size_t numOutputs) {
  auto found = node.graphs.find(std::to_string(index));
  if (found == node.graphs.end() || found->second.numInputs != numInputs ||
      found->second.numOutputs != numOutputs)
    node.error() << "expected a region " << index << " with " << numInputs
                 << " inputs and " << numOutputs << " outputs";
  return node.hasFailed() ? nullptr : &found->second;
}

//===----------------------------------------------------------------------===//
// Axes
//===----------------------------------------------------------------------===//

bool checkAxes(Node &node, StringRef name, IntsRef axes, int64_t rank) {
  for (int64_t axis : axes)
    if (node.checkRange("an axis in " + name.str(), axis, 0, rank - 1) &&
        llvm::count(axes, axis) > 1)
      node.error() << "axis " << axis << " is given twice in " << name;
  return !node.hasFailed();
}

Ints getOtherAxes(IntsRef axes, int64_t rank) {
  Ints others = getRange(0, rank);
  llvm::erase_if(others,
                 [&](int64_t axis) { return llvm::is_contained(axes, axis); });
  return others;
}

Ints join(ArrayRef<IntsRef> lists) {
  Ints all;
  for (IntsRef list : lists)
    llvm::append_range(all, list);
  return all;
}

Expr arrange(Expr x, IntsRef labels, IntsRef wanted) {
  Ints permutation;
  for (int64_t label : wanted)
    permutation.push_back(llvm::find(labels, label) - labels.begin());
  return x.transpose(permutation);
}

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

bool checkArithmetic(Node &node, Expr x) {
  Type type = x.getElementType();
  if (!isa<FloatType>(type) && !type.isInteger(1) &&
      !(type.isInteger() && type.getIntOrFloatBitWidth() >= 8))
    node.error() << "the op is not supported on " << describeType(type);
  return !node.hasFailed();
}

Expr match(Expr x, Expr model) {
  Node &node = x.getNode();
  if (!node.checkRank(x, "an operand", model.rank(), model.rank()))
    return x;
  for (int64_t axis = 0; axis < model.rank(); ++axis)
    if (!x.dim(axis).isSame(model.dim(axis)) &&
        node.checkExtent(x, "an operand", axis, model.dim(axis)))
      x = x.withExtent(axis, model.size(axis));
  return x;
}

void matchAll(MutableArrayRef<Expr> tensors) {
  for (Expr &x : tensors.drop_front())
    x = match(x, tensors.front());
}

static bool checkIntegers(Expr x, StringRef name) {
  if (!x.getElementType().isInteger())
    x.getNode().error() << name << " has type "
                        << describeType(x.getElementType())
                        << ", expected integers";
  return !x.getNode().hasFailed();
}

Expr toIndex(Expr x) {
  Node &node = x.getNode();
  if (!checkIntegers(x, "an index") || !node.checkRank(x, "an index", 0, 0))
    return node.integer(0);
  // Beside a known entry, a list has a formula for one that a run gives.
  return x.getFacts().contents ? x.toInt64() : node.list({0, x}).gather(0, 1);
}

Exprs getIndices(Node &node, Expr list, StringRef name, int64_t length) {
  Exprs indices(length, node.integer(0));
  if (checkIntegers(list, name) && node.checkRank(list, name, 1, 1) &&
      node.checkExtent(list, name, 0, length))
    for (int64_t i = 0; i < length; ++i)
      indices[i] = toIndex(list.withExtent(0, length).gather(0, i));
  return indices;
}

Exprs getIndices(Node &node, StringRef name, int64_t length,
                 std::optional<int64_t> absent) {
  Ints values(node.getInts(name));
  if (!values.empty() || !absent)
    node.checkLength(name, values.size(), length);
  values.resize(length, absent.value_or(0));
  return llvm::map_to_vector<4>(values, [&](int64_t value) {
    node.checkRange("an entry of " + name.str(), value, -maxExtent, maxExtent);
    return node.integer(value);
  });
}

Expr countBits(Expr size) {
  Ints powers = {1};
  while (powers.back() < maxExtent)
    powers.push_back(2 * powers.back());
  return (size.getNode().ints(powers) <= size)
      .toInt64()
      .reduce("ReduceSum", {0}, /*keepDims=*/false);
}

static Expr padInterior(Expr x, int64_t axis, Expr count, Expr fill) {
  Node &node = x.getNode();
  if (count.getConstant() == 0)
    return x;
  node.require(count >= 0, "the interior padding is {0}, expected at least 0",
               count);
  Expr length = maximum(x.size(axis) * (count + 1) - count, 0);
  return x.unsqueeze({axis + 1})
      .pad(axis + 1, 0, count, fill)
      .merge(axis, axis + 2)
      .slice(axis, 0, length)
      .withExtent(axis, length);
}

Expr padAxes(Expr x, Expr fill, ArrayRef<Expr> low, ArrayRef<Expr> high,
             ArrayRef<Expr> interior) {
  Node &node = x.getNode();
  for (auto [axis, count] : llvm::enumerate(interior))
    x = padInterior(x, static_cast<int64_t>(axis), count, fill);
  // What is added at one end can be cropped from the other.
  for (auto limit : {maximum, minimum}) {
    SmallVector<Operand> amounts;
    bool isNeeded = false;
    for (Expr amount : llvm::concat<const Expr>(low, high)) {
      Expr part = limit(amount, 0);
      amounts.push_back(part);
      isNeeded |= part.getConstant() != 0;
    }
    if (isNeeded)
      x = x.apply("Pad", {node.list(amounts), fill});
  }
  return x;
}

Expr reinterpret(Expr x, Type type) {
  if (x.getElementType() == type)
    return x;
  return x.apply("BitCast", {}, {{"to", onnx::getElementTypeCode(type)}});
}

Expr getBits(Expr x, bool isSigned) {
  Builder types = x.getNode().getTypes();
  unsigned width = std::max(x.getElementType().getIntOrFloatBitWidth(), 8U);
  return reinterpret(x, isSigned ? types.getIntegerType(width)
                                 : types.getIntegerType(width, false));
}

} // namespace onnxcc::legalize
