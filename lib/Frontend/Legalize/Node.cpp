//===- Node.cpp - A node on its way to typed ops --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalizer.h"

#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Support/Text.h"

using namespace mlir;

namespace onnxcc::legalize {

//===----------------------------------------------------------------------===//
// Reading and editing
//===----------------------------------------------------------------------===//

Expr Node::input(StringRef name) const {
  const StringRef *found = llvm::find(inputNames, name);
  return found == inputNames.end() ? Expr() : input(found - inputNames.begin());
}

void Node::ignore(ArrayRef<StringRef> names) {
  for (StringRef name : names) {
    attrs.get(name);
    input(name).getValue();
  }
}

void Node::ignoreAllAttributes() {
  for (NamedAttribute attr : attrs.all)
    attrs.get(attr.getName());
}

void Node::setInput(size_t index, Expr value) {
  inputs.resize(std::max(inputs.size(), index + 1));
  inputs[index] = value;
}

bool Node::hasOutput(size_t index) const {
  return index < outputs.size() && !isa<NoneType>(outputs[index]);
}

int64_t Node::getInt(StringRef name, int64_t absent) const {
  auto attr = dyn_cast_or_null<IntegerAttr>(attrs.get(name));
  return attr ? attr.getInt() : absent;
}

double Node::getFloat(StringRef name, double absent) const {
  auto attr = dyn_cast_or_null<FloatAttr>(attrs.get(name));
  return attr ? attr.getValueAsDouble() : absent;
}

StringRef Node::getString(StringRef name) const {
  auto attr = dyn_cast_or_null<StringAttr>(attrs.get(name));
  return attr ? attr.getValue() : StringRef();
}

IntsRef Node::getInts(StringRef name) const {
  auto attr = dyn_cast_or_null<DenseI64ArrayAttr>(attrs.get(name));
  return attr ? attr.asArrayRef() : IntsRef();
}

ArrayRef<float> Node::getFloats(StringRef name) const {
  auto attr = dyn_cast_or_null<DenseF32ArrayAttr>(attrs.get(name));
  return attr ? attr.asArrayRef() : ArrayRef<float>();
}

SmallVector<StringRef> Node::getStrings(StringRef name) const {
  if (auto attr = dyn_cast_or_null<ArrayAttr>(attrs.get(name)))
    return llvm::to_vector(attr.getAsValueRange<StringAttr>());
  return {};
}

int64_t Node::getAxis(StringRef name, int64_t rank) {
  int64_t axis = getInt(name);
  if (rank == 0)
    error() << name << " is " << axis << ", but the input has rank 0";
  if (!checkRange(name, axis, -rank, rank - 1))
    return 0;
  return axis < 0 ? axis + rank : axis;
}

Type Node::getElementType(StringRef name, Type absent) {
  int64_t code = getInt(name);
  if (Type given = code ? onnx::getElementType(loc.getContext(), code) : absent)
    return given;
  error() << name << " is " << code << ", expected the code of an element type";
  return getTypes().getF32Type();
}

SmallVector<Attr> Node::pick(ArrayRef<StringRef> names) const {
  SmallVector<Attr> picked;
  for (StringRef name : names)
    picked.emplace_back(name, attrs.get(name));
  return picked;
}

void Node::set(const Attr &attr) {
  if (Attribute value = attr.get(loc.getContext()))
    attrs.set(attr.name, value);
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

InFlightDiagnostic Node::error() {
  InFlightDiagnostic diagnostic = emitError(loc);
  legalizer.hasErrors = true;
  // What follows the first error is only its consequence.
  if (std::exchange(failed, true))
    diagnostic.abandon();
  return diagnostic;
}

std::string Node::describeInput(size_t index) const {
  std::string text = "input " + std::to_string(index);
  return index < inputNames.size() ? text + " (" + inputNames[index].str() + ")"
                                   : text;
}

Exprs Node::refuse(const Twine &message) {
  error() << message.str();
  return {};
}

bool Node::checkRank(Expr tensor, StringRef name, int64_t low, int64_t high) {
  if (!tensor || (tensor.rank() >= low && tensor.rank() <= high))
    return !failed;
  InFlightDiagnostic diagnostic = error();
  diagnostic << name << " has rank " << tensor.rank() << ", expected "
             << (high == INT64_MAX ? "at least " : "") << low;
  if (high != low && high != INT64_MAX)
    diagnostic << " to " << high;
  return false;
}

bool Node::checkRange(StringRef name, int64_t value, int64_t low,
                      int64_t high) {
  if (value < low || value > high)
    error() << name << " is " << value << ", expected " << low << " to "
            << high;
  return !failed;
}

bool Node::checkChoice(StringRef name, ArrayRef<StringRef> choices) {
  if (!llvm::is_contained(choices, getString(name)))
    error() << name << " is " << quote(getString(name)) << ", expected one of "
            << llvm::join(choices, ", ");
  return !failed;
}

bool Node::checkLength(StringRef name, size_t length, size_t expected) {
  if (length != expected)
    error() << name << " has " << length << " elements, expected " << expected;
  return !failed;
}

bool Node::checkExtent(Expr tensor, StringRef name, int64_t axis,
                       Dim expected) {
  if (failed || !tensor)
    return !failed;
  // A node that has failed no longer knows its extents.
  if (Dim found = tensor.dim(axis); (found == expected).isFalse())
    error() << name << " has extent " << found.str() << " at axis " << axis
            << ", expected " << expected.str();
  return !failed;
}

//===----------------------------------------------------------------------===//
// Emitting
//===----------------------------------------------------------------------===//

Exprs Node::wrap(const std::optional<Values> &values, size_t count) {
  failed |= !values || llvm::any_of(*values, isUnknown);
  if (failed)
    return Exprs(count, integer(0));
  Exprs wrapped;
  for (Value value : *values)
    wrapped.emplace_back(*this, value);
  return wrapped;
}

Expr Node::emit(StringRef type, ArrayRef<Expr> operands, Attrs given) {
  return emit(1, type, operands, given).front();
}

Exprs Node::emit(size_t numOutputs, StringRef type, ArrayRef<Expr> operands,
                 Attrs given, std::map<StringRef, Graph> subgraphs) {
  if (failed)
    return wrap(std::nullopt, numOutputs);
  Node part(legalizer, loc);
  part.type = type;
  part.version = newest;
  if (std::optional<Schema> schema = Schema::findTyped(type))
    part.domain = schema->getDomain();
  for (Expr operand : operands)
    part.inputs.emplace_back(part, operand.getValue());
  part.outputs.assign(numOutputs, onnx::UnknownType::get(loc.getContext()));
  for (const Attr &attr : given)
    if (Attribute value = attr.get(loc.getContext()))
      part.attrs.all.set(attr.name, value);
  part.graphs = std::move(subgraphs);
  return wrap(legalizer.legalize(part), numOutputs);
}

Exprs Node::keep() {
  return wrap(failed ? std::nullopt : legalizer.createTypedOp(*this),
              outputs.size());
}

Exprs Node::defer(function_ref<Exprs(Node &)> expansion) {
  return wrap(legalizer.defer(*this, expansion), outputs.size());
}

void Node::tryOut(function_ref<void()> body) {
  DimContext::Scope scope(legalizer.analysis.dims);
  OpBuilder::InsertionGuard guard(legalizer.builder);
  legalizer.builder.setInsertionPointToEnd(&legalizer.discarded.front());
  body();
}

std::pair<Values, Exprs> Node::trace(const Graph &graph, TypeRange types) {
  DimContext::Scope scope(legalizer.analysis.dims);
  OpBuilder::InsertionGuard guard(legalizer.builder);
  Block &block = legalizer.discarded.emplaceBlock();
  legalizer.builder.setInsertionPointToEnd(&block);
  Values arguments;
  for (Type element : types)
    arguments.push_back(
        block.addArgument(RankedTensorType::get({}, element), loc));
  return {arguments, call(graph, wrap(arguments, arguments.size()))};
}

void Node::require(Expr condition, StringRef message, ArrayRef<Expr> values) {
  Values shown = llvm::map_to_vector(
      values, [](Expr x) { return x.toInt64().getValue(); });
  if (!failed)
    failed = mlir::failed(legalizer.infer(onnx::CheckOp::create(
        legalizer.builder, loc, condition.getValue(), message, shown)));
}

Exprs Node::call(const Graph &graph, ArrayRef<Expr> arguments) {
  return llvm::map_to_vector<4>(callUnranked(graph, arguments),
                                [&](Expr x) { return settleRank(x); });
}

Exprs Node::callUnranked(const Graph &graph, ArrayRef<Expr> arguments) {
  if (graph.numInputs != arguments.size())
    error() << "the subgraph has " << graph.numInputs << " inputs, expected "
            << arguments.size();
  Values values = llvm::map_to_vector(arguments, std::mem_fn(&Expr::getValue));
  return wrap(failed ? std::nullopt : graph.emit(values), graph.numOutputs);
}

Graph Node::makeGraph(size_t numInputs, size_t numOutputs,
                      std::function<Exprs(ArrayRef<Expr>)> body) {
  return {numInputs, numOutputs,
          [this, body = std::move(body)](
              ValueRange arguments) -> std::optional<Values> {
            Exprs results = body(wrap(Values(arguments), arguments.size()));
            if (failed)
              return std::nullopt;
            return llvm::map_to_vector(results, std::mem_fn(&Expr::getValue));
          }};
}

Exprs Node::loop(Expr count, ArrayRef<Expr> state, size_t numStacked,
                 function_ref<Exprs(Expr, ArrayRef<Expr>)> body) {
  Exprs operands = {count, Expr()};
  llvm::append_range(operands, state);
  size_t numResults = state.size() + numStacked;
  Graph graph =
      makeGraph(operands.size(), numResults + 1, [&](ArrayRef<Expr> arguments) {
        Exprs results = body(arguments[0], arguments.drop_front(2));
        results.insert(results.begin(), scalar(1, getTypes().getI1Type()));
        return results;
      });
  return emit(numResults, "Loop", operands, {}, {{"body", graph}});
}

Expr Node::constant(ElementsAttr value) {
  return {*this, onnx::ConstantOp::create(legalizer.builder, loc, value)};
}

Expr Node::scalar(Operand number, Type elementType) {
  if (const auto *expr = std::get_if<Expr>(&number.value))
    return expr->cast(elementType);
  if (onnx::isHalf(elementType))
    return scalar(number, getTypes().getF32Type()).cast(elementType);
  const auto *whole = std::get_if<int64_t>(&number.value);
  double real =
      whole ? static_cast<double>(*whole) : std::get<double>(number.value);
  Attribute element;
  if (isa<FloatType>(elementType)) {
    element = FloatAttr::get(elementType, real);
  } else if (auto integer = dyn_cast<IntegerType>(elementType)) {
    APSInt bits(integer.getWidth(), integer.isUnsigned());
    bool isExact = false;
    if (whole)
      bits = APInt(64, *whole).trunc(integer.getWidth());
    else
      APFloat(real).convertToInteger(bits, APFloat::rmTowardZero, &isExact);
    element = IntegerAttr::get(elementType, bits);
  } else {
    error() << "the element type is " << describeType(elementType)
            << ", expected a real number";
    return this->integer(0);
  }
  return constant(
      DenseElementsAttr::get(RankedTensorType::get({}, elementType), element));
}

Expr Node::integer(Operand number) {
  if (const auto *expr = std::get_if<Expr>(&number.value))
    return *expr;
  return scalar(number, getTypes().getI64Type());
}

template <typename T>
static DenseElementsAttr getVector(ArrayRef<T> values, Type elementType) {
  return DenseElementsAttr::get(
      RankedTensorType::get({static_cast<int64_t>(values.size())}, elementType),
      values);
}

Expr Node::ints(IntsRef values) {
  return constant(getVector(values, getTypes().getI64Type()));
}

Expr Node::doubles(ArrayRef<double> values) {
  return constant(getVector(values, getTypes().getF64Type()));
}

Expr Node::floats(ArrayRef<float> values) {
  return constant(getVector(values, getTypes().getF32Type()));
}

Expr Node::strings(ArrayRef<StringRef> values) {
  return constant(getVector(values, onnx::StringType::get(loc.getContext())));
}

Expr Node::list(ArrayRef<Operand> parts) {
  Exprs lists;
  for (Operand part : parts)
    lists.push_back(integer(part).toInt64().flatten());
  return lists.empty() ? ints({}) : concat(lists, 0);
}

Expr Node::iota(Operand count) {
  return emit("Range", {integer(0), integer(count), integer(1)});
}

Facts Node::getFacts(Value tensor) const {
  if (isa<RankedTensorType>(tensor.getType()))
    return legalizer.analysis.get(tensor);
  // Whatever operator takes this value next refuses it.
  return {{}, getTypes().getI64Type(), std::nullopt};
}

} // namespace onnxcc::legalize
