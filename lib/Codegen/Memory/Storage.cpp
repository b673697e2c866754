//===- Storage.cpp - The storage of each tensor ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A placement is only a wish. The op that made it compares views when its turn
// comes, and copies whatever did not end up in place.
//
//===----------------------------------------------------------------------===//

#include "Storage.h"

#include "onnxcc/Dialect/Kernel/Extents.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Runtime/Runtime.h"
#include "onnxcc/Support/Constants.h"
#include "onnxcc/Support/Locations.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace onnxcc;

void Storage::findPlacements(Block &block) {
  // Chains of placements are followed by recursion, so they are kept short.
  constexpr unsigned maxDepth = 128;
  DenseMap<Value, unsigned> depths;
  for (Operation &op : llvm::reverse(block)) {
    bool forwards =
        isa<tensor::CollapseShapeOp, tensor::ExpandShapeOp, tensor::CastOp>(op);
    if (forwards ? !placements.contains(op.getResult(0))
                 : !isa<tensor::ConcatOp, tensor::PadOp, func::ReturnOp>(op) ||
                       isAppend(&op))
      continue;
    unsigned depth = op.getNumResults() ? depths.lookup(op.getResult(0)) : 0;
    for (OpOperand &operand : op.getOpOperands()) {
      Value tensor = operand.get();
      if (isa<TensorType>(tensor.getType()) && depth < maxDepth &&
          tensor.getParentBlock() == &block &&
          placements.try_emplace(tensor, &operand).second)
        depths[tensor] = depth + 1;
    }
  }
}

const View *Storage::lookup(Value tensor) const {
  auto entry = views.find(tensor);
  return entry == views.end() ? nullptr : &entry->second;
}

void Storage::define(Value tensor, View view) {
  for (auto [extent, declared] : llvm::zip_equal(
           view.extents, cast<ShapedType>(tensor.getType()).getShape()))
    if (!ShapedType::isDynamic(declared))
      extent = declared;
  if (!isa_and_nonnull<runtime::InputOp, runtime::OutputOp, memref::CastOp>(
          view.bytes.getDefiningOp()))
    tenants[view.bytes].push_back(tensor);
  views[tensor] = std::move(view);
}

std::optional<Poly> Storage::findValue(OpFoldResult value) const {
  return Poly::of(value).substitute([&](Value old) -> std::optional<Poly> {
    if (Value rebuilt = scalars.lookupOrNull(old))
      return Poly::of(rebuilt);
    return std::nullopt;
  });
}

std::optional<Polys> Storage::findExtents(Value tensor) {
  if (const View *view = lookup(tensor))
    return view->extents;
  Polys extents;
  for (int64_t axis = 0; axis < cast<ShapedType>(tensor.getType()).getRank();
       ++axis) {
    // Extents of tensors that have views are already values of the new
    // function.
    SmallPtrSet<Value, 4> rebuilt;
    std::optional<Poly> extent =
        findExtent(tensor, axis, [&](Value source, unsigned sourceAxis) {
          const View *view = lookup(source);
          if (!view)
            return Value();
          Value value =
              view->extents[sourceAxis].materialize(b, source.getLoc());
          rebuilt.insert(value);
          return value;
        });
    if (extent)
      extent = extent->substitute([&](Value value) {
        return rebuilt.contains(value) ? Poly::of(value) : findValue(value);
      });
    if (!extent)
      return std::nullopt;
    extents.push_back(*extent);
  }
  return extents;
}

/// Sizes that are each in range may have a product that wraps around.
void Storage::checkSize(Location loc, ArrayRef<Poly> extents) {
  constexpr double mostElements = 0x1p48;
  constexpr size_t remembered = 16;
  Poly count = product(extents);
  std::pair key(b.getInsertionBlock(), count);
  if (count.getConstant() ||
      llvm::is_contained(ArrayRef(checked).take_back(remembered), key))
    return;
  checked.push_back(key);

  ImplicitLocOpBuilder here(loc, b);
  auto real = [&](double number) -> Value {
    return arith::ConstantOp::create(here, b.getF64FloatAttr(number));
  };
  Value total = real(1);
  for (const Poly &extent : extents) {
    Value whole = arith::IndexCastOp::create(here, b.getI64Type(),
                                             extent.materialize(b, loc));
    total = arith::MulFOp::create(
        here, total, arith::UIToFPOp::create(here, b.getF64Type(), whole));
  }
  Value limit = real(mostElements);
  kernel::CheckOp::create(
      here,
      arith::CmpFOp::create(here, arith::CmpFPredicate::OLE, total, limit),
      formatCheck(loc, "the result is too large: the limit is 2^48 elements"),
      ValueRange());
}

View Storage::allocate(Location loc, Type element, ArrayRef<Poly> extents) {
  checkSize(loc, extents);
  Value size =
      (product(extents) * getElementBytes(element)).materialize(b, loc);
  return View::getRowMajor(runtime::AllocateOp::create(b, loc, size), element,
                           extents);
}

View Storage::getOutput(unsigned index, Value tensor) {
  View &output = outputs[index];
  if (output.bytes)
    return output;
  std::optional<Polys> extents = findExtents(tensor);
  assert(extents && "an output is sized once its extents are known");
  SmallVector<Value> values;
  for (const Poly &extent : *extents)
    values.push_back(extent.materialize(b, tensor.getLoc()));
  output = View::getRowMajor(
      runtime::OutputOp::create(b, tensor.getLoc(), index, values),
      getElementTypeOrSelf(tensor), *extents);
  return output;
}

