//===- Movement.cpp - Evaluates the ops that only move elements -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Evaluate.h"
#include "Program.h"
#include "onnxcc/Support/StridedCopy.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::fold;

ElementsAttr fold::getConstant(Value value) {
  while (auto cast = value.getDefiningOp<tensor::CastOp>())
    value = cast.getSource();
  auto constant = value.getDefiningOp<arith::ConstantOp>();
  return constant ? dyn_cast<ElementsAttr>(constant.getValue()) : nullptr;
}

TypedAttr fold::getScalar(Value value) {
  auto constant = value.getDefiningOp<arith::ConstantOp>();
  return constant && getWidth(value.getType()) ? constant.getValue() : nullptr;
}

DenseElementsAttr fold::createSplat(ShapedType type, const char *bytes) {
  Type element = type.getElementType();
  if (element.isInteger(1))
    return DenseElementsAttr::get(type, *bytes != 0);
  return DenseElementsAttr::getFromRawBuffer(
      type, ArrayRef(bytes, getElementBytes(element)));
}

namespace {
/// The data of a constant operand.
struct Operand {
  ArrayRef<int64_t> shape;
  /// All 0 for a splat.
  SmallVector<int64_t> strides;
  ConstantData data;

  static std::optional<Operand> get(Value value) {
    ElementsAttr attr = getConstant(value);
    FailureOr<ConstantData> data = failure();
    if (attr)
      data = ConstantData::get(attr);
    if (failed(data))
      return std::nullopt;
    ArrayRef<int64_t> shape = attr.getShapedType().getShape();
    return Operand{shape,
                   data->isSplat() ? SmallVector<int64_t>(shape.size(), 0)
                                   : computeSuffixProduct(shape),
                   std::move(*data)};
  }
};
} // namespace

/// Copies all of `source` into a tensor of `type`, from `corner` on.
static void insert(const Operand &source, ArrayRef<int64_t> corner,
                   ShapedType type, MutableArrayRef<char> bytes) {
  if (llvm::is_contained(source.shape, 0))
    return;
  SmallVector<int64_t> strides = computeSuffixProduct(type.getShape());
  SmallVector<CopyAxis> axes;
  int64_t offset = 0, width = getElementBytes(type.getElementType());
  for (auto [axis, extent] : llvm::enumerate(source.shape)) {
    axes.push_back({extent, source.strides[axis], strides[axis]});
    offset += corner[axis] * strides[axis];
  }
  copyStrided(&bytes[offset * width], source.data.getBytes().data(), width,
              axes);
}

static ElementsAttr evaluate(tensor::ExtractSliceOp op) {
  std::optional<Operand> source = Operand::get(op.getSource());
  auto offsets = getConstantIntValues(op.getMixedOffsets());
  auto sizes = getConstantIntValues(op.getMixedSizes());
  auto steps = getConstantIntValues(op.getMixedStrides());
  if (!source || !offsets || !sizes || !steps)
    return {};
  ShapedType type = op.getType();
  if (type.getNumElements() == 0)
    return createConstant(type, [](MutableArrayRef<char>) {});

  SmallVector<int64_t> strides = computeSuffixProduct(*sizes);
  SmallVector<CopyAxis> axes;
  int64_t width = getElementBytes(type.getElementType());
  const char *first = source->data.getBytes().data();
  for (auto [axis, extent] : llvm::enumerate(source->shape)) {
    int64_t offset = (*offsets)[axis], size = (*sizes)[axis];
    int64_t step = size > 1 ? (*steps)[axis] : 1;
    if (offset < 0 || offset >= extent || step < 1 ||
        size - 1 > (extent - 1 - offset) / step)
      return {};
    first += offset * source->strides[axis] * width;
    axes.push_back({size, step * source->strides[axis], strides[axis]});
  }
  if (source->data.isSplat())
    return createSplat(type, first);
  return createConstant(type, [&](MutableArrayRef<char> bytes) {
    copyStrided(bytes.data(), first, width, axes);
  });
}

static ElementsAttr evaluate(tensor::PadOp op) {
  std::optional<Operand> source = Operand::get(op.getSource());
  auto low = getConstantIntValues(op.getMixedLowPad());
  TypedAttr padding =
      getScalar(op.getRegion().front().getTerminator()->getOperand(0));
  if (!source || !low || !padding)
    return {};
  ShapedType type = op.getResultType();
  for (auto [before, extent, padded] :
       llvm::zip_equal(*low, source->shape, type.getShape()))
    if (before < 0 || before > padded - extent)
      return {};
  return createConstant(type, [&](MutableArrayRef<char> bytes) {
    Bits bits = getBits(padding);
    copyStrided(bytes.data(), reinterpret_cast<const char *>(&bits),
                getElementBytes(type.getElementType()),
                CopyAxis{type.getNumElements(), 0, 1});
    insert(*source, *low, type, bytes);
  });
}

static ElementsAttr evaluate(tensor::ConcatOp op) {
  ShapedType type = op.getResultType();
  uint64_t axis = op.getDim();
  std::vector<Operand> parts;
  int64_t total = 0;
  for (Value input : op.getInputs()) {
    std::optional<Operand> part = Operand::get(input);
    if (!part)
      return {};
    // A cast may hide extents from the verifier.
    SmallVector<int64_t> expected(type.getShape());
    expected[axis] = part->shape[axis];
    if (part->shape != ArrayRef(expected))
      return {};
    total += part->shape[axis];
    parts.push_back(std::move(*part));
  }
  if (total != type.getDimSize(axis))
    return {};
  return createConstant(type, [&](MutableArrayRef<char> bytes) {
    SmallVector<int64_t> corner(type.getRank(), 0);
    for (const Operand &part : parts) {
      insert(part, corner, type, bytes);
      corner[axis] += part.shape[axis];
    }
  });
}

static ElementsAttr evaluate(tensor::FromElementsOp op) {
  SmallVector<Bits> elements;
  for (Value element : op.getElements()) {
    TypedAttr scalar = getScalar(element);
    if (!scalar)
      return {};
    elements.push_back(getBits(scalar));
  }
  ShapedType type = op.getType();
  return createConstant(type, [&](MutableArrayRef<char> bytes) {
    store(elements.data(), type.getNumElements(), type.getElementType(),
          bytes.data());
  });
}

ElementsAttr fold::evaluateMovement(Operation *op) {
  return TypeSwitch<Operation *, ElementsAttr>(op)
      .Case<tensor::ExtractSliceOp, tensor::PadOp, tensor::ConcatOp,
            tensor::FromElementsOp>([](auto typed) { return evaluate(typed); })
      .Default([](Operation *) { return nullptr; });
}

ElementsAttr fold::evaluateReshape(Operation *op) {
  ElementsAttr source = getConstant(op->getOperand(0));
  auto type = cast<ShapedType>(op->getResultTypes()[0]);
  if (!isa_and_present<DenseElementsAttr, DenseResourceElementsAttr>(source) ||
      source.getNumElements() != type.getNumElements())
    return {};
  return reinterpretConstant(source, type);
}

TypedAttr fold::evaluateExtract(tensor::ExtractOp op) {
  Program program(/*lanes=*/1);
  if (failed(program.append(op)) || failed(program.run(1)))
    return {};
  Type type = op.getType();
  APInt bits(getWidth(type), *program.lookup(op));
  if (auto real = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, APFloat(real.getFloatSemantics(), bits));
  return IntegerAttr::get(type, bits);
}
