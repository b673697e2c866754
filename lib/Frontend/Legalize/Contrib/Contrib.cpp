//===- Contrib.cpp - What the families of ONNX Runtime's operators share --===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Contrib.h"

#include "onnxcc/Support/Text.h"

using namespace mlir;

namespace onnxcc::legalize {

static void checkInput(Node &node, size_t index,
                       const vendor::Input &declared) {
  Expr input = node.input(index);
  if (!input) {
    if (declared.presence != vendor::Optional)
      node.error() << node.describeInput(index) << " is missing";
    return;
  }
  Type type = isa<RankedTensorType>(input.getType()) ? input.getElementType()
                                                     : input.getType();
  const std::pair<bool, StringRef> kinds[] = {
      {isa<FloatType>(type), "floats"},
      {type.isInteger(), "integers"},
      {type.isInteger(8), "int8 or uint8"},
      {type.isIntOrFloat(), "numbers"},
      {isa<onnx::StringType>(type), "strings"},
      {isa<RankedTensorType>(input.getType()), "any type"}};
  if (auto [fits, expected] = kinds[declared.elements]; !fits)
    node.error() << node.describeInput(index) << " is of " << describeType(type)
                 << ", expected a tensor of " << expected;
}

static void checkInputs(Node &node, ArrayRef<vendor::Input> inputs) {
  for (const vendor::Input &input : inputs)
    node.inputNames.push_back(input.name);
  for (auto [index, input] : llvm::enumerate(inputs))
    checkInput(node, index, input);
  if (inputs.back().presence == vendor::Variadic)
    for (size_t index = inputs.size(); index < node.inputs.size(); ++index)
      checkInput(node, index, inputs.back());
  node.valuesRead.clear();
}

static void checkAttributes(Node &node, ArrayRef<vendor::Attribute> declared) {
  for (const auto &[name, kind, number] : declared) {
    checkAttribute(node, name, kind);
    if (!number)
      continue;
    Attr usual = kind == AttrKind::Int
                     ? Attr(name, static_cast<int64_t>(*number))
                     : Attr(name, *number);
    if (!node.has(name) ||
        node.attrs.all.get(name) == usual.get(node.loc.getContext()))
      node.set(usual);
  }
  // Frameworks leave notes of their own.
  for (NamedAttribute attr : node.attrs.all)
    if (attr.getName().strref().starts_with("_"))
      node.ignore(attr.getName().strref());
  for (const auto &[name, graph] : node.graphs)
    node.error() << "attribute " << quote(name) << " is not supported";
}

void addVendorOp(Operators &operators, StringRef type,
                 const vendor::Signature &signature, const Expansion &expansion,
                 StringRef domain) {
  operators.expand({getFullName(domain, type)}, [=](Node &node) {
    checkInputs(node, signature.inputs);
    checkAttributes(node, signature.attributes);
    return node.hasFailed() ? Exprs() : expansion(node);
  });
}

std::vector<vendor::Attribute>
withWindow(std::initializer_list<vendor::Attribute> others) {
  std::vector<vendor::Attribute> all = {{"auto_pad", AttrKind::String},
                                        {"dilations", AttrKind::IntList},
                                        {"kernel_shape", AttrKind::IntList},
                                        {"pads", AttrKind::IntList},
                                        {"strides", AttrKind::IntList}};
  all.insert(all.end(), others);
  return all;
}

SmallVector<Attr> pickWindow(const Node &node) {
  return node.pick({"auto_pad", "ceil_mode", "dilations", "group",
                    "kernel_shape", "output_padding", "pads", "strides"});
}

std::pair<Expr, Expr> normalizeSquares(Expr x, int64_t axis, double epsilon) {
  Expr inverse =
      1 / ((x * x).reduce("ReduceMean", getRange(axis, x.rank())) + epsilon)
              .apply("Sqrt");
  return {x * inverse, inverse};
}

Packed::Packed(Node &node, Expr offsets, Expr numTokens) {
  node.checkRank(offsets, "the offsets", 1, 1);
  offsets = offsets.toInt64();
  Expr count = offsets.size(0) - 1;
  starts = offsets.slice(0, 0, count).withExtent(0, count);
  lengths = offsets.slice(0, 1, count + 1).withExtent(0, count) - starts;
  node.require(equal(offsets.gather(0, 0), 0) &
                   equal(offsets.gather(0, -1), numTokens) &
                   (lengths.reduce("ReduceMin", {0}, /*keepDims=*/false) >= 0),
               "expected offsets that rise from 0 to {0}", numTokens);
  Expr steps = node.iota(
      maximum(lengths.reduce("ReduceMax", {0}, /*keepDims=*/false), 0));
  longest = steps.size(0);
  isToken = steps < lengths.unsqueeze({1});
}

Expr Packed::spread(Expr x) const {
  Expr places = starts.unsqueeze({1}) + x.getNode().iota(longest);
  return where(isToken.unsqueeze(getRange(2, x.rank() + 1)),
               x.gather(0, where(isToken, places, 0)), 0);
}

Expr Packed::collect(Expr x) const {
  return x.merge(0, 2).gather(0,
                              isToken.flatten().apply("NonZero").squeeze({0}));
}

Expr takeFrom(Expr x, Expr starts, Operand count) {
  Node &node = x.getNode();
  Expr first = node.iota(x.size(0)) * x.size(1) + starts;
  return x.merge(0, 2).gather(0, first.unsqueeze({1}) + node.iota(count));
}

Expr gatherRows(Expr cache, Expr owners, Expr rows) {
  Expr heads = cache.size(1);
  Expr tables =
      owners.unsqueeze({1}) * heads + cache.getNode().iota(heads).along(1, 3);
  return cache.merge(0, 3).gather(0,
                                  tables * cache.size(2) + rows.unsqueeze({1}));
}

Expr splitHeads(Expr x, int64_t heads) {
  return x.reshape({x.sizes(0, 2), heads, x.size(2) / heads});
}

Expr getAttentionScale(Node &node, Expr query) {
  if (double given = node.getFloat("scale"); given != 0)
    return query.like(given);
  return 1 / query.size(-1).castLike(query).apply("Sqrt");
}

} // namespace onnxcc::legalize
