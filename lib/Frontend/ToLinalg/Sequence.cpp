//===- Sequence.cpp - Sequences, optionals and maps -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Families.h"
#include "Sort.h"

#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Dialect/ONNX/Ops/Sequence.h"
#include "onnxcc/Runtime/API.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

Scalar onnxcc::to_linalg::box(Lowering &l, const Tensor &x) {
  Type i64 = l.b.getI64Type();
  SmallVector<Tensor> extents = {l.empty({0}, i64)};
  for (Dim extent : x.shape)
    extents.push_back(l.fill({1}, l.index(extent).to(i64)));
  return l.call("onnxccBox", {x, l.concat(extents, 0)}, {},
                {x.rank(), getElementTypeCode(x.type)});
}

static Scalar box(Lowering &l, Value value) {
  return isa<RankedTensorType>(value.getType()) ? box(l, l.get(value))
                                                : l.getScalar(value);
}

/// The rank of a tensor in a sequence may be only what the model declares.
static void checkRank(Lowering &l, Scalar tensor, int64_t expected) {
  Scalar rank = l.call("onnxccRankOf", tensor);
  l.check(rank == expected,
          "a tensor has rank {0}, expected " + Twine(expected), rank);
}

static Tensor unbox(Lowering &l, Scalar tensor, RankedTensorType type) {
  checkRank(l, tensor, type.getRank());
  Shape shape;
  for (auto [axis, extent] : llvm::enumerate(type.getShape()))
    shape.push_back(
        ShapedType::isDynamic(extent)
            ? l.createExtent(
                  l.call("onnxccExtentOf", {tensor, static_cast<int64_t>(axis)})
                      .toIndex())
            : extent);
  Tensor result = l.empty(shape, type.getElementType());
  l.call("onnxccUnbox", {}, result, tensor);
  return result;
}

void onnxcc::to_linalg::setUnboxed(Operation *op, Lowering &l, Scalar value) {
  auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  l.bind(op->getResult(0),
         (type ? unbox(l, value, type) : l.fill({}, value)).value);
}

static Scalar createList(Lowering &l, int64_t kind, ValueRange items) {
  Scalar list = l.call("onnxccEmpty", Scalar(kind));
  int64_t count = 0;
  for (Value item : llvm::make_filter_range(items, isPresent))
    list = l.call("onnxccInsert", {list, count++, box(l, item)});
  return list;
}

/// SequenceAt, SequenceErase and SequenceInsert.
static void lowerAccess(Operation *op, Lowering &l) {
  Scalar list = l.getScalar(op->getOperand(0));
  Scalar count = l.call("onnxccCountOf", list);
  Scalar last = isa<SequenceInsertOp>(op) ? count : count - 1;
  Value given = op->getOperands().back();
  Scalar position =
      isPresent(given) ? l.getScalar(given).to(count.getType()) : last;
  l.check((position >= -count) & (position <= last),
          "position is {0}, but the sequence has {1} items", {position, count});
  position = select(position < 0, position + count, position);
  if (isa<SequenceInsertOp>(op))
    return setUnboxed(
        op, l,
        l.call("onnxccInsert", {list, position, box(l, op->getOperand(1))}));
  setUnboxed(op, l,
             l.call(isa<SequenceAtOp>(op) ? "onnxccItemOf" : "onnxccErase",
                    {list, position}));
}

/// `--legalize` settles the operators on optionals for all other operands.
static bool checkOptional(Lowering &l, Value operand) {
  if (isa<OptionalType>(operand.getType()))
    return true;
  l.error() << "input has type " << operand.getType()
            << ", expected an optional";
  return false;
}

static void lowerCount(Operation *op, Lowering &l) {
  if (isa<OptionalHasElementOp>(op) && !checkOptional(l, op->getOperand(0)))
    return;
  l.setResult(
      l.fill({}, l.call("onnxccCountOf", l.getScalar(op->getOperand(0)))));
}

static void lowerConcat(ConcatFromSequenceOp op, Lowering &l) {
  Scalar list = l.getScalar(op.getInputSequence());
  Scalar count = l.call("onnxccCountOf", list);
  l.check(count > 0, "the sequence is empty, expected at least 1 tensor");
  auto rank = static_cast<int64_t>(l.getResultShape().size());
  int64_t isNew = op.getNewAxis() != 0;
  int64_t axis = op.getAxis() < 0 ? op.getAxis() + rank : op.getAxis();
  checkRank(l, l.call("onnxccItemOf", {list, 0}), rank - isNew);
  Scalar misfit = l.call("onnxccFindMisfit", {list, axis, isNew});
  l.check(misfit == count, "the shape of item {0} does not fit that of item 0",
          misfit);
  setUnboxed(op, l, l.call("onnxccJoin", {list, axis, isNew}));
}

