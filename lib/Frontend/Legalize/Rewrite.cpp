//===- Rewrite.cpp - One node as typed ops --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Contrib/Contrib.h"
#include "Legalizer.h"

#include "onnxcc/Frontend/Legalize/Payload.h"
#include "onnxcc/Support/Text.h"

#include "mlir/IR/Iterators.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace onnxcc::legalize {

/// Refuses a node that says more than was understood: its results would be
/// those of some other node. `inputs` are as the upgrades left them.
static void refuseUnread(Node &node, ArrayRef<Value> inputs) {
  for (NamedAttribute attr : node.attrs.all) {
    // Converters write an empty list for one that does not apply.
    auto numbers = dyn_cast<DenseArrayAttr>(attr.getValue());
    auto others = dyn_cast<ArrayAttr>(attr.getValue());
    if (!node.attrs.isRead(attr.getName()) && !(numbers && numbers.empty()) &&
        !(others && others.empty()))
      node.error() << "attribute " << quote(attr.getName().strref())
                   << " is not supported";
  }
  for (auto [index, input] : llvm::enumerate(inputs))
    if (input && isPresent(input) && !node.valuesRead.contains(input))
      node.error() << node.describeInput(index) << " is not supported";
}

std::optional<Values> Legalizer::legalize(Node &node, bool isPrimitive) {
  Route route = isPrimitive ? Route::Primitive
                            : getRoute(node.domain, node.type, node.version);
  if (route == Route::Unsupported) {
    if (node.isOurs())
      node.error() << "needs the operator " << node.type
                   << ", which is not supported";
    return std::nullopt;
  }
  if (!takesAnyRank(node.type))
    for (Expr &input : node.inputs)
      input = node.settleRank(input);
  SmallVector<Type> wanted = node.outputs;
  std::string name = getFullName(node.domain, node.type);
  std::optional<Schema> newest = Schema::find(node.domain, node.type);
  std::optional<Schema> own =
      Schema::find(node.domain, node.type, node.version);
  if (own) {
    own->checkArity(node);
    own->checkAttributes(node);
  }
  for (const Upgrade *upgrade :
       Operators::get().getUpgrades(name, node.version))
    if (!node.hasFailed())
      (*upgrade)(node);
  // Exporters use the types of a later opset early.
  if (newest && !node.hasFailed()) {
    newest->checkArity(node);
    newest->addDefaults(node);
    node.inputNames = newest->getInputNames();
    if (!node.hasFailed())
      newest->checkInputTypes(node, own);
  }
  if (node.hasFailed())
    return std::nullopt;

  Values inputs =
      llvm::map_to_vector(node.inputs, std::mem_fn(&Expr::getValue));
  node.valuesRead.clear();
  std::optional<Values> results;
  if (auto special = overrides.find(name); special != overrides.end())
    results = llvm::map_to_vector(special->second(node),
                                  std::mem_fn(&Expr::getValue));
  else if (route == Route::Expansion)
    results = llvm::map_to_vector(
        (*Operators::get().getExpansion(name, node.version))(node),
        std::mem_fn(&Expr::getValue));
  else if (route == Route::Primitive)
    results = createTypedOp(node);
  else if (newest)
    results = inlineFunctionBody(node, *newest);
  if (!results || node.hasFailed())
    return std::nullopt;

  node.ignore(Operators::get().getIgnored(name));
  refuseUnread(node, inputs);
  hasMetLimit |= node.hasFailed();
  results->resize(wanted.size());
  for (auto [index, result] : llvm::enumerate(*results)) {
    result = result ? result : none;
    if (!isPresent(result) && !isa<NoneType>(wanted[index]))
      node.error() << "output " << index << " is not supported";
  }
  return node.hasFailed() ? std::nullopt : results;
}

std::optional<Values> Legalizer::inlineCall(Node &node, func::FuncOp function,
                                            bool isHidden) {
  Operation *terminator = function.front().getTerminator();
  if (node.inputs.size() > function.getNumArguments() ||
      node.outputs.size() > terminator->getNumOperands()) {
    node.error() << "has " << node.inputs.size() << " inputs and "
                 << node.outputs.size() << " outputs, expected at most "
                 << function.getNumArguments() << " and "
                 << terminator->getNumOperands() << " as the function has";
    return std::nullopt;
  }
  Frame frame;
  frame.caller = node.loc;
  frame.isHidden = isHidden;
  frame.graphs = node.graphs;
  if (auto defaults = function->getAttrOfType<DictionaryAttr>("onnx.defaults"))
    frame.attrs = NamedAttrList(defaults);
  for (NamedAttribute attr : node.attrs.all)
    frame.attrs.set(attr.getName(), attr.getValue());
  for (auto [value, hint] : llvm::zip(terminator->getOperands(), node.outputs))
    if (!isa<NoneType>(hint))
      frame.hints[value] = hint;
  Values arguments;
  for (unsigned index = 0; index < function.getNumArguments(); ++index)
    arguments.push_back(getOperand(node.input(index)));
  Values results = sweep(function.front(), arguments, frame);
  results.resize(node.outputs.size());
  return results;
}

