//===- Inference.cpp - The toolbox of shape rules -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Frontend/Shapes/Inference.h"

#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Support/Text.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace onnxcc;

/// Bounds the operands that are lists of sizes, and with them all ranks.
static constexpr int64_t maxListLength = 1 << 16;

Inference::Inference(ShapeAnalysis &analysis, Operation *op)
    : analysis(analysis), op(op) {}

Inference::~Inference() = default;

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

Dims Inference::getIntegers(Value tensor, StringRef name) {
  if (!isPresent(tensor))
    return {};
  Facts facts = get(tensor);
  if (facts.contents)
    return *facts.contents;
  Dim length = product(facts.shape);
  if (!length.isConstant()) {
    refuseLength(tensor, "the length of " + name);
    return {};
  }
  if (length.getConstant() > maxListLength) {
    error() << name << " has " << length.getConstant()
            << " elements, expected at most " << maxListLength;
    return {};
  }
  if (std::optional<Dims> constant = readConstant(tensor))
    return *constant;
  Dims elements;
  for (int64_t i = 0; i < length.getConstant(); ++i)
    elements.push_back(
        analysis.dims.simplify(analysis.dims.getElement(tensor, i)));
  return elements;
}

Dims Inference::getShape(Value tensor, StringRef name) {
  Facts facts = get(tensor);
  if (mlir::failed(checkRank(facts, name, 0, 1)))
    return {};
  std::optional<int64_t> rank = getDeclaredRank();
  Dim length = product(facts.shape);
  if (length.isConstant() || !rank)
    return getIntegers(tensor, name);
  require(length == *rank,
          name + " has {0} elements, expected the declared rank, which is {1}",
          {length, *rank});
  Dims elements;
  for (int64_t i = 0; i < *rank; ++i)
    elements.push_back(analysis.dims.getElement(tensor, i));
  return elements;
}

Dim Inference::getInteger(Value tensor, StringRef name) {
  requireOneElement(tensor, name);
  if (failed)
    return 0;
  std::optional<Dims> contents = get(tensor).contents;
  return contents ? contents->front() : analysis.dims.getElement(tensor, 0);
}

Dims Inference::getAxes(Value tensor, int64_t rank) {
  return getAxes(getIntegers(tensor, "axes"), rank);
}

Dims Inference::getAxes(ArrayRef<Dim> given, int64_t rank) {
  if (static_cast<int64_t>(given.size()) > rank || given.size() > maxRank) {
    error() << "axes has " << given.size() << " elements, expected at most "
            << std::min<int64_t>(rank, maxRank);
    return {};
  }
  Dims axes;
  for (Dim axis : given) {
    require(axis >= -rank && axis < rank, "axis is {0}, expected {1} to {2}",
            {axis, -rank, rank - 1});
    axis = select(axis < 0, axis + rank, axis);
    for (Dim earlier : axes)
      require(axis != earlier, "axis {0} is given twice", {axis});
    axes.push_back(axis);
  }
  return axes;
}

FailureOr<int64_t> Inference::getAxis(int64_t axis, int64_t rank) {
  if (rank == 0)
    return error() << "axis is " << axis << ", but the input has rank 0";
  if (axis < -rank || axis >= rank)
    return error() << "axis is " << axis << ", expected " << -rank << " to "
                   << rank - 1;
  return axis < 0 ? axis + rank : axis;
}

FailureOr<Type> Inference::getElementType(int64_t code, StringRef name) {
  if (Type type = onnx::getElementType(op->getContext(), code))
    return type;
  return error() << name << " is " << code
                 << ", expected the code of an element type";
}

std::optional<int64_t> Inference::getDeclaredRank(unsigned result) {
  if (auto type = dyn_cast<RankedTensorType>(op->getResult(result).getType()))
    return type.getRank();
  return std::nullopt;
}

SmallVector<Condition> onnxcc::getAxisMask(ArrayRef<Dim> axes, int64_t rank) {
  SmallVector<Condition> mask(rank, Condition::of(false));
  for (int64_t i = 0; i < rank; ++i)
    for (Dim axis : axes)
      mask[i] = mask[i] || axis == i;
  return mask;
}