static void lowerGetElement(OptionalGetElementOp op, Lowering &l) {
  if (!checkOptional(l, op.getInput()))
    return;
  Scalar optional = l.getScalar(op.getInput());
  l.check(l.call("onnxccCountOf", optional) > 0, "the optional is empty");
  setUnboxed(op, l, l.call("onnxccItemOf", {optional, 0}));
}

static void lowerZipMap(ZipMapOp op, Lowering &l) {
  Tensor keys = l.getConstant(l.getPlan<KeysPlan>().keys), x = l.get(op.getX());
  x = l.reshape(x, {product(ArrayRef(x.shape).drop_back()), x.shape.back()});
  setUnboxed(op, l, l.call("onnxccZip", {box(l, keys), box(l, x)}));
}

/// The keys and the values of a map.
static std::pair<Tensor, Tensor> unboxMap(Lowering &l, Value map) {
  auto type = cast<MapType>(map.getType());
  auto get = [&](int position, Type element) {
    return unbox(l, l.call("onnxccItemOf", {l.getScalar(map), position}),
                 RankedTensorType::get({ShapedType::kDynamic},
                                       getElementTypeOrSelf(element)));
  };
  Tensor keys = get(0, type.getKeyType());
  return {keys, l.reshape(get(1, type.getValueType()), keys.shape)};
}

/// A row of `width` zeros, with `values` at those of `places` that lie in it.
static Tensor spread(Lowering &l, const Tensor &places, const Tensor &values,
                     Dim width, Scalar zero) {
  auto body = [&](Lowering::Buffers in, Lowering::Buffers out) {
    l.forEach(places.shape, [&](Scalars i) {
      Scalar place = in[0].load(i).toIndex();
      l.ifTrue((place >= 0) & (place < l.index(width)),
               [&] { out[0].store(in[1].load(i), place); });
    });
  };
  return l.sequential({places, values}, l.fill({width}, zero), body)[0];
}

static void lowerDictVectorizer(DictVectorizerOp op, Lowering &l) {
  auto [keys, values] = unboxMap(l, op.getX());
  Tensor places = findPositions(l, keys, l.getPlan<KeysPlan>().keys);
  l.setResult(spread(l, places, values, l.getResultShape()[1],
                     l.constant(0, values.type)));
}

static void lowerCastMap(CastMapOp op, Lowering &l) {
  auto [keys, values] = unboxMap(l, op.getX());
  Type type = l.getResultType();
  if (values.type != type &&
      (isa<StringType>(values.type) || isa<StringType>(type)))
    values = convertText(l, values, type);
  values = l.convert(values, type);
  Dim width = l.getResultShape()[1];
  if (op.getMapForm() == "SPARSE")
    return l.setResult(
        spread(l, keys, values, width,
               l.constant(isa<StringType>(type) ? l.getNumber("0") : 0, type)));

  Dim count = keys.shape[0];
  l.define(width, l.index(count));
  auto sort = [&, count](Lowering::Buffers in, Lowering::Buffers out) {
    Positions order(l, out[1]);
    l.forEach({count}, [&](Scalars i) { order.set(i[0], i[0]); });
    order.sort(l.index(count), [&](Scalar i, Scalar j) {
      return in[0].load(i) < in[0].load(j);
    });
    l.forEach({count},
              [&](Scalars i) { out[0].store(in[1].load(order.get(i[0])), i); });
  };
  l.setResult(l.sequential(
      {keys, values},
      {l.empty({count}, type), Positions::createStorage(l, count)}, sort)[0]);
}

void onnxcc::to_linalg::populateSequenceLowerings(Lowerings &table) {
  table.add<SequenceConstructOp, SequenceEmptyOp, OptionalOp>([](Operation *op,
                                                                 Lowering &l) {
    setUnboxed(
        op, l,
        createList(l, isa<OptionalOp>(op) ? ONNXCC_OPTIONAL : ONNXCC_SEQUENCE,
                   op->getOperands()));
  });
  table.add<SequenceAtOp, SequenceEraseOp, SequenceInsertOp>(lowerAccess);
  table.add<OptionalHasElementOp, SequenceLengthOp>(lowerCount);
  table.add(lowerCastMap);
  table.add(lowerConcat);
  table.add(lowerDictVectorizer);
  table.add(lowerGetElement);
  table.add(lowerZipMap);
}
