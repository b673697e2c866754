//===- WordTransform.cpp - Winograd's transform of integers ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// For tiles of 2x2 results, the transforms of bytes are small whole numbers if
// the filters' is doubled along each axis. So they fit words, and the sums are
// exact.
//
//===----------------------------------------------------------------------===//

#include "WordTransform.h"

#include "onnxcc/Dialect/Kernel/Extents.h"
#include "onnxcc/Dialect/Kernel/Structure.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

static constexpr int64_t numTaps = 3, numPoints = 4;

namespace {
/// The loops of the convolution are its batch, if it has one, rows, columns and
/// filters, and then the taps of both axes and the channels.
class WordTransform {
public:
  explicit WordTransform(GenericOp op)
      : op(op), b(op.getLoc(), op), rank(op.getNumParallelLoops()),
        extents(getLoopExtents(op)), weights(getVectorInput(op)) {}

  bool matches();
  Value build(const ConstantData &data);

private:
  using Values = SmallVector<Value>;

  Value index(int64_t value) { return b.create<arith::ConstantIndexOp>(value); }
  Value add(Value x, Value y) { return arith::AddIOp::create(b, x, y); }
  Value getSign(int64_t signs, Value place, Type type);
  Value lookUp(int64_t digits, Value place);
  Value createMap(ArrayRef<OpFoldResult> sizes, Type element,
                  function_ref<Value(Values loops)> body);

  Value transformFilters(const ConstantData &data);
  Value transformInputs();
  Value multiply(Value inputs, Value filters);
  Value transformProducts(Value products);

  GenericOp op;
  ImplicitLocOpBuilder b;
  unsigned rank;
  SmallVector<int64_t> extents;
  unsigned weights;
};
} // namespace

bool WordTransform::matches() {
  if (rank < 3 || op.getNumReductionLoops() != 3 || extents[rank] != numTaps ||
      extents[rank + 1] != numTaps)
    return false;
  SmallVector<AffineExpr> window;
  for (unsigned loop = 0; loop + 1 < rank; ++loop)
    window.push_back(b.getAffineDimExpr(loop));
  for (unsigned axis : {rank - 3, rank - 2})
    window[axis] = window[axis] + b.getAffineDimExpr(axis + 3);
  window.push_back(b.getAffineDimExpr(rank + 2));
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();

  // The transforms must be small beside the product, and the tiles enough to
  // repay larger filters. Four times a sum must fit.
  constexpr int64_t fewestChannels = 48, fewestPixels = 36,
                    mostChannels = INT32_MAX / 4 / (9 * 255 * 128);
  ArrayRef<int64_t> image = ArrayRef(extents).take_front(rank - 1);
  return llvm::equal(maps[1 - weights].getResults(), window) &&
         maps[weights].getNumResults() == 4 &&
         std::min(extents.back(), extents[rank - 1]) >= fewestChannels &&
         extents.back() <= mostChannels &&
         (ShapedType::isDynamicShape(image) ||
          computeProduct(image) >= fewestPixels);
}

/// The hexadecimal digit of `digits` at `place`, from the right.
Value WordTransform::lookUp(int64_t digits, Value place) {
  Value shift = arith::MulIOp::create(b, place, index(4));
  return arith::AndIOp::create(
      b, arith::ShRUIOp::create(b, index(digits), shift), index(15));
}

/// A digit of `signs` is 2 for +1, and 0 for -1.
Value WordTransform::getSign(int64_t signs, Value place, Type type) {
  return arith::IndexCastOp::create(b, type,
                                    add(lookUp(signs, place), index(-1)));
}

Value WordTransform::createMap(ArrayRef<OpFoldResult> sizes, Type element,
                               function_ref<Value(Values)> body) {
  Value empty = tensor::EmptyOp::create(b, sizes, element);
  return GenericOp::create(
             b, empty.getType(), ValueRange(), empty,
             b.getMultiDimIdentityMap(sizes.size()),
             SmallVector(sizes.size(), utils::IteratorType::parallel),
             [&](OpBuilder &, Location, ValueRange) {
               Values loops;
               for (size_t loop = 0; loop < sizes.size(); ++loop)
                 loops.push_back(linalg::IndexOp::create(b, loop));
               linalg::YieldOp::create(b, body(loops));
             })
      .getResult(0);
}

/// The axes are the points of both axes, the channels and the filters.
Value WordTransform::transformFilters(const ConstantData &data) {
  static constexpr int factors[numPoints][numTaps] = {
      {2, 0, 0}, {1, 1, 1}, {1, -1, 1}, {0, 0, 2}};
  AffineMap map = op.getIndexingMapsArray()[weights];
  SmallVector<int64_t> strides(op.getNumLoops());
  for (auto [axis, stride] : llvm::enumerate(computeSuffixProduct(
           cast<ShapedType>(op.getInputs()[weights].getType()).getShape())))
    strides[map.getDimPosition(axis)] = data.isSplat() ? 0 : stride;
  int64_t channels = extents.back(), filters = extents[rank - 1];
  auto fill = [&](MutableArrayRef<char> bytes) {
    auto *words = reinterpret_cast<int16_t *>(bytes.data());
    for (int64_t point = 0; point < numPoints * numPoints; ++point) {
      for (int64_t tap = 0; tap < numTaps * numTaps; ++tap) {
        int factor = factors[point / numPoints][tap / numTaps] *
                     factors[point % numPoints][tap % numTaps];
        const char *source = data.getBytes().data() +
                             tap / numTaps * strides[rank] +
                             tap % numTaps * strides[rank + 1];
        int16_t *word = words + point * channels * filters;
        for (int64_t c = 0; c < channels && factor != 0; ++c)
          for (int64_t f = 0; f < filters; ++f, ++word)
            *word = static_cast<int16_t>(
                *word +
                factor *
                    static_cast<int8_t>(
                        source[c * strides.back() + f * strides[rank - 1]]));
      }
    }
  };
  auto type = RankedTensorType::get({numPoints, numPoints, channels, filters},
                                    b.getI16Type());
  return arith::ConstantOp::create(b,
                                   cast<TypedAttr>(createConstant(type, fill)));
}