static std::string describeInputs(const Node &node) {
  SmallVector<std::string> parts;
  for (auto [index, input] : llvm::enumerate(node.inputs)) {
    if (!input)
      continue;
    std::string &part = parts.emplace_back(node.describeInput(index) + " as ");
    if (!isa<RankedTensorType>(input.getType())) {
      part += describeType(input.getType());
      continue;
    }
    Facts facts = input.getFacts();
    part +=
        describeType(facts.elementType) + "[" +
        llvm::join(llvm::map_range(facts.shape, std::mem_fn(&Dim::str)), ", ") +
        "]";
  }
  return llvm::join(parts, ", ") +
         (node.attrs.all.empty() ? "" : ", with these attributes");
}

std::optional<Values> Legalizer::inlineFunctionBody(Node &node,
                                                    const Schema &schema) {
  OwningOpRef<func::FuncOp> body = schema.getFunctionBody(node);
  if (!body) {
    hasErrors = true;
    return std::nullopt;
  }
  // Handing an input to the body is not yet reading it.
  llvm::SmallDenseSet<Value> valuesRead;
  for (auto [argument, input] : llvm::zip(body->getArguments(), node.inputs))
    if (!argument.use_empty())
      valuesRead.insert(input.getValue());
  eraseUnused(*body);
  SmallVector<Type> outputs = node.outputs;
  llvm::erase_if(node.outputs, llvm::IsaPred<NoneType>);
  std::optional<Values> results;
  bool fits = false, isLimited = false;
  {
    // The user knows the node's inputs, and none of the body's values.
    Attempt hidden(*this);
    results = inlineCall(node, *body, /*isHidden=*/true);
    fits = !hidden.error;
    isLimited = hasMetLimit;
    if (fits)
      hidden.keep();
  }
  hasMetLimit |= isLimited;
  if (!fits) {
    node.error() << "the standard's definition "
                 << (isLimited ? "is not supported for " : "does not take ")
                 << describeInputs(node);
    return std::nullopt;
  }
  node.valuesRead = std::move(valuesRead);
  if (results)
    for (auto [index, type] : llvm::enumerate(outputs))
      if (isa<NoneType>(type))
        results->insert(results->begin() + index, none);
  return results;
}

Value Legalizer::getOperand(Expr input) const {
  return input ? input.getValue() : none;
}

LogicalResult Legalizer::infer(Operation *op) {
  Inference inference(analysis, op);
  if (failed(inference.run())) {
    hasErrors |= inference.hasFailed();
    hasMetLimit |= inference.isUndecided();
    op->moveBefore(&discarded.front(), discarded.front().end());
    return failure();
  }
  if (!inference.requirements.empty())
    checking.insert(op);
  if (inference.hasAssumed())
    assuming.insert(op);
  return success();
}

Operation *Legalizer::buildTypedOp(Node &node) {
  OperationState state(node.loc, ("onnx." + node.type).str());
  for (Expr input : node.inputs)
    state.addOperands(getOperand(input));
  state.addTypes(node.outputs);
  if (std::optional<Schema> schema = Schema::find(node.domain, node.type)) {
    state.attributes = schema->withoutDefaults(node);
    for (StringRef name : schema->getGraphNames()) {
      const Graph &graph = node.graphs.at(name);
      Block &block = state.addRegion()->emplaceBlock();
      for (size_t index = 0; index < graph.numInputs; ++index)
        block.addArgument(builder.getType<onnx::UnknownType>(), node.loc);
      pendingBlocks[&block] = &graph;
    }
  } else {
    for (NamedAttribute attr : node.attrs.all)
      state.addAttribute(attr.getName(), node.attrs.get(attr.getName()));
  }
  return builder.create(state);
}

std::optional<Values> Legalizer::createTypedOp(Node &node) {
  Operation *op = buildTypedOp(node);
  if (failed(infer(op)))
    return std::nullopt;

  Values results = op->getResults();
  for (Value &result : results)
    if (isa<RankedTensorType>(result.getType()))
      if (ElementsAttr value = analysis.get(result).getConstant())
        result = onnx::ConstantOp::create(builder, node.loc, value);
  return results;
}

std::optional<Values> Legalizer::defer(Node &node,
                                       function_ref<Exprs(Node &)> expansion) {
  size_t numChecking = checking.size();
  SmallVector<Facts> facts;
  node.tryOut([&] {
    for (Expr result : expansion(node))
      facts.push_back(result.getFacts());
  });
  if (node.hasFailed())
    return std::nullopt;
  Operation *op = buildTypedOp(node);
  if (checking.size() != numChecking)
    checking.insert(op);
  for (auto [result, known] : llvm::zip(op->getResults(), facts)) {
    result.setType(getTensorType(known.shape, known.elementType));
    analysis.set(result, known);
  }
  return Values(op->getResults());
}

LogicalResult Legalizer::fillBlock(Block &block) {
  // A loop's rule asks again when it finds that the state changes its shape.
  Block &dump = discarded.front();
  dump.getOperations().splice(dump.end(), block.getOperations());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(&block);
  std::optional<Values> results =
      pendingBlocks.lookup(&block)->emit(block.getArguments());
  if (!results)
    return failure();
  scalarInputs.noteRankMatters(*results);
  onnx::YieldOp::create(builder, block.getParentOp()->getLoc(), *results);
  return success();
}

} // namespace onnxcc::legalize
