//===- Graph.cpp - Graphs and functions to regions of `onnx.node` ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Importer.h"
#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Support/Text.h"

#include "onnx/onnx_pb.h"

using namespace mlir;
using ::onnx::AttributeProto;
using ::onnx::FunctionProto;
using ::onnx::GraphProto;
using ::onnx::NodeProto;
using ::onnx::ValueInfoProto;

namespace onnxcc {
namespace {
using Nodes = google::protobuf::RepeatedPtrField<NodeProto>;
using ValueInfos = google::protobuf::RepeatedPtrField<ValueInfoProto>;

/// The names of one graph or function body.
struct Scope {
  DenseMap<StringRef, Value> values;
  DenseMap<StringRef, Type> hints;
  /// Stands for every skipped input. Made when the first is met.
  Value none;
  const Scope *parent = nullptr;
  unsigned depth = 0;

  Value lookup(StringRef name) const {
    for (const Scope *scope = this; scope; scope = scope->parent)
      if (Value value = scope->values.lookup(name))
        return value;
    return {};
  }
};

/// Imports the main graph or one function, with all their subgraphs.
class GraphImporter {
public:
  GraphImporter(const Opsets &opsets, TensorImporter &tensors, Location file)
      : opsets(opsets), tensors(tensors), file(file),
        builder(file.getContext()),
        unknown(onnx::UnknownType::get(file.getContext())) {}

  OwningOpRef<func::FuncOp> importMain(GraphProto &graph);
  OwningOpRef<func::FuncOp> importFunction(FunctionProto &function);

private:
  Location locate(const Twine &description);
  Location locate(StringRef kind, StringRef name);
  Location locate(const NodeProto &node);
  std::optional<int64_t> getVersion(const NodeProto &node) const;

  Type importHint(const ValueInfoProto &info);
  void addHints(const ValueInfos &infos, Scope &scope);
  void setHints(Operation *op, StringRef name, ArrayRef<Type> hints);
  DictionaryAttr describe(const ValueInfoProto &info, bool isOutput);

  LogicalResult define(StringRef name, Value value, Scope &scope);
  LogicalResult addOutput(StringRef name, const Scope &scope,
                          SmallVectorImpl<Value> &outputs);
  template <typename Tensor>
  LogicalResult importInitializer(StringRef name, Tensor &tensor, Scope &scope);
  FailureOr<SmallVector<Value>> importBody(GraphProto &graph, Scope &scope);
  LogicalResult importSubgraph(GraphProto &graph, Region &region,
                               const Scope &outer, Location loc);
  LogicalResult importNodes(Nodes &nodes, Scope &scope);
  LogicalResult importNode(NodeProto &node, Scope &scope);