/// The axes are the points of both axes, the batch, the tiles and the channels.
/// Along an axis the points are x0 - x2, x1 + x2, x2 - x1 and x1 - x3.
Value WordTransform::transformInputs() {
  Value x = op.getInputs()[1 - weights];
  SmallVector<OpFoldResult> sizes = createExtents(b, op.getResult(0));
  sizes.back() = b.getIndexAttr(extents.back());
  Values lasts;
  for (OpFoldResult &size : MutableArrayRef(sizes).slice(rank - 3, 2)) {
    Value count = getValueOrCreateConstantIndexOp(b, b.getLoc(), size);
    lasts.push_back(b.createOrFold<arith::AddIOp>(count, index(1)));
    size = getAsOpFoldResult(
        b.createOrFold<arith::ShRUIOp>(lasts.back(), index(1)));
  }
  sizes.insert(sizes.begin(), 2, b.getIndexAttr(numPoints));
  Type i16 = b.getI16Type();
  return createMap(sizes, i16, [&](const Values &loops) {
    Values at(ArrayRef(loops).drop_front(2));
    auto combine = [&](unsigned axis, function_ref<Value()> get) {
      Value tile = loops[rank - 1 + axis], point = loops[axis];
      Values terms;
      // A tile that overhangs repeats an input, for a result that is dropped.
      for (int64_t places : {0x1210, 0x3122}) {
        at[rank - 3 + axis] = arith::MinUIOp::create(
            b, add(add(tile, tile), lookUp(places, point)), lasts[axis]);
        terms.push_back(get());
      }
      return add(terms[0], arith::MulIOp::create(b, terms[1],
                                                 getSign(0x0020, point, i16)));
    };
    return combine(0, [&] {
      return combine(1, [&]() -> Value {
        return arith::ExtUIOp::create(b, i16,
                                      tensor::ExtractOp::create(b, x, at));
      });
    });
  });
}

Value WordTransform::multiply(Value inputs, Value filters) {
  SmallVector<OpFoldResult> sizes = createExtents(b, inputs);
  sizes.back() = b.getIndexAttr(extents[rank - 1]);
  Type i32 = b.getI32Type();
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(i32));
  Value init = linalg::FillOp::create(
                   b, zero, Value(tensor::EmptyOp::create(b, sizes, i32)))
                   .getResult(0);
  unsigned filter = rank + 1, channel = rank + 2;
  AffineMap loops = b.getMultiDimIdentityMap(channel + 1);
  SmallVector iterators(channel, utils::IteratorType::parallel);
  iterators.push_back(utils::IteratorType::reduction);
  return GenericOp::create(b, init.getType(), ValueRange{inputs, filters}, init,
                           ArrayRef{loops.dropResult(filter),
                                    loops.getSubMap({0, 1, channel, filter}),
                                    loops.dropResult(channel)},
                           iterators,
                           [&](OpBuilder &, Location, ValueRange x) {
                             Value first = arith::ExtSIOp::create(b, i32, x[0]);
                             Value product = arith::MulIOp::create(
                                 b, first,
                                 arith::ExtSIOp::create(b, i32, x[1]));
                             linalg::YieldOp::create(b, add(x[2], product));
                           })
      .getResult(0);
}

/// Along an axis, twice the results are p0 + p1 + p2 and p1 - p2 - p3.
Value WordTransform::transformProducts(Value products) {
  Type i32 = b.getI32Type();
  return createMap(
      createExtents(b, op.getResult(0)), i32, [&](const Values &loops) {
        Values at(2);
        at.append(loops);
        auto combine = [&](unsigned axis, function_ref<Value()> get) {
          Value position = loops[rank - 3 + axis];
          Value isOdd = arith::AndIOp::create(b, position, index(1));
          at[rank - 1 + axis] = arith::ShRUIOp::create(b, position, index(1));
          Values terms;
          for (int64_t i = 0; i < numTaps; ++i) {
            at[axis] = add(isOdd, index(i));
            terms.push_back(get());
          }
          Value rest = add(terms[1], terms[2]);
          Value negated = arith::SubIOp::create(b, terms[0], rest);
          Value isSecond = arith::CmpIOp::create(b, arith::CmpIPredicate::ne,
                                                 isOdd, index(0));
          return arith::SelectOp::create(b, isSecond, negated,
                                         add(terms[0], rest));
        };
        Value sum = combine(0, [&] {
          return combine(1, [&]() -> Value {
            return tensor::ExtractOp::create(b, products, at);
          });
        });
        sum = arith::ShRSIOp::create(
            b, sum, arith::ConstantOp::create(b, b.getI32IntegerAttr(2)));
        return add(sum,
                   op.getOutputs()[0].getDefiningOp<linalg::FillOp>().value());
      });
}

Value WordTransform::build(const ConstantData &data) {
  Value filters = transformFilters(data);
  return transformProducts(multiply(transformInputs(), filters));
}

bool onnxcc::transformToWords(GenericOp op, const ConstantData &weights) {
  WordTransform transform(op);
  if (!transform.matches())
    return false;
  op.getResult(0).replaceAllUsesWith(transform.build(weights));
  op.erase();
  return true;
}
