//===- HoistBroadcasts.cpp - Repeating operands, not results --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scores.h"

#include "onnxcc/Dialect/Kernel/Extents.h"
#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace onnxcc {
#define GEN_PASS_DEF_HOISTBROADCASTS
#include "onnxcc/Transforms/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

namespace {
/// Position `i` of an axis of `extent` reads position `i * step`.
struct Repeat {
  OpFoldResult extent;
  Value step;
};
/// By axis, or by loop.
using Repeats = llvm::SmallDenseMap<unsigned, Repeat>;

struct HoistBroadcastsPass
    : onnxcc::impl::HoistBroadcastsBase<HoistBroadcastsPass> {
  void runOnOperation() override;
};
} // namespace

/// The tensor that `op` only repeats, or null.
static Value matchRepeat(GenericOp op, Repeats &repeats) {
  auto extract = op.getBody()
                     ->getTerminator()
                     ->getOperand(0)
                     .getDefiningOp<tensor::ExtractOp>();
  auto empty = op.getOutputs()[0].getDefiningOp<tensor::EmptyOp>();
  if (!extract || !empty || op.getNumResults() != 1 ||
      !op.getIndexingMapsArray().back().isIdentity() ||
      extract.getIndices().size() != op.getNumLoops())
    return {};
  for (auto [axis, index] : llvm::enumerate(extract.getIndices())) {
    auto product = index.getDefiningOp<arith::MulIOp>();
    auto loop =
        (product ? product.getLhs() : index).getDefiningOp<linalg::IndexOp>();
    if (!loop || loop.getDim() != axis)
      return {};
    if (product && product.getRhs().getParentBlock() == op.getBody())
      return {};
    repeats[axis] = {empty.getMixedSizes()[axis],
                     product ? product.getRhs() : Value()};
  }
  bool isRepeat = llvm::any_of(
      repeats, [](const auto &entry) { return bool(entry.second.step); });
  // An axis without a step may still be shorter than the source's.
  for (auto [axis, repeat] : repeats)
    if (!repeat.step && findExtent(extract.getTensor(), axis,
                                   [](Value, unsigned) { return Value(); }) !=
                            Poly::of(repeat.extent))
      return {};
  return isRepeat ? extract.getTensor() : Value();
}

static bool isMaskOfOperands(Value tensor) {
  return isComputedMask(tensor) &&
         followsOperands(tensor.getDefiningOp<GenericOp>());
}

static Value createEmpty(ImplicitLocOpBuilder &b, Value like,
                         const Repeats &repeats) {
  SmallVector<OpFoldResult> sizes = createExtents(b, like);
  for (const auto &[axis, repeat] : repeats)
    sizes[axis] = repeat.extent;
  return tensor::EmptyOp::create(b, sizes, getElementTypeOrSelf(like));
}

/// A slice whose steps may be zero. A contraction reads it where it lies.
static Value createView(ImplicitLocOpBuilder &b, Value tensor,
                        const Repeats &repeats) {
  SmallVector<OpFoldResult> sizes = createExtents(b, tensor),
                            starts(sizes.size(), b.getIndexAttr(0)),
                            steps(sizes.size(), b.getIndexAttr(1));
  for (const auto &[axis, repeat] : repeats) {
    if (!repeat.step)
      continue;
    sizes[axis] = repeat.extent;
    steps[axis] = repeat.step;
  }
  return tensor::ExtractSliceOp::create(b, tensor, starts, sizes, steps);
}

/// A map would gather the lanes of such a view.
static Value createCopy(ImplicitLocOpBuilder &b, Value tensor,
                        const Repeats &repeats) {
  Value empty = createEmpty(b, tensor, repeats);
  int64_t rank = cast<ShapedType>(tensor.getType()).getRank();
  auto body = [&](OpBuilder &, Location, ValueRange) {
    SmallVector<Value> at;
    for (int64_t axis = 0; axis < rank; ++axis) {
      at.push_back(linalg::IndexOp::create(b, axis));
      if (Value step = repeats.lookup(axis).step)
        at.back() = arith::MulIOp::create(b, at.back(), step);
    }
    linalg::YieldOp::create(b, Value(tensor::ExtractOp::create(b, tensor, at)));
  };
  return GenericOp::create(b, empty.getType(), ValueRange(), empty,
                           b.getMultiDimIdentityMap(rank),
                           SmallVector(rank, utils::IteratorType::parallel),
                           body)
      .getResult(0);
}

