//===- Functions.cpp - A payload's functions as model-local ones ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This checks the structure. The expansions of the nodes check all the rest.
//
//===----------------------------------------------------------------------===//

#include "Functions.h"

#include "Bytecode.h"
#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Frontend/Import/Limits.h"
#include "onnxcc/Frontend/Legalize/Payload.h"
#include "onnxcc/Support/Text.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace onnxcc::payload {
namespace {
class Converter {
public:
  Converter(const Envelope &envelope, Location file)
      : envelope(envelope), file(file), builder(file.getContext()),
        unknown(onnx::UnknownType::get(file.getContext())) {}

  /// Gives the entry.
  llvm::Expected<func::FuncOp> convertModule(Block &top, ModuleOp target);

private:
  using Values = SmallVector<Value>;

  LogicalResult fail(const Twine &reason);
  Location locate(const Twine &description);
  Location locate(Operation *op, StringRef type);

  onnx::NodeOp createNode(Location loc, StringRef domain, StringRef type,
                          ValueRange inputs, TypeRange results,
                          NamedAttrList attrs = {}, unsigned numRegions = 0);
  FailureOr<Values> createCall(Attribute callee, ValueRange arguments);
  LogicalResult fillWithCall(Region &region, Attribute callee);
  Value createPlatformIndex(Type type);
  Values createEntryArguments(Operation *main, Block &entry);

  FailureOr<func::FuncOp> convertFunction(StringRef name, Operation *source);
  FailureOr<Values> convertBlock(Region &source, ValueRange arguments);
  FailureOr<Values> getOperands(Operation *op);
  FailureOr<Values> convertOp(Operation *op);
  FailureOr<Values> convertToNode(Operation *op, StringRef type,
                                  ValueRange inputs);

  const Envelope &envelope;
  Location file;
  OpBuilder builder;
  Type unknown;
  llvm::MapVector<StringRef, Operation *> functions;
  IRMapping values;
  unsigned depth = 0;
  std::string fault;
};
} // namespace

//===----------------------------------------------------------------------===//
// Reading ops
//===----------------------------------------------------------------------===//

static bool is(Operation *op, StringRef name) {
  return op->getName().getStringRef() == name;
}

static StringRef getText(Attribute attr) {
  auto text = dyn_cast_or_null<StringAttr>(attr);
  return text ? text.getValue() : StringRef();
}

/// The return of `region`, if that is one block that ends in one.
static Operation *getReturn(Region &region) {
  if (!region.hasOneBlock() || region.front().empty())
    return nullptr;
  Operation *last = &region.front().back();
  return is(last, "vhlo.return_v1") ? last : nullptr;
}

static int64_t toInteger(const APInt &value) {
  return value.getBitWidth() == 1 ? value.getBoolValue()
                                  : value.trySExtValue().value_or(INT64_MAX);
}

/// Adds those of `given` that a node can hold, and the entries of dictionaries.
static void addAttributes(DictionaryAttr given, NamedAttrList &attrs,
                          bool isNested = false) {
  Builder builder(given.getContext());
  for (NamedAttribute attr : given) {
    Attribute value = attr.getValue();
    if (auto nested = dyn_cast<DictionaryAttr>(value); nested && !isNested)
      addAttributes(nested, attrs, /*isNested=*/true);
    else if (auto integer = dyn_cast<IntegerAttr>(value))
      attrs.set(attr.getName(),
                builder.getI64IntegerAttr(toInteger(integer.getValue())));
    else if (isa<StringAttr, FloatAttr>(value))
      attrs.set(attr.getName(), value);
    else if (auto list = dyn_cast<DenseIntElementsAttr>(value);
             list && list.size() <= static_cast<int64_t>(2 * maxRank))
      attrs.set(attr.getName(), builder.getDenseI64ArrayAttr(
                                    llvm::map_to_vector(list, toInteger)));
  }
}

