//===- Folders.cpp - Ops that give back an operand ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A fold keeps every bit of the result, and every check of a size.
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Dialect/ONNX/Ops/Elementwise.h"
#include "onnxcc/Dialect/ONNX/Ops/Movement.h"
#include "onnxcc/Dialect/ONNX/Ops/Reshape.h"
#include "onnxcc/Support/Shapes.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace onnxcc::onnx;

/// At the top of a module, an op may use its own result.
static bool canReplace(Value result, Value value) {
  return value != result && value.getType() == result.getType();
}

/// `value`, if it can stand for the result of `op`. Where 16-bit floats round
/// depends on the ops around them, so those all stay.
static OpFoldResult forward(Operation *op, Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type || isHalf(type.getElementType()) ||
      !canReplace(op->getResult(0), value))
    return {};
  return value;
}

/// The elements of an integer constant. An absent operand has none.
static std::optional<SmallVector<int64_t>> getIntegers(Value operand) {
  if (isa<NoneType>(operand.getType()))
    return SmallVector<int64_t>();
  auto constant = operand.getDefiningOp<ConstantOp>();
  auto elements =
      constant ? dyn_cast<DenseIntElementsAttr>(constant.getValue()) : nullptr;
  if (!elements || elements.size() > 2 * static_cast<int64_t>(onnxcc::maxRank))
    return std::nullopt;
  return llvm::map_to_vector(elements,
                             [](const APInt &x) { return x.getSExtValue(); });
}

static bool isAll(Value operand, int64_t number) {
  std::optional<SmallVector<int64_t>> elements = getIntegers(operand);
  return elements &&
         llvm::all_of(*elements, [&](int64_t x) { return x == number; });
}

//===----------------------------------------------------------------------===//
// Elementwise
//===----------------------------------------------------------------------===//

/// Whether each element of `constant` is `number`, with the sign of a zero, and
/// broadcasting it leaves the shape of `x` as it is.
static bool isNeutral(Attribute constant, double number, Value x) {
  auto splat = dyn_cast_if_present<SplatElementsAttr>(constant);
  auto type = dyn_cast<RankedTensorType>(x.getType());
  if (!splat || !type || splat.getType().getRank() > type.getRank())
    return false;
  for (auto [given, extent] :
       llvm::zip(llvm::reverse(splat.getType().getShape()),
                 llvm::reverse(type.getShape())))
    if (given != 1 && given != extent)
      return false;
  if (isa<IntegerType>(splat.getElementType()))
    return splat.getSplatValue<APInt>() ==
           static_cast<uint64_t>(std::abs(number));
  // Narrower floats saturate.
  return isa<Float32Type, Float64Type>(splat.getElementType()) &&
         splat.getSplatValue<APFloat>().isExactlyValue(number);
}

static OpFoldResult foldRightUnit(Operation *op, ArrayRef<Attribute> constants,
                                  double unit) {
  Value x = op->getOperand(0);
  return isNeutral(constants[1], unit, x) ? forward(op, x) : nullptr;
}

static OpFoldResult foldUnit(Operation *op, ArrayRef<Attribute> constants,
                             double unit) {
  Value x = op->getOperand(1);
  return isNeutral(constants[0], unit, x) ? forward(op, x)
                                          : foldRightUnit(op, constants, unit);
}

/// For an op that undoes itself.
static OpFoldResult foldInvolution(Operation *op) {
  Operation *inner = op->getOperand(0).getDefiningOp();
  Type type = getElementTypeOrSelf(op->getOperand(0));
  if (!inner || inner->getName() != op->getName() ||
      !isa<IntegerType, Float32Type, Float64Type>(type))
    return {};
  return forward(op, inner->getOperand(0));
}

static OpFoldResult foldSingleOperand(Operation *op) {
  return op->getNumOperands() == 1 ? forward(op, op->getOperand(0)) : nullptr;
}

// -0 + +0 is +0, so only the negative zero adds nothing.
OpFoldResult AddOp::fold(FoldAdaptor adaptor) {
  return foldUnit(*this, adaptor.getOperands(), -0.0);
}

