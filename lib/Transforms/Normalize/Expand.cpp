//===- Expand.cpp - Other ops in terms of the stage's own -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Normalize.h"

#include "onnxcc/Dialect/Kernel/Extents.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::normalize;

static bool isTensor(Value value) { return isa<TensorType>(value.getType()); }

/// An `arith` or `math` op on tensors.
static SmallVector<Value> expandElementwise(ImplicitLocOpBuilder &b,
                                            Operation *op) {
  auto tensors = llvm::filter_to_vector(op->getOperands(), isTensor);
  SmallVector<Value> results;
  for (OpResult result : op->getResults()) {
    results.push_back(createMap(
        b, createExtents(b, tensors.front()), getElementTypeOrSelf(result),
        tensors, [&](ValueRange elements) -> Value {
          IRMapping mapping;
          mapping.map(tensors, elements);
          Operation *scalar = b.clone(*op, mapping);
          for (Value value : scalar->getResults())
            value.setType(getElementTypeOrSelf(value));
          return scalar->getResult(result.getResultNumber());
        }));
  }
  return results;
}

static SmallVector<Value> createPosition(ImplicitLocOpBuilder &b, size_t rank) {
  return llvm::map_to_vector(llvm::seq(rank), [&](size_t axis) -> Value {
    return linalg::IndexOp::create(b, axis);
  });
}

/// A tensor whose elements `body` computes from their indices.
static Value generate(ImplicitLocOpBuilder &b, ArrayRef<OpFoldResult> extents,
                      Block &body) {
  Value yielded = body.getTerminator()->getOperand(0);
  return createMap(b, extents, yielded.getType(), {}, [&](ValueRange) {
    IRMapping mapping;
    mapping.map(body.getArguments(), createPosition(b, extents.size()));
    for (Operation &inner : body.without_terminator())
      b.clone(inner, mapping);
    return mapping.lookupOrDefault(yielded);
  });
}

/// Puts the parts of `whole` that lie around `part` on either side of it, one
/// axis at a time. The kernel that makes `part` then writes it in place.
static Value surround(ImplicitLocOpBuilder &b, Value part, Value whole,
                      ArrayRef<int64_t> corner, ArrayRef<int64_t> partShape) {
  ArrayRef<int64_t> shape = cast<ShapedType>(whole.getType()).getShape();
  SmallVector<int64_t> offsets(corner), sizes(partShape),
      steps(shape.size(), 1);
  auto mixed = [&](ArrayRef<int64_t> numbers) {
    return getAsIndexOpFoldResult(b.getContext(), numbers);
  };
  for (size_t axis : llvm::reverse(llvm::seq(shape.size()))) {
    SmallVector<Value> pieces;
    auto addPiece = [&](int64_t begin, int64_t end) {
      offsets[axis] = begin;
      sizes[axis] = end - begin;
      if (begin != end)
        pieces.push_back(tensor::ExtractSliceOp::create(
            b, whole, mixed(offsets), mixed(sizes), mixed(steps)));
    };
    addPiece(0, corner[axis]);
    pieces.push_back(part);
    addPiece(corner[axis] + partShape[axis], shape[axis]);
    if (pieces.size() > 1)
      part = tensor::ConcatOp::create(b, static_cast<int64_t>(axis), pieces);
    offsets[axis] = 0;
    sizes[axis] = shape[axis];
  }
  return part;
}

static Value expandInsertSlice(ImplicitLocOpBuilder &b,
                               tensor::InsertSliceOp op) {
  // In a loop, updating the destination beats copying it each time.
  if (op->getNumOperands() == 2 && op.hasUnitStride() &&
      op.getType().hasStaticShape() &&
      op.getSourceType().getShape() == op.getStaticSizes() &&
      !op->getParentOfType<LoopLikeOpInterface>())
    return surround(b, op.getSource(), op.getDest(), op.getStaticOffsets(),
                    op.getStaticSizes());

  llvm::SmallBitVector dropped = op.getDroppedDims();
  auto copy = [&](Value source, Value destination, ValueRange position) {
    SmallVector<Value> from, to;
    for (auto [axis, index] : llvm::enumerate(position)) {
      if (!dropped[axis])
        from.push_back(index);
      to.push_back(
          (Poly::of(op.getMixedOffsets()[axis]) +
           Poly::of(op.getMixedStrides()[axis]) * Poly::variable(index))
              .materialize(b, b.getLoc()));
    }
    memref::StoreOp::create(b, memref::LoadOp::create(b, source, from),
                            destination, to);
  };
  return kernel::LoopsOp::create(
             b, op.getSource(), op.getDest(),
             [&](ValueRange read, ValueRange written) {
               createLoops(b, op.getMixedSizes(), [&](ValueRange position) {
                 copy(read[0], written[0], position);
               });
             })
      .getResult(0);
}