/// JAX carries all that a loop reads through it, weights and sizes too. Has the
/// loop read them from outside instead, where they are known.
static Operation *hoistInvariants(Operation *loop) {
  unsigned count = loop->getNumOperands();
  Operation *next =
      loop->getNumRegions() == 2 ? getReturn(loop->getRegion(1)) : nullptr;
  if (!next || next->getNumOperands() != count ||
      loop->getNumResults() != count ||
      llvm::any_of(loop->getRegions(), [&](Region &region) {
        return !getReturn(region) || region.getNumArguments() != count;
      }))
    return loop;

  BitVector isInvariant(count);
  SmallVector<Value> inputs, results;
  for (auto [index, input] : llvm::enumerate(loop->getOperands())) {
    if (next->getOperand(index) != loop->getRegion(1).getArgument(index)) {
      inputs.push_back(input);
      results.push_back(loop->getResult(index));
      continue;
    }
    isInvariant.set(index);
    loop->getResult(index).replaceAllUsesWith(input);
    for (Region &region : loop->getRegions())
      region.getArgument(index).replaceAllUsesWith(input);
  }
  next->eraseOperands(isInvariant);
  OperationState state(loop->getLoc(), loop->getName(), inputs,
                       ValueRange(results).getTypes());
  for (Region &region : loop->getRegions()) {
    region.front().eraseArguments(isInvariant);
    state.addRegion()->takeBody(region);
  }
  Operation *reduced = OpBuilder(loop).create(state);
  for (auto [before, after] : llvm::zip(results, reduced->getResults()))
    before.replaceAllUsesWith(after);
  return reduced;
}

//===----------------------------------------------------------------------===//
// Writing nodes
//===----------------------------------------------------------------------===//

LogicalResult Converter::fail(const Twine &reason) {
  fault = reason.str();
  return failure();
}

Location Converter::locate(const Twine &description) {
  return NameLoc::get(builder.getStringAttr(description + envelope.suffix),
                      file);
}

/// JAX names an op by the calls that led to it, as in `jit(f)/dense/add`.
Location Converter::locate(Operation *op, StringRef type) {
  StringRef name;
  op->getLoc()->walk([&](Location part) {
    if (auto named = dyn_cast<NameLoc>(part))
      name = named.getName().strref().split('[').first;
    return name.empty() || name.ends_with(":") ? WalkResult::advance()
                                               : WalkResult::interrupt();
  });
  return locate("op " + (name.empty() ? "" : quote(name) + " ") + "(" +
                escapeText(type) + ")");
}

onnx::NodeOp Converter::createNode(Location loc, StringRef domain,
                                   StringRef type, ValueRange inputs,
                                   TypeRange results, NamedAttrList attrs,
                                   unsigned numRegions) {
  SmallVector<Attribute> regionNames;
  for (unsigned index = 0; index < numRegions; ++index)
    regionNames.push_back(builder.getStringAttr(Twine(index)));
  bool isCall = domain == functionDomain;
  if (!isCall)
    attrs.set(typesAttrName, builder.getTypeArrayAttr(results));
  return onnx::NodeOp::create(
      builder, loc, SmallVector<Type>(results.size(), unknown), type, domain,
      isCall ? StringRef(envelope.overload) : "", /*version=*/1,
      attrs.getDictionary(builder.getContext()),
      builder.getArrayAttr(regionNames), inputs, numRegions);
}

FailureOr<Converter::Values> Converter::createCall(Attribute callee,
                                                   ValueRange arguments) {
  StringRef name = getText(callee);
  Operation *function = name == "main" ? nullptr : functions.lookup(name);
  if (!function || function->getRegion(0).getNumArguments() != arguments.size())
    return fail("a call matches no function " + quote(name));
  return Values(createNode(file, functionDomain, name, arguments,
                           getReturn(function->getRegion(0))->getOperandTypes())
                    .getResults());
}

LogicalResult Converter::fillWithCall(Region &region, Attribute callee) {
  OpBuilder::InsertionGuard guard(builder);
  Block *block = builder.createBlock(&region);
  if (Operation *function = functions.lookup(getText(callee)))
    while (block->getNumArguments() < function->getRegion(0).getNumArguments())
      block->addArgument(unknown, file);
  FailureOr<Values> results = createCall(callee, block->getArguments());
  if (succeeded(results))
    onnx::YieldOp::create(builder, file, *results);
  return results;
}

/// Code for another platform serves too, unless it has that platform's calls.
Value Converter::createPlatformIndex(Type type) {
  ArrayRef<StringRef> platforms = envelope.platforms;
  if (platforms.empty()) {
    onnx::NodeOp node = createNode(locate("the platform index"), opDomain,
                                   "platform_index", {}, type);
    node->setAttr(problemAttrName,
                  builder.getStringAttr(
                      "the payload has code for several platforms, and does "
                      "not name them; list them as they were exported, as in "
                      "--platforms cuda,cpu"));
    return node.getResult(0);
  }
  const StringRef *cpu = llvm::find_if(
      platforms, [](StringRef name) { return name.equals_insensitive("cpu"); });
  int64_t index = cpu == platforms.end() ? 0 : cpu - platforms.begin();
  Value constant = onnx::ConstantOp::create(
      builder, file,
      DenseElementsAttr::get(RankedTensorType::get({}, builder.getI64Type()),
                             index));
  return createNode(file, opDomain, "convert", constant, type).getResult(0);
}

