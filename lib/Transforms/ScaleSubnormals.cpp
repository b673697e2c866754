//===- ScaleSubnormals.cpp - Weights that are too small to be fast --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Training leaves the weights of a dead channel subnormal, and some CPUs take a
// hundred times as long to multiply by those. Powers of two scale exactly.
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Kernel/Extents.h"
#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Support/Constants.h"
#include "onnxcc/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

namespace onnxcc {
#define GEN_PASS_DEF_SCALESUBNORMALS
#include "onnxcc/Transforms/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

static bool isSubnormal(float x) {
  return (llvm::bit_cast<uint32_t>(x) << 1) - 1 < (1U << 24) - 1;
}

namespace {
/// The constant operand of a sum of products.
struct Weights {
  /// Gives for each position along `axis` the power of two, as its exponent,
  /// by which that slice is multiplied. `choose` gives it for a slice with a
  /// subnormal number, from the sum of its magnitudes.
  SmallVector<int> scale(unsigned axis, function_ref<int(double)> choose);

  ArrayRef<int64_t> shape;
  std::vector<float> values;
  bool isChanged = false;
};

struct ScaleSubnormalsPass
    : onnxcc::impl::ScaleSubnormalsBase<ScaleSubnormalsPass> {
  void runOnOperation() override;
};
} // namespace

SmallVector<int> Weights::scale(unsigned axis,
                                function_ref<int(double)> choose) {
  int64_t run = computeProduct(shape.drop_front(axis + 1));
  auto getSlice = [&](size_t i) { return i / run % shape[axis]; };
  SmallVector<double> sums(shape[axis]);
  SmallVector<int> exponents(shape[axis]);
  for (auto [i, value] : llvm::enumerate(values)) {
    sums[getSlice(i)] += std::abs(value);
    exponents[getSlice(i)] |= isSubnormal(value);
  }
  for (auto [exponent, sum] : llvm::zip_equal(exponents, sums))
    exponent = exponent != 0 ? choose(sum) : 0;
  if (llvm::all_of(exponents, [](int exponent) { return exponent == 0; }))
    return {};
  for (auto [i, value] : llvm::enumerate(values))
    value = std::ldexp(value, exponents[getSlice(i)]);
  isChanged = true;
  return exponents;
}

static Value createFloats(ImplicitLocOpBuilder &b, ArrayRef<int64_t> shape,
                          ArrayRef<float> values) {
  return arith::ConstantOp::create(
      b, cast<TypedAttr>(createConstant(
             RankedTensorType::get(shape, b.getF32Type()),
             [&](MutableArrayRef<char> bytes) {
               std::memcpy(bytes.data(), values.data(), bytes.size());
             })));
}

/// Divides `x` by the powers of two along `axis`. If `flushes`, an element that
/// is divided and would then be subnormal becomes zero.
static GenericOp scaleDown(ImplicitLocOpBuilder &b, Value x, unsigned axis,
                           ArrayRef<int> exponents, bool flushes) {
  SmallVector<float> factors, limits;
  for (int exponent : exponents) {
    factors.push_back(std::ldexp(1.0F, -exponent));
    limits.push_back(flushes && exponent != 0 ? std::ldexp(0x1p-126F, exponent)
                                              : 0);
  }
  int64_t count = static_cast<int64_t>(exponents.size());
  int64_t rank = cast<ShapedType>(x.getType()).getRank();
  AffineMap whole = b.getMultiDimIdentityMap(rank),
            along = whole.getSliceMap(axis, 1);
  Value empty = tensor::EmptyOp::create(b, createExtents(b, x), b.getF32Type());
  auto body = [](OpBuilder &inside, Location loc, ValueRange y) {
    ImplicitLocOpBuilder b(loc, inside);
    Value isLost = arith::CmpFOp::create(b, arith::CmpFPredicate::OLT,
                                         math::AbsFOp::create(b, y[0]), y[2]);
    Value kept = arith::SelectOp::create(
        b, isLost, arith::ConstantOp::create(b, b.getF32FloatAttr(0)), y[0]);
    linalg::YieldOp::create(b, Value(arith::MulFOp::create(b, kept, y[1])));
  };
  return GenericOp::create(b, x.getType(),
                           ValueRange{x, createFloats(b, count, factors),
                                      createFloats(b, count, limits)},
                           empty, ArrayRef{whole, along, along, whole},
                           SmallVector(rank, utils::IteratorType::parallel),
                           body);
}

/// The products that are lost are below 2^-160, and so would round to zero.
static int chooseForChannel(double sum) { return sum < 0x1p-60 ? 24 : 0; }

/// The weights' magnitudes still sum to less than 1, so no sum overflows.
static int chooseForFilter(double sum) {
  return sum < 0x1p-24 ? std::min(-std::ilogb(sum) - 2, 126) : 0;
}

/// Gives the constant that `operand` was, if that has been replaced.
static Operation *scaleWeights(GenericOp op, OpOperand &operand) {
  auto constant = operand.get().getDefiningOp<arith::ConstantOp>();
  AffineMap map = op.getMatchingIndexingMap(&operand);
  if (!constant || !map.isProjectedPermutation(/*allowZeroInResults=*/true))
    return {};
  auto attr = cast<ElementsAttr>(constant.getValue());
  FailureOr<ConstantData> data = ConstantData::get(attr);
  if (failed(data) || data->isSplat() ||
      !data->anyFloat([](float x) { return isSubnormal(x); }))
    return {};

  ArrayRef<char> bytes = data->getBytes();
  Weights weights{attr.getShapedType().getShape(),
                  std::vector<float>(attr.getNumElements())};
  std::memcpy(weights.values.data(), bytes.data(), bytes.size());
  OpOperand &other = op->getOpOperand(1 - operand.getOperandNumber());
  ImplicitLocOpBuilder b(op.getLoc(), op);
  // A channel is an axis that is summed, and a filter one of the result.
  for (bool isFilter : {false, true}) {
    for (auto [axis, loop] : llvm::enumerate(map.getResults())) {
      std::optional<unsigned> inResult =
          op.getIndexingMapsArray().back().getResultPosition(loop);
      std::optional<unsigned> position =
          isFilter ? inResult
                   : op.getMatchingIndexingMap(&other).getResultPosition(loop);
      if (!isa<AffineDimExpr>(loop) || !position ||
          inResult.has_value() != isFilter)
        continue;
      SmallVector<int> exponents =
          weights.scale(axis, isFilter ? chooseForFilter : chooseForChannel);
      if (exponents.empty())
        continue;
      if (!isFilter) {
        other.set(scaleDown(b, other.get(), *position, exponents,
                            /*flushes=*/true)
                      .getResult(0));
      } else {
        OpBuilder::InsertionGuard guard(b);
        b.setInsertionPointAfter(op);
        Value sums = op.getResult(0);
        SmallVector<OpOperand *> uses(llvm::make_pointer_range(sums.getUses()));
        Value result =
            scaleDown(b, sums, *position, exponents, /*flushes=*/false)
                .getResult(0);
        for (OpOperand *use : uses)
          use->set(result);
      }
      break;
    }
  }
  if (!weights.isChanged)
    return {};
  operand.set(createFloats(b, weights.shape, weights.values));
  return constant;
}

static bool startsFromZero(GenericOp op) {
  auto fill = op.getOutputs()[0].getDefiningOp<linalg::FillOp>();
  return fill && matchPattern(fill.value(), m_AnyZeroFloat());
}

void ScaleSubnormalsPass::runOnOperation() {
  if (failed(expectStage(getOperation(), Stage::Linalg, Stage::Linalg)))
    return signalPassFailure();
  SmallVector<GenericOp> products;
  getOperation().walk([&](GenericOp op) {
    if (op.getNumResults() == 1 && isSumOfProducts(op) && startsFromZero(op) &&
        llvm::all_of(op->getOperandTypes(), [](Type type) {
          return isa<TensorType>(type) && getElementTypeOrSelf(type).isF32();
        }))
      products.push_back(op);
  });
  SetVector<Operation *> replaced;
  for (GenericOp op : products) {
    Operation *old = scaleWeights(op, op->getOpOperand(1));
    if (!old)
      old = scaleWeights(op, op->getOpOperand(0));
    if (old && old->use_empty())
      replaced.insert(old);
  }
  if (replaced.empty())
    return;
  LiveBlobs blobs(getOperation());
  for (Operation *constant : replaced) {
    blobs.release(constant);
    constant->erase();
  }
}
