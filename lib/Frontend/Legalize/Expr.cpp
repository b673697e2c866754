//===- Expr.cpp - The values from which expansions are written ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Frontend/Legalize/Node.h"

#include "onnxcc/Dialect/ONNX/ElementTypes.h"

using namespace mlir;

namespace onnxcc::legalize {

Attribute Attr::get(MLIRContext *context) const {
  Builder builder(context);
  if (const auto *integer = std::get_if<int64_t>(&value))
    return builder.getI64IntegerAttr(*integer);
  if (const auto *real = std::get_if<double>(&value))
    return builder.getF32FloatAttr(static_cast<float>(*real));
  if (const auto *text = std::get_if<StringRef>(&value))
    return builder.getStringAttr(*text);
  if (const auto *list = std::get_if<Ints>(&value))
    return builder.getDenseI64ArrayAttr(*list);
  return std::get<Attribute>(value);
}

Ints getRange(int64_t begin, int64_t end) {
  return llvm::to_vector(llvm::seq(begin, std::max(begin, end)));
}

Value Expr::getValue() const {
  if (node)
    node->valuesRead.insert(value);
  return value;
}

Facts Expr::getFacts() const {
  if (value && isa<UnrankedTensorType>(value.getType()))
    node->error() << "the rank of a tensor is known only at run time";
  return node->getFacts(getValue());
}

std::optional<int64_t> Expr::getConstant() const {
  std::optional<Dims> contents = getFacts().contents;
  if (!contents || contents->size() != 1 || !contents->front().isConstant())
    return std::nullopt;
  return contents->front().getConstant();
}

Dim Expr::dim(int64_t axis) const {
  Facts facts = getFacts();
  return node->hasFailed() ? 0
                           : facts.shape[axis < 0 ? axis + facts.rank() : axis];
}

Expr Expr::apply(StringRef type, ArrayRef<Operand> others, Attrs attrs) const {
  Exprs inputs = {*this};
  for (Operand other : others)
    inputs.push_back(like(other));
  return node->emit(type, inputs, attrs);
}

Expr Expr::like(Operand number) const {
  if (const auto *expr = std::get_if<Expr>(&number.value))
    return *expr;
  return node->scalar(number, getElementType());
}

Expr Expr::cast(Type elementType) const {
  if (!onnx::isHalf(elementType) || elementType == getElementType())
    return round(elementType);
  return toFloat().apply("Narrow", {},
                         {{"to", onnx::getElementTypeCode(elementType)}});
}

Expr Expr::round(Type elementType) const {
  return apply("Cast", {}, {{"to", onnx::getElementTypeCode(elementType)}});
}

Expr Expr::toInt64() const { return cast(node->getTypes().getI64Type()); }

Expr Expr::toFloat() const { return cast(node->getTypes().getF32Type()); }

Expr Expr::toDouble() const { return cast(node->getTypes().getF64Type()); }

Expr Expr::widen() const {
  auto type = dyn_cast<FloatType>(getElementType());
  return type && type.getWidth() < 32 ? toFloat() : *this;
}

Expr Expr::size(int64_t axis) const { return sizes().gather(0, axis); }

Expr Expr::sizes(int64_t start, int64_t end) const {
  return apply("Shape", {}, {{"start", start}, {"end", std::min(end, rank())}});
}

Expr Expr::reshape(ArrayRef<Operand> shape) const {
  return apply("Reshape", {node->list(shape)}, {{"allowzero", 1}});
}

Expr Expr::expand(ArrayRef<Operand> shape) const {
  return apply("Expand", {node->list(shape)});
}

Expr Expr::withExtent(int64_t axis, Operand extent) const {
  Expr wanted = node->integer(extent);
  if (equal(size(axis), wanted).getConstant() == 1)
    return *this;
  if (axis < 0)
    axis += rank();
  return reshape({sizes(0, axis), wanted, sizes(axis + 1)});
}

Expr Expr::flatten() const {
  if (rank() == 0)
    return unsqueeze({0});
  return rank() == 1 ? *this : reshape({apply("Size")});
}

Expr Expr::merge(int64_t start, int64_t end) const {
  if (end == start + 1)
    return *this;
  Expr count = node->integer(1);
  for (int64_t axis = start; axis < end; ++axis)
    count = count * size(axis);
  return reshape({sizes(0, start), count, sizes(end)});
}

Expr Expr::transpose(IntsRef permutation) const {
  if (llvm::is_sorted(permutation))
    return *this;
  return apply("Transpose", {}, {{"perm", permutation}});
}

Expr Expr::moveAxis(int64_t from, int64_t to) const {
  if (node->hasFailed())
    return *this;
  from += from < 0 ? rank() : 0;
  to += to < 0 ? rank() : 0;
  Ints permutation = getRange(0, rank());
  permutation.erase(permutation.begin() + from);
  permutation.insert(permutation.begin() + to, from);
  return transpose(permutation);
}

Expr Expr::unsqueeze(IntsRef axes) const {
  return axes.empty() ? *this : apply("Unsqueeze", {node->ints(axes)});
}

Expr Expr::squeeze(IntsRef axes) const {
  return axes.empty() ? *this : apply("Squeeze", {node->ints(axes)});
}

Expr Expr::along(int64_t axis, int64_t rank) const {
  return unsqueeze(getRange(1, axis < 0 ? -axis : rank - axis));
}

Expr Expr::slice(int64_t axis, Operand start, Operand end, Operand step) const {
  return apply("Slice", {node->list({start}), node->list({end}),
                         node->ints({axis}), node->list({step})});
}

Expr Expr::slice(int64_t axis, Operand start, Operand end) const {
  return slice(axis, start, end, 1);
}

Expr Expr::reverse(int64_t axis) const {
  return slice(axis, -1, INT64_MIN, -1);
}

Expr Expr::pad(int64_t axis, Operand before, Operand after, Expr fill) const {
  return apply("Pad", {node->list({before, after}), fill, node->ints({axis})});
}

Expr Expr::gather(int64_t axis, Operand indices) const {
  return apply("Gather", {node->integer(indices)}, {{"axis", axis}});
}

Expr Expr::reduce(StringRef type, IntsRef axes, bool keepDims) const {
  return apply(
      type, {node->ints(axes)},
      {{"keepdims", keepDims}, {"noop_with_empty_axes", axes.empty()}});
}

Expr Expr::clip(Operand low, Operand high) const {
  return apply("Clip", {low, high});
}

static Expr findValue(Operand a, Operand b) {
  return std::get<Expr>(std::holds_alternative<Expr>(a.value) ? a.value
                                                              : b.value);
}

Expr combine(StringRef type, Operand a, Operand b) {
  return findValue(a, b).like(a).apply(type, {b});
}

Expr where(Expr condition, Operand ifTrue, Operand ifFalse) {
  Expr model = findValue(ifTrue, ifFalse);
  return condition.apply("Where", {model.like(ifTrue), model.like(ifFalse)});
}

Expr concat(ArrayRef<Expr> parts, int64_t axis) {
  if (parts.size() == 1)
    return parts.front();
  return parts.front().getNode().emit("Concat", parts, {{"axis", axis}});
}

Expr stack(ArrayRef<Expr> parts, int64_t axis) {
  return concat(llvm::map_to_vector(
                    parts, [&](Expr part) { return part.unsqueeze({axis}); }),
                axis);
}

} // namespace onnxcc::legalize