Converter::Values Converter::createEntryArguments(Operation *main,
                                                  Block &entry) {
  auto all = main->getAttrOfType<ArrayAttr>("arg_attrs");
  auto first = all && !all.empty() ? dyn_cast<DictionaryAttr>(all[0]) : nullptr;
  // The first calling conventions do not mark the index.
  bool takesIndex =
      envelope.platforms.size() > 1 ||
      (first && getText(first.get("jax.global_constant")) == "_platform_index");
  Values arguments;
  for (Type type : main->getRegion(0).getArgumentTypes()) {
    if (std::exchange(takesIndex, false)) {
      arguments.push_back(createPlatformIndex(type));
      continue;
    }
    Location loc = locate("argument " + Twine(entry.getNumArguments()));
    Value given = entry.addArgument(type, loc);
    arguments.push_back(
        createNode(loc, opDomain, "argument", given, type).getResult(0));
  }
  return arguments;
}

//===----------------------------------------------------------------------===//
// Converting
//===----------------------------------------------------------------------===//

FailureOr<Converter::Values> Converter::getOperands(Operation *op) {
  Values operands;
  for (Value operand : op->getOperands()) {
    operands.push_back(values.lookupOrNull(operand));
    if (!operands.back() ||
        !operand.getParentRegion()->isAncestor(op->getParentRegion()))
      return fail("an op uses a value that is not defined there");
  }
  return operands;
}

FailureOr<Converter::Values>
Converter::convertToNode(Operation *op, StringRef type, ValueRange inputs) {
  NamedAttrList attrs;
  addAttributes(op->getAttrDictionary(), attrs);
  StringRef domain = opDomain;
  Location loc = locate(op, type);
  SmallVector<Attribute> callees;
  Values operands(inputs);
  if (type == "constant") {
    if (Attribute value = op->getAttr("value");
        isa_and_nonnull<DenseIntOrFPElementsAttr>(value) ||
        isa_and_nonnull<DenseResourceElementsAttr>(value))
      attrs.set("value", value);
  } else if (type == "composite") {
    attrs.set("name", builder.getStringAttr(getText(op->getAttr("name"))));
    callees.push_back(op->getAttr("decomposition"));
  } else if (type == "custom_call") {
    domain = customCallDomain;
    type = getText(op->getAttr("call_target_name"));
    if (type == "shape_assertion" && !envelope.checksShapes)
      return Values();
    if (auto called = op->getAttrOfType<ArrayAttr>("called_computations"))
      llvm::append_range(callees, called);
    // The last operands only repeat the shapes of the results.
    if (auto shapes = dyn_cast_or_null<DenseI64ArrayAttr>(
            attrs.erase("indices_of_shape_operands")))
      operands.pop_back_n(std::min<size_t>(shapes.size(), operands.size()));
  }

  onnx::NodeOp node =
      createNode(loc, domain, type, operands, op->getResultTypes(), attrs,
                 callees.empty() ? op->getNumRegions() : callees.size());
  for (auto [index, region] : llvm::enumerate(node.getGraphs())) {
    if (!callees.empty()) {
      if (failed(fillWithCall(region, callees[index])))
        return failure();
      continue;
    }
    Region &source = op->getRegion(index);
    if (!getReturn(source))
      return fail("a region does not end in a return");
    OpBuilder::InsertionGuard guard(builder);
    Block *block = builder.createBlock(&region);
    while (block->getNumArguments() < source.getNumArguments())
      block->addArgument(unknown, loc);
    FailureOr<Values> results = convertBlock(source, block->getArguments());
    if (failed(results))
      return failure();
    onnx::YieldOp::create(builder, loc, *results);
  }
  return Values(node.getResults());
}

