//===- Sequence.cpp - Shape rules for sequences and optionals -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// All that is known about one is in its type. A tensor that is taken out has
// the extents that it went in with, so its lowering reads them from it.
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/Ops/Sequence.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

static Type getSequence(Type item) {
  return SequenceType::get(item.getContext(), item);
}

static TensorType getItem(Value sequence) {
  Type item = cast<SequenceType>(sequence.getType()).getElementType();
  auto tensor = dyn_cast<TensorType>(item);
  return tensor ? tensor : UnrankedTensorType::get(item);
}

static void checkPosition(Value position, Inference &s) {
  if (isPresent(position))
    s.requireOneElement(position, "position");
}

static LogicalResult inferEmpty(SequenceEmptyOp op, Inference &s) {
  FailureOr<Type> type = s.getElementType(op.getDtype().value_or(1), "dtype");
  return failed(type) ? failure() : s.setResultType(getSequence(*type));
}

static LogicalResult setJoined(Type sequence, ValueRange items, Inference &s) {
  for (Type item : items.getTypes()) {
    Type joined = joinTypes(sequence, getSequence(item));
    if (!joined)
      return s.error() << "a tensor has type " << describeType(item)
                       << ", expected an item of " << describeType(sequence);
    sequence = joined;
  }
  return s.setResultType(sequence);
}

static LogicalResult inferConstruct(SequenceConstructOp op, Inference &s) {
  return setJoined(getSequence(op.getOperand(0).getType()), op.getInputs(), s);
}

static LogicalResult inferInsert(SequenceInsertOp op, Inference &s) {
  checkPosition(op.getPosition(), s);
  return setJoined(op.getInputSequence().getType(), op.getTensor(), s);
}

static LogicalResult inferErase(SequenceEraseOp op, Inference &s) {
  checkPosition(op.getPosition(), s);
  return s.setResultType(op.getInputSequence().getType());
}

static LogicalResult inferAt(SequenceAtOp op, Inference &s) {
  checkPosition(op.getPosition(), s);
  return s.setResultType(getItem(op.getInputSequence()));
}

static LogicalResult inferLength(SequenceLengthOp op, Inference &s) {
  return s.setResult({}, Builder(op).getI64Type());
}

static LogicalResult inferConcat(ConcatFromSequenceOp op, Inference &s) {
  TensorType item = getItem(op.getInputSequence());
  if (std::optional<int64_t> rank = s.getDeclaredRank();
      rank && !item.hasRank())
    item = item.clone(SmallVector<int64_t>(
        std::max<int64_t>(*rank - (op.getNewAxis() != 0), 0),
        ShapedType::kDynamic));
  if (!item.hasRank())
    return s.undecided() << "the result's rank is known only at run time, "
                            "expected the model to declare it";
  SmallVector<int64_t> shape(item.getShape());
  FailureOr<int64_t> axis =
      s.getAxis(op.getAxis(), item.getRank() + (op.getNewAxis() != 0));
  if (failed(axis))
    return failure();
  if (op.getNewAxis())
    shape.insert(shape.begin() + *axis, 0);
  shape[*axis] = ShapedType::kDynamic;
  return s.setResultType(item.clone(shape));
}

static LogicalResult inferOptional(OptionalOp op, Inference &s) {
  Type type = isPresent(op.getInput()) ? op.getInput().getType()
                                       : op.getType().value_or(Type());
  if (!isa_and_nonnull<TensorType, SequenceType>(type))
    return s.error() << "has no input, and type is not a tensor or a sequence";
  return s.setResultType(OptionalType::get(op.getContext(), type));
}

static LogicalResult inferHasElement(OptionalHasElementOp op, Inference &s) {
  return s.setResult({}, Builder(op).getI1Type());
}

static LogicalResult inferGetElement(OptionalGetElementOp op, Inference &s) {
  auto optional = dyn_cast<OptionalType>(op.getInput().getType());
  return s.setResultType(optional ? optional.getElementType()
                                  : op.getInput().getType());
}

static LogicalResult inferZipMap(ZipMapOp op, Inference &s) {
  Facts x = s.get(op.getX());
  ElementsAttr keys =
      getOnlyList(op, s, {"classlabels_int64s", "classlabels_strings"});
  if (!keys || failed(s.checkRank(x, "X", 1, 2)))
    return failure();
  s.require(x.shape.back() == keys.size(),
            "X has {0} columns, expected {1}, one for each label",
            {x.shape.back(), keys.size()});
  s.setPlan(KeysPlan{keys});
  Type map = MapType::get(op.getContext(), keys.getElementType(),
                          RankedTensorType::get({}, x.elementType));
  return s.setResultType(SequenceType::get(op.getContext(), map));
}

static LogicalResult inferDictVectorizer(DictVectorizerOp op, Inference &s) {
  auto map = cast<MapType>(op.getX().getType());
  ElementsAttr keys =
      getOnlyList(op, s, {"int64_vocabulary", "string_vocabulary"});
  if (failed(checkKeys(s, map.getKeyType(), keys)))
    return failure();
  s.setPlan(KeysPlan{keys});
  return s.setResult({1, keys.size()},
                     getElementTypeOrSelf(map.getValueType()));
}

static LogicalResult inferCastMap(CastMapOp op, Inference &s) {
  if (failed(s.checkChoice(op.getCastTo(), "cast_to",
                           {"TO_FLOAT", "TO_STRING", "TO_INT64"})) ||
      failed(s.checkChoice(op.getMapForm(), "map_form", {"DENSE", "SPARSE"})))
    return failure();
  if (Type key = cast<MapType>(op.getX().getType()).getKeyType();
      !key.isInteger(64))
    return s.error() << "the keys have type " << describeType(key)
                     << ", expected int64";
  Builder b(op);
  Type type = b.getType<StringType>();
  if (op.getCastTo() != "TO_STRING")
    type = op.getCastTo() == "TO_FLOAT" ? Type(b.getF32Type()) : b.getI64Type();
  return s.setResult(
      {1, op.getMapForm() == "SPARSE" ? op.getMaxMap() : s.createExtent()},
      type);
}

void onnxcc::populateSequenceRules(ShapeRules &rules) {
  rules.add<CastMapOp, inferCastMap>();
  rules.add<DictVectorizerOp, inferDictVectorizer>();
  rules.add<ZipMapOp, inferZipMap>();
  rules.add<ConcatFromSequenceOp, inferConcat>();
  rules.add<OptionalOp, inferOptional>();
  rules.add<OptionalGetElementOp, inferGetElement>();
  rules.add<OptionalHasElementOp, inferHasElement>();
  rules.add<SequenceAtOp, inferAt>();
  rules.add<SequenceConstructOp, inferConstruct>();
  rules.add<SequenceEmptyOp, inferEmpty>();
  rules.add<SequenceEraseOp, inferErase>();
  rules.add<SequenceInsertOp, inferInsert>();
  rules.add<SequenceLengthOp, inferLength>();
}