static Value expandReshape(ImplicitLocOpBuilder &b, tensor::ReshapeOp op) {
  auto type = cast<RankedTensorType>(op.getType());
  auto allAxes = [](int64_t rank) {
    return SmallVector<ReassociationIndices>(
        rank != 0, llvm::to_vector<2>(llvm::seq(rank)));
  };
  SmallVector<OpFoldResult> extents;
  for (auto [axis, extent] : llvm::enumerate(type.getShape())) {
    if (!ShapedType::isDynamic(extent)) {
      extents.push_back(b.getIndexAttr(extent));
      continue;
    }
    Value index = b.create<arith::ConstantIndexOp>(axis);
    extents.push_back(getValueOrCreateCastToIndexLike(
        b, b.getLoc(), b.getIndexType(),
        tensor::ExtractOp::create(b, op.getShape(), index)));
  }
  Value flat = op.getSource();
  int64_t rank = cast<ShapedType>(flat.getType()).getRank();
  if (rank == 0)
    flat = tensor::ExpandShapeOp::create(b, type.clone({1}), flat, allAxes(0));
  else if (rank > 1)
    flat = tensor::CollapseShapeOp::create(b, flat, allAxes(rank));
  int64_t count =
      type.hasStaticShape() ? type.getNumElements() : ShapedType::kDynamic;
  flat = castTo(b, flat, type.clone({count}));
  if (type.getRank() == 0)
    return tensor::CollapseShapeOp::create(b, type, flat, allAxes(0));
  if (type.getRank() == 1)
    return flat;
  return tensor::ExpandShapeOp::create(b, type, flat, allAxes(type.getRank()),
                                       extents);
}

/// The results of `map`, or the least or the greatest of them.
template <typename Choose>
static Value expandAffine(ImplicitLocOpBuilder &b, AffineMap map,
                          ValueRange operands) {
  auto values = affine::expandAffineMap(b, b.getLoc(), map, operands);
  if (!values || values->empty())
    return {};
  Value result = values->front();
  for (Value value : llvm::drop_begin(*values))
    result = Choose::create(b, result, value);
  return result;
}

static void expandAssert(ImplicitLocOpBuilder &b, cf::AssertOp op) {
  std::string message;
  for (char c : op.getMsg())
    message.append(c == '{' ? 2 : 1, c);
  kernel::CheckOp::create(b, op.getArg(), message, ValueRange());
  op.erase();
}

/// Null if `op` stays.
static Value expandValue(ImplicitLocOpBuilder &b, Operation *op) {
  auto extentsOf = [&](auto op, ValueRange dynamic) {
    return getMixedValues(op.getType().getShape(), dynamic, b);
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](tensor::InsertSliceOp op) { return expandInsertSlice(b, op); })
      .Case([&](tensor::InsertOp op) {
        return kernel::LoopsOp::create(b, ValueRange(), op.getDest(),
                                       [&](ValueRange, ValueRange written) {
                                         memref::StoreOp::create(
                                             b, op.getScalar(), written[0],
                                             op.getIndices());
                                       })
            .getResult(0);
      })
      .Case([&](tensor::ReshapeOp op) { return expandReshape(b, op); })
      .Case([&](tensor::GenerateOp op) {
        return generate(b, extentsOf(op, op.getDynamicExtents()),
                        op.getBody().front());
      })
      .Case([&](tensor::SplatOp op) {
        Value empty = tensor::EmptyOp::create(
            b, extentsOf(op, op.getDynamicSizes()), op.getInput().getType());
        return linalg::FillOp::create(b, op.getInput(), empty).getResult(0);
      })
      .Case([&](tensor::PadOp op) -> Value {
        if (op.getConstantPaddingValue())
          return {};
        Value border = generate(b, createExtents(b, op), *op.getBody());
        auto insert = tensor::InsertSliceOp::create(
            b, op.getSource(), border, op.getMixedLowPad(),
            createExtents(b, op.getSource()),
            SmallVector<OpFoldResult>(op.getType().getRank(),
                                      b.getIndexAttr(1)));
        return expandInsertSlice(b, insert);
      })
      .Case([&](tensor::RankOp op) {
        return b.create<arith::ConstantIndexOp>(
            op.getTensor().getType().getRank());
      })
      .Case<affine::AffineApplyOp, affine::AffineMinOp>([&](auto op) {
        return expandAffine<arith::MinSIOp>(b, op.getMap(), op->getOperands());
      })
      .Case([&](affine::AffineMaxOp op) {
        return expandAffine<arith::MaxSIOp>(b, op.getMap(), op->getOperands());
      })
      .Default([](Operation *) { return Value(); });
}

void normalize::expand(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  IRRewriter rewriter(b);
  SmallVector<Value> results;
  if (auto assertion = dyn_cast<cf::AssertOp>(op))
    return expandAssert(b, assertion);
  // Those that upstream cannot lower stay, and are reported.
  if (auto pack = dyn_cast<linalg::PackOp>(op)) {
    (void)linalg::lowerPack(rewriter, pack,
                            /*lowerPadLikeWithInsertSlice=*/false);
  } else if (auto unpack = dyn_cast<linalg::UnPackOp>(op)) {
    (void)linalg::lowerUnPack(rewriter, unpack);
  } else if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op)) {
    if (softmax.hasPureTensorSemantics() && op->getNumResults() == 1 &&
        isa<FloatType>(getElementTypeOrSelf(softmax.getInput())) &&
        llvm::all_equal(llvm::map_range(op->getOperands(), [](Value value) {
          return getElementTypeOrSelf(value);
        })))
      results = softmax.decomposeOperation(b).value_or(results);
  } else if (OpTrait::hasElementwiseMappableTraits(op)) {
    if (llvm::any_of(op->getOperands(), isTensor))
      results = expandElementwise(b, op);
  } else if (Value result = expandValue(b, op)) {
    results = {result};
  }
  if (results.empty())
    return;
  b.setInsertionPoint(op);
  for (auto [result, type] : llvm::zip_equal(results, op->getResultTypes()))
    result = castTo(b, result, type);
  rewriter.replaceOp(op, results);
}
