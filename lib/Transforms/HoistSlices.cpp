//===- HoistSlices.cpp - Computing only what is used ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Kernel/Extents.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Transforms/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

namespace onnxcc {
#define GEN_PASS_DEF_HOISTSLICES
#include "onnxcc/Transforms/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;
using tensor::ExtractSliceOp;

namespace {
/// A few neighbouring positions along one axis, and all of the others.
struct Part {
  unsigned axis;
  OpFoldResult start;
  int64_t size;

  Part along(unsigned other) const { return {other, start, size}; }
  bool operator==(const Part &other) const {
    return axis == other.axis && size == other.size &&
           isEqualConstantIntOrValue(start, other.start);
  }
};

class SliceHoister {
public:
  explicit SliceHoister(Operation *op) : b(op->getLoc(), op) {}

  /// Replaces `op` and its uses, if they all take one part.
  void run(Operation *op);

private:
  SmallVector<OpFoldResult> getSizes(Value tensor, const Part &part);
  Value slice(Value tensor, const Part &part);
  Value rebuild(GenericOp op, const Part &part);
  Value rebuild(tensor::CollapseShapeOp op, const Part &part);
  Value rebuild(tensor::ExpandShapeOp op, const Part &part);

  ImplicitLocOpBuilder b;
};

struct HoistSlicesPass : onnxcc::impl::HoistSlicesBase<HoistSlicesPass> {
  void runOnOperation() override;
};
} // namespace

static ArrayRef<int64_t> getShape(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

/// What `op` takes, if that is at most half of its source.
static std::optional<Part> findPart(ExtractSliceOp op) {
  if (!op || op.getSourceType().getRank() != op.getType().getRank() ||
      !op.hasUnitStride())
    return std::nullopt;
  std::optional<Part> part;
  for (auto [axis, start, size, extent] :
       llvm::enumerate(op.getMixedOffsets(), op.getType().getShape(),
                       op.getSourceType().getShape())) {
    if (size == extent && isZeroInteger(start) &&
        (ShapedType::isStatic(size) ||
         findExtent(op.getSource(), axis, [](Value, unsigned) {
           return Value();
         }) == Poly::of(op.getMixedSizes()[axis])))
      continue;
    if (part || size <= 0 ||
        (ShapedType::isStatic(extent) && 2 * size > extent))
      return std::nullopt;
    part = {static_cast<unsigned>(axis), start, size};
  }
  return part;
}

SmallVector<OpFoldResult> SliceHoister::getSizes(Value tensor,
                                                 const Part &part) {
  SmallVector<OpFoldResult> sizes = createExtents(b, tensor);
  sizes[part.axis] = b.getIndexAttr(part.size);
  return sizes;
}

Value SliceHoister::slice(Value tensor, const Part &part) {
  SmallVector<OpFoldResult> sizes = getSizes(tensor, part);
  if (tensor.getDefiningOp<tensor::EmptyOp>())
    return tensor::EmptyOp::create(b, sizes, getElementTypeOrSelf(tensor));
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>())
    return linalg::FillOp::create(b, fill.value(), slice(fill.output(), part))
        .getResult(0);
  SmallVector<OpFoldResult> starts(sizes.size(), b.getIndexAttr(0));
  starts[part.axis] = part.start;
  return ExtractSliceOp::create(
      b, tensor, starts, sizes,
      SmallVector<OpFoldResult>(sizes.size(), b.getIndexAttr(1)));
}

Value SliceHoister::rebuild(GenericOp op, const Part &part) {
  auto loop = dyn_cast<AffineDimExpr>(
      op.getIndexingMapsArray().back().getResult(part.axis));
  if (!loop || llvm::any_of(op.getBody()->getOps<linalg::IndexOp>(),
                            [&](linalg::IndexOp index) {
                              return index.getDim() == loop.getPosition();
                            }))
    return {};
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    int64_t uses = llvm::count_if(map.getResults(), [&](AffineExpr expr) {
      return expr.isFunctionOfDim(loop.getPosition());
    });
    if (uses != 0 && (uses > 1 || !map.getResultPosition(loop) ||
                      operand.get().getDefiningOp<kernel::DequantizeOp>()))
      return {};
  }
  SmallVector<Value> operands(op->getOperands());
  for (auto [operand, map] :
       llvm::zip_equal(operands, op.getIndexingMapsArray()))
    if (std::optional<unsigned> axis = map.getResultPosition(loop))
      operand = slice(operand, part.along(*axis));
  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  copy->getResult(0).setType(operands.back().getType());
  return copy->getResult(0);
}