OpFoldResult SubOp::fold(FoldAdaptor adaptor) {
  return foldRightUnit(*this, adaptor.getOperands(), 0);
}

OpFoldResult MulOp::fold(FoldAdaptor adaptor) {
  return foldUnit(*this, adaptor.getOperands(), 1);
}

OpFoldResult DivOp::fold(FoldAdaptor adaptor) {
  return foldRightUnit(*this, adaptor.getOperands(), 1);
}

OpFoldResult AndOp::fold(FoldAdaptor adaptor) {
  return foldUnit(*this, adaptor.getOperands(), 1);
}

OpFoldResult OrOp::fold(FoldAdaptor adaptor) {
  return foldUnit(*this, adaptor.getOperands(), 0);
}

OpFoldResult NegOp::fold(FoldAdaptor) { return foldInvolution(*this); }
OpFoldResult NotOp::fold(FoldAdaptor) { return foldInvolution(*this); }
OpFoldResult BitwiseNotOp::fold(FoldAdaptor) { return foldInvolution(*this); }

OpFoldResult MaxOp::fold(FoldAdaptor) { return foldSingleOperand(*this); }
OpFoldResult MeanOp::fold(FoldAdaptor) { return foldSingleOperand(*this); }
OpFoldResult MinOp::fold(FoldAdaptor) { return foldSingleOperand(*this); }
OpFoldResult SumOp::fold(FoldAdaptor) { return foldSingleOperand(*this); }

OpFoldResult CastOp::fold(FoldAdaptor) { return forward(*this, getInput()); }

OpFoldResult IdentityOp::fold(FoldAdaptor) {
  return canReplace(getResult(), getInput()) ? getInput() : Value();
}

//===----------------------------------------------------------------------===//
// Movement and Reshape
//===----------------------------------------------------------------------===//

/// For an op that keeps the order of the elements. With constants for its other
/// operands, the verifier has shown that the result's type is true.
static OpFoldResult foldSameShape(Operation *op) {
  auto type = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
  if (!type || !type.hasStaticShape() ||
      !llvm::all_of(op->getOperands().drop_front(),
                    [](Value x) { return getIntegers(x).has_value(); }))
    return {};
  return forward(op, op->getOperand(0));
}

OpFoldResult ExpandOp::fold(FoldAdaptor) { return foldSameShape(*this); }
OpFoldResult FlattenOp::fold(FoldAdaptor) { return foldSameShape(*this); }
OpFoldResult ReshapeOp::fold(FoldAdaptor) { return foldSameShape(*this); }
OpFoldResult SqueezeOp::fold(FoldAdaptor) { return foldSameShape(*this); }
OpFoldResult ConcatOp::fold(FoldAdaptor) { return foldSingleOperand(*this); }

OpFoldResult SliceOp::fold(FoldAdaptor) {
  return isAll(getSteps(), 1) ? foldSameShape(*this) : nullptr;
}

OpFoldResult PadOp::fold(FoldAdaptor) {
  return isAll(getPads(), 0) && getIntegers(getAxes())
             ? forward(*this, getData())
             : nullptr;
}

/// The input's axis for each of the result's. The input has a rank.
static SmallVector<int64_t> getPermutation(TransposeOp op) {
  int64_t rank = cast<RankedTensorType>(op.getData().getType()).getRank();
  if (op.getPerm().empty())
    return llvm::to_vector(llvm::reverse(llvm::seq(rank)));
  return llvm::map_to_vector(op.getPerm(), [&](int64_t axis) {
    return axis < 0 ? axis + rank : axis;
  });
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  if (!isa<RankedTensorType>(getData().getType()))
    return {};
  SmallVector<int64_t> axes = getPermutation(*this);
  if (llvm::is_sorted(axes))
    return forward(*this, getData());
  auto inner = getData().getDefiningOp<TransposeOp>();
  if (!inner || !isa<RankedTensorType>(inner.getData().getType()))
    return {};
  SmallVector<int64_t> first = getPermutation(inner);
  for (int64_t &axis : axes)
    axis = first[axis];
  return llvm::is_sorted(axes) ? forward(*this, inner.getData()) : nullptr;
}