  const Opsets &opsets;
  TensorImporter &tensors;
  Location file;
  OpBuilder builder;
  Type unknown;
  /// Ends the description of everything in a function.
  std::string functionSuffix;
};
} // namespace

//===----------------------------------------------------------------------===//
// Reading the messages
//===----------------------------------------------------------------------===//

void addOpset(Opsets &opsets, StringRef domain, int64_t version) {
  int64_t &known =
      opsets.try_emplace(normalizeDomain(domain), version).first->second;
  known = std::max(known, version);
}

static SmallVector<GraphProto *> getGraphs(AttributeProto &attribute) {
  SmallVector<GraphProto *> graphs;
  if (attribute.has_g())
    graphs.push_back(attribute.mutable_g());
  for (GraphProto &graph : *attribute.mutable_graphs())
    graphs.push_back(&graph);
  return graphs;
}

static DenseSet<StringRef> getInitializerNames(const GraphProto &graph) {
  DenseSet<StringRef> names;
  for (const auto &tensor : graph.initializer())
    names.insert(tensor.name());
  for (const auto &tensor : graph.sparse_initializer())
    names.insert(tensor.values().name());
  return names;
}

/// The inputs that a caller supplies. One with an initializer is a constant.
static SmallVector<const ValueInfoProto *> getInputs(const GraphProto &graph) {
  DenseSet<StringRef> constants = getInitializerNames(graph);
  SmallVector<const ValueInfoProto *> inputs;
  for (const ValueInfoProto &input : graph.input())
    if (!constants.contains(input.name()))
      inputs.push_back(&input);
  return inputs;
}

/// Adds the names that `node` reads, itself or from within its subgraphs.
static void collectUses(NodeProto &node, SmallVectorImpl<StringRef> &uses) {
  uses.append(node.input().begin(), node.input().end());
  for (AttributeProto &attribute : *node.mutable_attribute()) {
    for (GraphProto *graph : getGraphs(attribute)) {
      DenseSet<StringRef> local = getInitializerNames(*graph);
      SmallVector<StringRef> inner;
      for (const ValueInfoProto &input : graph->input())
        local.insert(input.name());
      for (NodeProto &nested : *graph->mutable_node()) {
        local.insert(nested.output().begin(), nested.output().end());
        collectUses(nested, inner);
      }
      for (const ValueInfoProto &output : graph->output())
        inner.push_back(output.name());
      llvm::copy_if(inner, std::back_inserter(uses),
                    [&](StringRef name) { return !local.contains(name); });
    }
  }
}

static bool isFullyKnown(Type type) {
  return !type.walk([](onnx::UnknownType) { return WalkResult::interrupt(); })
              .wasInterrupted();
}

//===----------------------------------------------------------------------===//
// Locations and declared types
//===----------------------------------------------------------------------===//

Location GraphImporter::locate(const Twine &description) {
  return NameLoc::get(builder.getStringAttr(description + functionSuffix),
                      file);
}

Location GraphImporter::locate(StringRef kind, StringRef name) {
  return locate(kind + " " + quote(name));
}

Location GraphImporter::locate(const NodeProto &node) {
  std::string text = "node ";
  auto output = llvm::find_if(node.output(),
                              [](StringRef name) { return !name.empty(); });
  if (!node.name().empty())
    text += quote(node.name()) + " ";
  else if (output != node.output().end())
    text += "for " + quote(*output) + " ";
  text += "(";
  if (!normalizeDomain(node.domain()).empty())
    text += escapeText(node.domain()) + ".";
  text += escapeText(node.op_type());
  if (std::optional<int64_t> version = getVersion(node))
    text += ", opset " + std::to_string(*version);
  return locate(text + ")");
}

/// Converters often forget to import a domain other than the default one.
std::optional<int64_t> GraphImporter::getVersion(const NodeProto &node) const {
  StringRef domain = normalizeDomain(node.domain());
  if (auto found = opsets.find(domain); found != opsets.end())
    return found->second;
  return domain.empty() ? std::nullopt : std::optional<int64_t>(1);
}

/// A declared type may be wrong, so an absurd one is ignored and not refused.
Type GraphImporter::importHint(const ValueInfoProto &info) {
  Type type = importType(info.type(), builder.getContext());
  WalkResult absurd = type.walk([](RankedTensorType tensor) {
    return isWithinLimits(tensor.getShape()) ? WalkResult::advance()
                                             : WalkResult::interrupt();
  });
  return absurd.wasInterrupted() ? unknown : type;
}

void GraphImporter::addHints(const ValueInfos &infos, Scope &scope) {
  for (const ValueInfoProto &info : infos)
    if (Type type = importHint(info); type != unknown)
      scope.hints[info.name()] = type;
}

void GraphImporter::setHints(Operation *op, StringRef name,
                             ArrayRef<Type> hints) {
  if (llvm::any_of(hints, [&](Type type) { return type != unknown; }))
    op->setDiscardableAttr(name, builder.getTypeArrayAttr(hints));
}

/// The attributes of one of `@main`'s arguments or results.
DictionaryAttr GraphImporter::describe(const ValueInfoProto &info,
                                       bool isOutput) {
  NamedAttrList attrs;
  attrs.set(nameAttrName, builder.getStringAttr(info.name()));
  if (ArrayAttr symbols = importSymbols(info.type(), builder.getContext()))
    attrs.set(dimsAttrName, symbols);
  if (isOutput)
    if (Type hint = importHint(info); hint != unknown)
      attrs.set(hintAttrName, TypeAttr::get(hint));
  return attrs.getDictionary(builder.getContext());
}

//===----------------------------------------------------------------------===//
// Nodes
//===----------------------------------------------------------------------===//

LogicalResult GraphImporter::define(StringRef name, Value value, Scope &scope) {
  if (name.empty())
    return success();
  auto [entry, isNew] = scope.values.try_emplace(name, value);
  if (isNew)
    return success();
  return emitError(value.getLoc())
         << quote(name) << " is already defined by "
         << cast<NameLoc>(entry->second.getLoc()).getName().getValue();
}

LogicalResult GraphImporter::importNode(NodeProto &node, Scope &scope) {
  Location loc = locate(node);
  if (node.op_type().empty())
    return emitError(loc) << "names no operator";
  std::optional<int64_t> version = getVersion(node);
  if (!version)
    return emitError(loc) << "the model imports no opset for the default "
                             "domain; the file may be cut short";

  SmallVector<Value> inputs;
  for (StringRef name : node.input()) {
    if (name.empty() && !scope.none)
      scope.none = onnx::NoneOp::create(builder, file);
    inputs.push_back(name.empty() ? scope.none : scope.lookup(name));
    if (!inputs.back())
      return emitError(loc) << "input " << quote(name) << " is not defined";
  }

  SmallVector<NamedAttribute> attrs;
  SmallVector<StringRef> graphNames;
  SmallVector<GraphProto *> graphs;
  DenseSet<StringRef> seen;
  for (AttributeProto &attribute : *node.mutable_attribute()) {
    StringRef name = attribute.name();
    auto emitAttrError = [&] {
      return emitError(loc) << "attribute " << quote(name) << ": ";
    };
    if (name.empty())
      return emitError(loc) << "an attribute has no name";
    if (!seen.insert(name).second)
      return emitAttrError() << "is given twice";
    if (!attribute.ref_attr_name().empty() && functionSuffix.empty())
      return emitAttrError() << "refers to " << quote(attribute.ref_attr_name())
                             << " outside a function";
    if (SmallVector<GraphProto *> held = getGraphs(attribute); !held.empty()) {
      graphs.append(held);
      graphNames.append(held.size(), name);
      continue;
    }
    Attribute value = takeAttribute(attribute, tensors, emitAttrError);
    if (!value)
      return failure();
    attrs.emplace_back(builder.getStringAttr(name), value);
  }

  SmallVector<Type> types, hints;
  for (StringRef name : node.output()) {
    types.push_back(name.empty() ? builder.getNoneType() : unknown);
    hints.push_back(scope.hints.lookup_or(name, unknown));
  }
  auto op = onnx::NodeOp::create(
      builder, loc, types, StringRef(node.op_type()),
      normalizeDomain(node.domain()), StringRef(node.overload()), *version,
      builder.getDictionaryAttr(attrs), builder.getStrArrayAttr(graphNames),
      inputs, graphs.size());
  setHints(op, hintsAttrName, hints);
  for (auto [graph, region] : llvm::zip_equal(graphs, op.getGraphs()))
    if (failed(importSubgraph(*graph, region, scope, loc)))
      return failure();
  for (auto [name, result] : llvm::zip(node.output(), op.getResults()))
    if (failed(define(name, result, scope)))
      return failure();
  return success();
}

/// Imports each node after those that it reads from, and otherwise in the
/// file's order. The search keeps its own stack, as a chain can be very long.
LogicalResult GraphImporter::importNodes(Nodes &nodes, Scope &scope) {
  DenseMap<StringRef, int> producers;
  for (int index = 0; index < nodes.size(); ++index)
    for (StringRef name : nodes[index].output())
      if (!name.empty() && !scope.values.contains(name))
        producers.try_emplace(name, index);

  enum class State : uint8_t { Waiting, OnStack, Done };
  struct Visit {
    int node;
    SmallVector<StringRef, 2> uses;
    size_t next = 0;
  };
  std::vector<State> states(nodes.size(), State::Waiting);
  std::vector<Visit> stack;
  auto push = [&](int index) {
    states[index] = State::OnStack;
    stack.push_back({index, {}});
    collectUses(nodes[index], stack.back().uses);
  };

  for (int root = 0; root < nodes.size(); ++root) {
    if (states[root] == State::Waiting)
      push(root);
    while (!stack.empty()) {
      Visit &visit = stack.back();
      if (visit.next == visit.uses.size()) {
        if (failed(importNode(nodes[visit.node], scope)))
          return failure();
        states[visit.node] = State::Done;
        stack.pop_back();
        continue;
      }
      StringRef name = visit.uses[visit.next++];
      auto producer = producers.find(name);
      if (producer == producers.end())
        continue;
      if (states[producer->second] == State::OnStack)
        return emitError(locate(nodes[visit.node]))
               << "the graph has a cycle: this node reads " << quote(name)
               << ", which depends on its output";
      if (states[producer->second] == State::Waiting)
        push(producer->second);
    }
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Graphs and functions
//===----------------------------------------------------------------------===//

LogicalResult GraphImporter::addOutput(StringRef name, const Scope &scope,
                                       SmallVectorImpl<Value> &outputs) {
  outputs.push_back(scope.lookup(name));
  if (!outputs.back())
    return emitError(locate("output", name))
           << "no node, input or initializer defines it";
  return success();
}

template <typename Tensor>
LogicalResult GraphImporter::importInitializer(StringRef name, Tensor &tensor,
                                               Scope &scope) {
  Location loc = locate("initializer", name);
  ElementsAttr value = tensors.take(tensor, [&] { return emitError(loc); });
  if (!value)
    return failure();
  return define(name, onnx::ConstantOp::create(builder, loc, value), scope);
}

/// Imports all of `graph` but its inputs, and gives its outputs.
FailureOr<SmallVector<Value>> GraphImporter::importBody(GraphProto &graph,
                                                        Scope &scope) {
  addHints(graph.value_info(), scope);
  addHints(graph.output(), scope);
  for (auto &tensor : *graph.mutable_initializer())
    if (failed(importInitializer(tensor.name(), tensor, scope)))
      return failure();
  for (auto &tensor : *graph.mutable_sparse_initializer())
    if (failed(importInitializer(tensor.values().name(), tensor, scope)))
      return failure();
  if (failed(importNodes(*graph.mutable_node(), scope)))
    return failure();
  SmallVector<Value> outputs;
  for (const ValueInfoProto &output : graph.output())
    if (failed(addOutput(output.name(), scope, outputs)))
      return failure();
  return outputs;
}

LogicalResult GraphImporter::importSubgraph(GraphProto &graph, Region &region,
                                            const Scope &outer, Location loc) {
  Scope scope;
  scope.parent = &outer;
  scope.depth = outer.depth + 1;
  if (scope.depth > maxSubgraphDepth)
    return emitError(loc) << "subgraphs are nested more than "
                          << maxSubgraphDepth << " deep";

  OpBuilder::InsertionGuard guard(builder);
  Block *block = builder.createBlock(&region);
  SmallVector<Type> inputHints, outputHints;
  for (const ValueInfoProto *input : getInputs(graph)) {
    inputHints.push_back(importHint(*input));
    Value value = block->addArgument(unknown, locate("input", input->name()));
    if (failed(define(input->name(), value, scope)))
      return failure();
  }
  FailureOr<SmallVector<Value>> outputs = importBody(graph, scope);
  if (failed(outputs))
    return failure();
  for (const ValueInfoProto &output : graph.output())
    outputHints.push_back(importHint(output));
  auto yield = onnx::YieldOp::create(builder, loc, *outputs);
  setHints(yield, argumentHintsAttrName, inputHints);
  setHints(yield, hintsAttrName, outputHints);
  return success();
}

/// Ends the body of `function`, whose type follows from it.
static void finish(OpBuilder &builder, func::FuncOp function,
                   ValueRange outputs) {
  func::ReturnOp::create(builder, function.getLoc(), outputs);
  function.setType(builder.getFunctionType(function.front().getArgumentTypes(),
                                           outputs.getTypes()));
}

OwningOpRef<func::FuncOp> GraphImporter::importMain(GraphProto &graph) {
  OwningOpRef<func::FuncOp> main =
      func::FuncOp::create(file, "main", builder.getFunctionType({}, {}));
  Block *block = builder.createBlock(&main->getBody());
  Scope scope;
  SmallVector<DictionaryAttr> inputAttrs, outputAttrs;
  for (const ValueInfoProto *input : getInputs(graph)) {
    Location loc = locate("input", input->name());
    Type type = importType(input->type(), builder.getContext());
    if (!isFullyKnown(type)) {
      emitError(loc) << "its type is missing or unknown, expected a tensor, "
                        "sequence, optional or map with an element type";
      return nullptr;
    }
    if (failed(define(input->name(), block->addArgument(type, loc), scope)))
      return nullptr;
    inputAttrs.push_back(describe(*input, /*isOutput=*/false));
  }
  FailureOr<SmallVector<Value>> outputs = importBody(graph, scope);
  if (failed(outputs))
    return nullptr;
  for (const ValueInfoProto &output : graph.output())
    outputAttrs.push_back(describe(output, /*isOutput=*/true));
  finish(builder, *main, *outputs);
  main->setAllArgAttrs(inputAttrs);
  main->setAllResultAttrs(outputAttrs);
  return main;
}

OwningOpRef<func::FuncOp>
GraphImporter::importFunction(FunctionProto &function) {
  Location loc = locate("function", function.name());
  functionSuffix = " in function " + quote(function.name());
  OwningOpRef<func::FuncOp> result = func::FuncOp::create(
      loc, function.name(), builder.getFunctionType({}, {}));
  result->setPrivate();

  NamedAttrList defaults;
  for (AttributeProto &attribute : *function.mutable_attribute_proto()) {
    auto emitAttrError = [&] {
      return emitError(loc) << "attribute " << quote(attribute.name()) << ": ";
    };
    if (attribute.name().empty() || !attribute.ref_attr_name().empty()) {
      emitAttrError() << "a default needs a name and a value of its own";
      return nullptr;
    }
    Attribute value = takeAttribute(attribute, tensors, emitAttrError);
    if (!value)
      return nullptr;
    defaults.set(attribute.name(), value);
  }
  Operation *op = *result;
  op->setAttr("onnx.op_type", builder.getStringAttr(function.name()));
  op->setAttr("onnx.domain",
              builder.getStringAttr(normalizeDomain(function.domain())));
  op->setAttr("onnx.overload", builder.getStringAttr(function.overload()));
  op->setAttr("onnx.defaults", defaults.getDictionary(builder.getContext()));

  Block *block = builder.createBlock(&result->getBody());
  Scope scope;
  addHints(function.value_info(), scope);
  for (StringRef name : function.input())
    if (failed(define(name, block->addArgument(unknown, locate("input", name)),
                      scope)))
      return nullptr;
  if (failed(importNodes(*function.mutable_node(), scope)))
    return nullptr;
  SmallVector<Value> outputs;
  for (StringRef name : function.output())
    if (failed(addOutput(name, scope, outputs)))
      return nullptr;
  finish(builder, *result, outputs);
  return result;
}

OwningOpRef<func::FuncOp> takeMainGraph(GraphProto &graph, const Opsets &opsets,
                                        TensorImporter &tensors,
                                        Location file) {
  return GraphImporter(opsets, tensors, file).importMain(graph);
}

OwningOpRef<func::FuncOp> takeFunction(FunctionProto &function,
                                       const Opsets &modelOpsets,
                                       TensorImporter &tensors, Location file) {
  Opsets opsets;
  for (const auto &opset : function.opset_import())
    addOpset(opsets, opset.domain(), opset.version());
  for (const auto &opset : modelOpsets)
    opsets.try_emplace(opset.getKey(), opset.getValue());
  return GraphImporter(opsets, tensors, file).importFunction(function);
}

} // namespace onnxcc