Dims onnxcc::scatter(ArrayRef<Dim> axes, ArrayRef<Dim> values, Dims defaults) {
  for (auto [i, entry] : llvm::enumerate(defaults))
    for (auto [axis, value] : llvm::zip(axes, values))
      entry = select(axis == static_cast<int64_t>(i), value, entry);
  return defaults;
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

InFlightDiagnostic Inference::error() {
  InFlightDiagnostic diagnostic =
      isVerifying ? op->emitOpError() : emitError(op->getLoc());
  // What follows the first error is only its consequence.
  if (std::exchange(failed, true))
    diagnostic.abandon();
  return diagnostic;
}

InFlightDiagnostic Inference::undecided() {
  lacksKnowledge |= !failed;
  failed |= isVerifying;
  return error();
}

void Inference::refuseLength(Value tensor, const Twine &what) {
  Dim length = get(tensor).shape.back();
  if (!failed && !length.isConstant() && analysis.settleLength(tensor))
    failed = true;
  undecided() << what << " is known only at run time, expected a static one"
              << (length.dependsOnData() ? ""
                                         : "; --shape or --dim may settle it");
}

static constexpr StringLiteral bodyMark = "function body";

Location onnxcc::getBodyLocation(Location loc) {
  return FusedLoc::get(loc.getContext(), loc,
                       StringAttr::get(loc.getContext(), bodyMark));
}

static bool isInBody(Operation *op) {
  auto fused = dyn_cast<FusedLocWith<StringAttr>>(op->getLoc());
  return fused && fused.getMetadata() == bodyMark;
}

void Inference::assume(Condition condition, const Twine &message,
                       ArrayRef<Dim> values, bool isLikely) {
  assumes |= isLikely && !condition.isTrue();
  require(condition, message + (condition.isFalse() ? "" : generalAdvice),
          values);
}

void Inference::require(Condition condition, const Twine &message,
                        ArrayRef<Dim> values) {
  if (failed || condition.isTrue())
    return;
  if (!condition.value.isValid() ||
      !llvm::all_of(values, std::mem_fn(&Dim::isValid))) {
    error() << "a size overflows 64 bits";
    return;
  }
  if (!condition.isFalse()) {
    std::string text = message.str();
    if (isInBody(op) && !isa<onnx::CheckOp>(op) &&
        !StringRef(text).ends_with(generalAdvice))
      text = values.size() == 2 ? "the inputs do not fit each other: a size is "
                                  "{0}, expected one that suits {1}"
                                : "the inputs do not suit the operator";
    requirements.push_back({condition, text, Dims(values)});
    analysis.dims.assume(condition);
    return;
  }
  std::string format = message.str(), text;
  for (StringRef rest = format; !rest.empty();) {
    auto [before, after] = rest.split('{');
    text += before;
    size_t index = 0;
    if (!after.consumeInteger(10, index) && after.consume_front("}"))
      text += values[index].str();
    rest = after;
  }
  error() << text;
}

void Inference::requireValid(ArrayRef<Dim> shape) {
  // The product is checked one factor at a time, before it can overflow.
  Dim count = 1;
  bool onData = llvm::any_of(shape, std::mem_fn(&Dim::dependsOnData));
  for (auto [axis, dim] : llvm::enumerate(shape)) {
    require(dim >= 0,
            "the result's extent at axis " + Twine(axis) +
                " is {0}, expected at least 0",
            {dim});
    if (!onData && !dim.isConstant())
      continue;
    require(dim <= floorDiv(maxExtent, count),
            "the result is too large: its extent at axis " + Twine(axis) +
                " is {0}",
            {dim});
    count = count * max(dim, 1);
  }
}

void Inference::requireOneElement(Value tensor, StringRef name) {
  Shape shape = get(tensor).shape;
  for (Dim dim : shape)
    require(dim == 1, name + " has {0} elements, expected 1", {product(shape)});
}

LogicalResult Inference::checkRank(const Facts &tensor, StringRef name,
                                   int64_t low, int64_t high) {
  if (tensor.rank() >= low && tensor.rank() <= high)
    return success();
  InFlightDiagnostic diagnostic = error();
  diagnostic << name << " has rank " << tensor.rank() << ", expected "
             << (high == INT64_MAX ? "at least " : "") << low;
  if (high != low && high != INT64_MAX)
    diagnostic << " to " << high;
  return diagnostic;
}

LogicalResult Inference::checkChoice(StringRef value, StringRef name,
                                     ArrayRef<StringRef> choices) {
  if (llvm::is_contained(choices, value))
    return success();
  return error() << name << " is " << quote(value) << ", expected one of "
                 << llvm::join(choices, ", ");
}

/// True if `a` is the smaller of `b` and a number above 1, as a slice of a
/// table is. Then neither is 1 unless both are.
static bool isLimitOf(Dim a, Dim b) {
  const Atom *atom = a.getAtom();
  return atom && atom->kind == Atom::Min && atom->operands[0].isSame(b) &&
         (atom->operands[1] > 1).isTrue();
}

Shape Inference::broadcast(ArrayRef<Dim> a, ArrayRef<Dim> b) {
  size_t rank = std::max(a.size(), b.size());
  Shape result;
  for (size_t axis = 0; axis < rank; ++axis) {
    auto at = [&](ArrayRef<Dim> shape) {
      return axis + shape.size() < rank
                 ? Dim(1)
                 : analysis.dims.simplify(shape[axis + shape.size() - rank]);
    };
    analysis.meet(at(a), at(b));
    Dim x = at(a), y = at(b);
    bool mustBeEqual = isLimitOf(x, y) || isLimitOf(y, x);
    require(mustBeEqual ? x == y : x == y || x == 1 || y == 1,
            "extents {0} and {1} do not broadcast at axis " + Twine(axis),
            {x, y});
    result.push_back(mustBeEqual ? x : onnxcc::broadcast(x, y));
  }
  return result;
}

void Inference::requireBroadcast(ArrayRef<Dim> shape, ArrayRef<Dim> target,
                                 StringRef name) {
  if (shape.size() > target.size()) {
    error() << name << " has rank " << shape.size() << ", expected at most "
            << target.size();
    return;
  }
  for (auto [axis, given, needed] :
       llvm::enumerate(shape, target.take_back(shape.size()))) {
    analysis.meet(given, needed);
    Dim dim = analysis.dims.simplify(given),
        wanted = analysis.dims.simplify(needed);
    require(dim == wanted || dim == 1,
            name + " has extent {0} at axis " + Twine(axis) +
                ", expected {1} or 1",
            {dim, wanted});
  }
}

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

LogicalResult Inference::setType(OpResult result, Type type) {
  if (!isVerifying)
    result.setType(type);
  else if (!onnx::areCompatible(result.getType(), type))
    return error() << "result #" << result.getResultNumber() << " has type "
                   << result.getType() << ", expected " << type;
  return success(!failed);
}

LogicalResult Inference::setResult(ArrayRef<Dim> shape, Type elementType,
                                   unsigned result) {
  OpResult value = op->getResult(result);
  if (!isPresent(value))
    return success(!failed);
  if (shape.size() > maxRank)
    return error() << "the result has rank " << shape.size()
                   << ", expected at most " << maxRank;
  Facts facts = {{}, elementType, std::nullopt};
  for (Dim dim : shape)
    facts.shape.push_back(analysis.dims.simplify(dim));
  requireValid(facts.shape);
  if (failed ||
      mlir::failed(setType(value, getTensorType(facts.shape, elementType))))
    return failure();
  analysis.set(value, std::move(facts));
  return success();
}

LogicalResult Inference::setResultType(Type type, unsigned result) {
  OpResult value = op->getResult(result);
  if (auto unranked = dyn_cast<UnrankedTensorType>(type)) {
    std::optional<int64_t> rank = getDeclaredRank(result);
    if (!rank)
      return setUnranked(unranked.getElementType(), result);
    type = unranked.clone(SmallVector<int64_t>(*rank, ShapedType::kDynamic));
  }
  return isPresent(value) ? setType(value, type) : success(!failed);
}

LogicalResult Inference::setUnranked(Type elementType, unsigned result) {
  OpResult value = op->getResult(result);
  if (!analysis.rebuildsBlocks && isa<RankedTensorType>(value.getType()))
    return undecided() << "the rank of result " << result
                       << " is known only at run time";
  return isPresent(value) ? setType(value, UnrankedTensorType::get(elementType))
                          : success(!failed);
}

void Inference::setContents(function_ref<Dim(ArrayRef<int64_t>)> element,
                            unsigned result) {
  Value value = op->getResult(result);
  if (failed || isVerifying || !isPresent(value))
    return;
  auto type = cast<RankedTensorType>(value.getType());
  if (!type.hasStaticShape() || type.getNumElements() > Facts::maxContents)
    return;
  Dims elements;
  for (int64_t i = 0; i < type.getNumElements(); ++i)
    elements.push_back(
        element(delinearize(i, computeStrides(type.getShape()))));
  setContents(elements, result);
}

void Inference::setContents(const std::optional<Dims> &elements,
                            unsigned result) {
  Value value = op->getResult(result);
  if (failed || isVerifying || !isPresent(value) || !elements ||
      elements->size() > Facts::maxContents)
    return;
  Facts facts = get(value);
  auto isTracked = [](Dim dim) {
    return dim.isConstant() ||
           (dim.isValid() && dim.getSum()->depth < DimContext::maxDepth &&
            dim.getSum()->terms.size() < Facts::maxContents);
  };
  if (!facts.elementType.isIntOrFloat() ||
      !llvm::all_of(*elements, isTracked) ||
      !llvm::all_of(facts.shape, std::mem_fn(&Dim::isConstant)) ||
      !product(facts.shape).is(static_cast<int64_t>(elements->size())))
    return;
  facts.contents = elements;
  analysis.set(value, std::move(facts));
}