std::optional<Poly> Storage::findConcatOffset(OpOperand &operand) {
  auto concat = cast<tensor::ConcatOp>(operand.getOwner());
  Polys &offsets = concatOffsets.try_emplace(concat, 1, 0).first->second;
  while (offsets.size() <= operand.getOperandNumber()) {
    std::optional<Polys> previous =
        findExtents(concat.getOperand(offsets.size() - 1));
    if (!previous)
      return std::nullopt;
    offsets.push_back(offsets.back() + (*previous)[concat.getDim()]);
  }
  return offsets[operand.getOperandNumber()];
}

std::optional<View> Storage::getPart(OpOperand &operand, const View &whole) {
  std::optional<Polys> extents = findExtents(operand.get());
  if (!extents)
    return std::nullopt;
  View part = whole;
  auto pad = dyn_cast<tensor::PadOp>(operand.getOwner());
  for (unsigned axis = 0; axis < extents->size(); ++axis) {
    std::optional<Poly> start = Poly(0);
    if (pad)
      start = findValue(pad.getMixedLowPad()[axis]);
    else if (axis == cast<tensor::ConcatOp>(operand.getOwner()).getDim())
      start = findConcatOffset(operand);
    if (!start)
      return std::nullopt;
    part = part.slice(axis, *start, (*extents)[axis]);
  }
  return part;
}

std::optional<View> Storage::findPlacement(Value tensor) {
  OpOperand *use = placements.lookup(tensor);
  std::optional<Polys> extents = use ? findExtents(tensor) : std::nullopt;
  if (!extents)
    return std::nullopt;
  Operation *user = use->getOwner();
  if (isa<func::ReturnOp>(user))
    return getOutput(use->getOperandNumber(), tensor);
  if (isa<tensor::ConcatOp, tensor::PadOp>(user)) {
    std::optional<View> whole = findDestination(user->getResult(0));
    return whole ? getPart(*use, *whole) : std::nullopt;
  }
  std::optional<View> reshaped = findPlacement(user->getResult(0));
  if (!reshaped)
    return std::nullopt;
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(user))
    return reshaped->expand(collapse.getReassociationIndices(), *extents);
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(user))
    return reshaped->collapse(expand.getReassociationIndices());
  return reshaped;
}

std::optional<View> Storage::findDestination(Value tensor) {
  if (auto entry = destinations.find(tensor); entry != destinations.end())
    return entry->second;
  std::optional<Polys> extents = findExtents(tensor);
  if (!extents)
    return std::nullopt;
  std::optional<View> view = findPlacement(tensor);
  // Kernels store vectors along the last axis, and `kernel.loops` is row-major.
  if (view && !extents->empty() &&
      (tensor.getDefiningOp<kernel::LoopsOp>()
           ? !view->isRowMajor()
           : extents->back() != 1 && view->strides.back() != 1))
    view.reset();
  if (!view)
    view = allocate(tensor.getLoc(), getElementTypeOrSelf(tensor), *extents);
  destinations[tensor] = *view;
  return view;
}

View Storage::getDestination(Value tensor) {
  std::optional<View> view = findDestination(tensor);
  assert(view && "an op's operands give the extents of its results");
  return *view;
}

FailureOr<View> Storage::getWeights(Location loc, ElementsAttr attr,
                                    bool isPacked) {
  FailureOr<ConstantData> data = ConstantData::get(attr);
  if (failed(data))
    return emitError(loc, "the data of this constant is missing");
  ArrayRef<char> bytes = data->getBytes();
  int64_t copies = isPacked && data->isSplat() ? attr.getNumElements() : 1;

  ShapedType byteType = RankedTensorType::get(
      std::max<int64_t>(bytes.size() * copies, 1), b.getI8Type());
  ElementsAttr contents =
      isa<DenseResourceElementsAttr>(attr) && !bytes.empty()
          ? reinterpretConstant(attr, byteType)
          : createConstant(byteType, [&](MutableArrayRef<char> copy) {
              for (int64_t i = 0; i < copies; ++i)
                llvm::copy(bytes, copy.begin() + i * bytes.size());
            });
  memref::GlobalOp &global = globals[contents];
  if (!global) {
    auto top = OpBuilder::atBlockEnd(module.getBody());
    global = memref::GlobalOp::create(
        top, loc, "weights_" + std::to_string(globals.size() - 1),
        top.getStringAttr("private"),
        MemRefType::get(byteType.getShape(), b.getI8Type()), contents,
        /*constant=*/true, /*alignment=*/IntegerAttr());
  }
  Value storage = memref::CastOp::create(
      b, loc, getFlatType(b.getI8Type()),
      memref::GetGlobalOp::create(b, loc, global.getType(), global.getName()));
  ArrayRef<int64_t> shape = attr.getShapedType().getShape();
  View view = View::getRowMajor(storage, attr.getElementType(),
                                Polys(shape.begin(), shape.end()));
  if (data->isSplat() && !isPacked)
    llvm::fill(view.strides, Poly(0));
  return view;
}