/// The one axis of `group` that is longer than 1.
static std::optional<unsigned> findOnlyAxis(ArrayRef<int64_t> group,
                                            Value tensor) {
  auto longer = llvm::filter_to_vector(
      group, [&](int64_t axis) { return getShape(tensor)[axis] != 1; });
  return longer.size() == 1 ? std::optional<unsigned>(longer[0]) : std::nullopt;
}

Value SliceHoister::rebuild(tensor::CollapseShapeOp op, const Part &part) {
  SmallVector<ReassociationIndices> groups = op.getReassociationIndices();
  std::optional<unsigned> axis = findOnlyAxis(groups[part.axis], op.getSrc());
  if (!axis)
    return {};
  return tensor::CollapseShapeOp::create(
      b, slice(op.getSrc(), part.along(*axis)), groups);
}

Value SliceHoister::rebuild(tensor::ExpandShapeOp op, const Part &part) {
  SmallVector<ReassociationIndices> groups = op.getReassociationIndices();
  for (auto [axis, group] : llvm::enumerate(groups)) {
    if (findOnlyAxis(group, op) != part.axis)
      continue;
    SmallVector<int64_t> shape(getShape(op));
    shape[part.axis] = part.size;
    Value source = slice(op.getSrc(), part.along(axis));
    return tensor::ExpandShapeOp::create(b, op.getType().clone(shape), source,
                                         groups, getSizes(op, part));
  }
  return {};
}

void SliceHoister::run(Operation *op) {
  std::optional<Part> part;
  Operation *first = nullptr;
  for (Operation *user : op->getUsers()) {
    std::optional<Part> own = findPart(dyn_cast<ExtractSliceOp>(user));
    if (!own || user->getBlock() != op->getBlock() ||
        (part && !(*part == *own)))
      return;
    if (!first || user->isBeforeInBlock(first))
      std::tie(first, part) = std::pair(user, own);
  }
  if (!part)
    return;
  // Only here is the start sure to be computed, and checked.
  b.setInsertionPoint(first);
  Value result =
      TypeSwitch<Operation *, Value>(op)
          .Case<GenericOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
              [&](auto typed) { return rebuild(typed, *part); })
          .Default(Value());
  if (!result)
    return;
  for (Operation *user : llvm::to_vector(op->getUsers())) {
    Value old = user->getResult(0);
    old.replaceAllUsesWith(
        old.getType() == result.getType()
            ? result
            : tensor::CastOp::create(b, old.getType(), result));
    user->erase();
  }
  op->erase();
}

void HoistSlicesPass::runOnOperation() {
  if (failed(expectStage(getOperation(), Stage::Linalg, Stage::Linalg)))
    return signalPassFailure();
  SmallVector<Operation *> ops;
  getOperation().walk([&](Operation *op) {
    if (isa<GenericOp, linalg::FillOp, tensor::CollapseShapeOp,
            tensor::ExpandShapeOp>(op) &&
        op->getNumResults() == 1)
      ops.push_back(op);
  });
  // What nothing uses would keep its operands whole.
  for (Operation *op : llvm::reverse(ops)) {
    if (isOpTriviallyDead(op))
      op->erase();
    else
      SliceHoister(op).run(op);
  }
}