static bool isProduct(Operation *op) {
  auto generic = dyn_cast<GenericOp>(op);
  return generic && generic.getNumReductionLoops() != 0 &&
         isSumOfProducts(generic);
}

/// Computes `tensor` again, from operands that are repeated.
static Value recompute(ImplicitLocOpBuilder &b, Value tensor,
                       const Repeats &repeats) {
  auto op = tensor.getDefiningOp<GenericOp>();
  AffineMap result = op.getIndexingMapsArray().back();
  SmallVector<Value> inputs;
  for (OpOperand *input : op.getDpsInputOperands()) {
    Repeats own;
    for (const auto &[axis, repeat] : repeats)
      for (auto [position, loop] :
           llvm::enumerate(op.getMatchingIndexingMap(input).getResults()))
        if (repeat.step && loop == result.getResult(axis))
          own[position] = repeat;
    Value x = input->get();
    inputs.push_back(own.empty()     ? x
                     : isProduct(op) ? createView(b, x, own)
                     : comesFromProduct(x) || isMaskOfOperands(x)
                         ? recompute(b, x, own)
                         : createCopy(b, x, own));
  }
  Value init = createEmpty(b, tensor, repeats);
  if (auto fill = op.getOutputs()[0].getDefiningOp<linalg::FillOp>())
    init = linalg::FillOp::create(b, fill.value(), init).getResult(0);
  auto copy = cast<GenericOp>(b.clone(*op));
  inputs.push_back(init);
  copy->setOperands(inputs);
  copy.getResult(0).setType(cast<RankedTensorType>(init.getType()));
  return copy.getResult(0);
}

/// A decoder's layers each cut the mask to the length of their cache.
static void hoistPrefix(tensor::ExtractSliceOp op) {
  if (!isMaskOfOperands(op.getSource()) || !op.hasUnitStride() ||
      !op.hasZeroOffset() ||
      op.getSourceType().getRank() != op.getType().getRank())
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value one = arith::ConstantOp::create(b, b.getIndexAttr(1));
  Repeats repeats;
  for (auto [axis, extent, whole] :
       llvm::enumerate(op.getMixedSizes(), createExtents(b, op.getSource())))
    if (Poly::of(extent) != Poly::of(whole))
      repeats[axis] = {extent, one};
  op.replaceAllUsesWith(b.createOrFold<tensor::CastOp>(
      op.getType(), recompute(b, op.getSource(), repeats)));
  op.erase();
}

void HoistBroadcastsPass::runOnOperation() {
  if (failed(expectStage(getOperation(), Stage::Linalg, Stage::Linalg)))
    return signalPassFailure();
  // `--choose-layout` erases what this leaves unused.
  getOperation().walk(hoistPrefix);
  getOperation().walk([](GenericOp op) {
    Repeats repeats;
    Value source = matchRepeat(op, repeats);
    if (!source)
      return;
    ImplicitLocOpBuilder b(source.getLoc(), op);
    Value result = op.getResult(0);
    if (isMaskOfOperands(source) ||
        (comesFromProduct(source) && source.getParentBlock() == op->getBlock()))
      result.replaceAllUsesWith(recompute(b, source, repeats));
    else if (llvm::all_of(op->getUsers(), isProduct) &&
             !source.getDefiningOp<arith::ConstantOp>() &&
             !repeats[op.getNumLoops() - 1].step)
      result.replaceAllUsesWith(b.createOrFold<tensor::CastOp>(
          result.getType(), createView(b, source, repeats)));
    else
      return;
    op.erase();
  });
}