FailureOr<Converter::Values> Converter::convertOp(Operation *op) {
  FailureOr<Values> inputs = getOperands(op);
  if (failed(inputs))
    return failure();
  // One device holds all shards.
  if (is(op, "sdy.sharding_constraint") || is(op, "sdy.reshard") ||
      is(op, "builtin.unrealized_conversion_cast"))
    return inputs;
  if (is(op, "vhlo.call_v1"))
    return createCall(op->getAttr("callee"), *inputs);

  StringRef type = op->getName().getStringRef();
  bool isKnown = isKnownVersion(type);
  if (!type.consume_front("vhlo."))
    return convertToNode(op, type, *inputs);
  if (isKnown)
    return convertToNode(op, type.rsplit('_').first, *inputs);
  onnx::NodeOp node = createNode(locate(op, type), opDomain, type, *inputs,
                                 op->getResultTypes());
  node->setAttr(problemAttrName,
                builder.getStringAttr(
                    "this version of the op is unknown; if the payload is too "
                    "new, export it with an older JAX"));
  return Values(node.getResults());
}

FailureOr<Converter::Values> Converter::convertBlock(Region &source,
                                                     ValueRange arguments) {
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (depth > maxSubgraphDepth)
    return fail("regions are nested more than " + Twine(maxSubgraphDepth) +
                " deep");
  values.map(source.getArguments(), arguments);
  for (Operation &next : llvm::drop_end(source.front())) {
    Operation *op = &next;
    if (is(op, "vhlo.while_v1") && succeeded(getOperands(op)))
      op = hoistInvariants(op);
    FailureOr<Values> results = convertOp(op);
    if (failed(results))
      return failure();
    if (results->size() != op->getNumResults())
      return fail("an op has the wrong number of results");
    values.map(op->getResults(), *results);
  }
  return getOperands(getReturn(source));
}

FailureOr<func::FuncOp> Converter::convertFunction(StringRef name,
                                                   Operation *source) {
  auto function =
      func::FuncOp::create(builder, locate("function " + quote(name)),
                           envelope.overload + "." + escapeText(name),
                           builder.getFunctionType({}, {}));
  function.setPrivate();
  function->setAttr("onnx.op_type", builder.getStringAttr(name));
  function->setAttr("onnx.domain", builder.getStringAttr(functionDomain));
  function->setAttr("onnx.overload", builder.getStringAttr(envelope.overload));

  OpBuilder::InsertionGuard guard(builder);
  Block *block = builder.createBlock(&function.getBody());
  Values arguments;
  if (name == "main")
    arguments = createEntryArguments(source, *block);
  while (arguments.size() < source->getRegion(0).getNumArguments())
    arguments.push_back(block->addArgument(unknown, file));
  FailureOr<Values> results = convertBlock(source->getRegion(0), arguments);
  if (failed(results))
    return failure();
  func::ReturnOp::create(builder, file, *results);
  function.setType(builder.getFunctionType(block->getArgumentTypes(),
                                           ValueRange(*results).getTypes()));
  return function;
}

llvm::Expected<func::FuncOp> Converter::convertModule(Block &top,
                                                      ModuleOp target) {
  if (!llvm::hasSingleElement(top) || top.front().getNumRegions() != 1 ||
      !top.front().getRegion(0).hasOneBlock())
    return makeDamagedError("it is not one module");
  for (Operation &op : top.front().getRegion(0).front()) {
    if (!is(&op, "vhlo.func_v1"))
      continue;
    StringRef name = getText(op.getAttr("sym_name"));
    if (op.getNumRegions() != 1 || !getReturn(op.getRegion(0)) ||
        !functions.try_emplace(name, &op).second)
      return makeDamagedError("function " + quote(name) +
                              " does not have one body");
  }
  if (!functions.contains("main"))
    return makeDamagedError("it has no function \"main\"");

  Block converted;
  func::FuncOp entry;
  builder.setInsertionPointToEnd(&converted);
  for (auto [name, source] : functions) {
    FailureOr<func::FuncOp> function = convertFunction(name, source);
    if (failed(function))
      return makeDamagedError(fault);
    if (name == "main")
      entry = *function;
  }
  Block *body = target.getBody();
  body->getOperations().splice(body->end(), converted.getOperations());
  return entry;
}

llvm::Expected<func::FuncOp>
importFunctions(StringRef bytes, const Envelope &envelope, ModuleOp module) {
  auto top = readBytecode(bytes, module.getContext());
  if (!top)
    return top.takeError();
  return Converter(envelope, module.getLoc()).convertModule(**top, module);
}

} // namespace onnxcc::payload
