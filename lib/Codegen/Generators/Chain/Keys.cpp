//===- Keys.cpp - The keys that a mask leaves -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// No score is needed to know that a key has no weight. The magnitudes of the
// queries and the keys bound every product, and the mask maps that bound to one
// for each score. A key counts unless its score is sure to be far below
// another's in its row. So a row that is masked whole keeps all keys.
//
//===----------------------------------------------------------------------===//

#include "Keys.h"
#include "../Body.h"

#include "onnxcc/Dialect/Kernel/Outlined.h"
#include "onnxcc/Dialect/Kernel/Structure.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace onnxcc;
using arith::CmpFPredicate;
using linalg::GenericOp;
using vector::CombiningKind;

/// The range is whole blocks of so many keys. Leaving out the last ones then
/// changes the order of no sum.
static constexpr int64_t keyBlock = 64;

/// Leaving out the first ones does, and so is only done beyond this length.
static constexpr int64_t shortLength = 1024;

/// The greatest magnitude that `access` reads, or NaN.
static Value findMagnitude(KernelBuilder &b, const Nest &nest, Access access) {
  Polys extents = nest.extents;
  for (auto [extent, stride] : llvm::zip_equal(extents, access.strides))
    if (stride == 0)
      extent = b.min(extent, 1);
  if (Poly *unit = llvm::find(access.strides, 1);
      unit != access.strides.end()) {
    std::swap(extents[unit - access.strides.begin()], extents.back());
    std::swap(*unit, access.strides.back());
  }
  // The bits of magnitudes are in their order, with NaN last.
  constexpr int64_t unroll = 4;
  Lanes whole{b.vectorWidth, {}};
  auto type = VectorType::get(b.vectorWidth, b.getI32Type());
  Values most = {arith::ConstantOp::create(b, b.getZeroAttr(type))};
  b.loops(ArrayRef(extents).drop_back(), most, [&](const Polys &outer) {
    const Poly &step = access.strides.back();
    b.vectorLoop(extents.back(), unroll, most, [&](ArrayRef<Chunk> chunks) {
      for (const Chunk &chunk : chunks) {
        Value x = b.load(access.buffer, access.at(outer) + chunk.start * step,
                         step, chunk.lanes);
        x = math::AbsFOp::create(b, b.splat(b.widen(x), whole));
        most[0] = arith::MaxSIOp::create(b, most[0],
                                         arith::BitcastOp::create(b, type, x));
      }
    });
  });
  return arith::BitcastOp::create(
      b, b.getF32Type(),
      vector::ReductionOp::create(b, CombiningKind::MAXSI, most[0]));
}

/// What no sum of `scores` exceeds in magnitude. NaN unless all that the stages
/// multiply is finite, since a weight of zero would not hide the rest.
static Value findBound(KernelBuilder &b, const Nest &scores, const Nest &sums,
                       unsigned values) {
  // Twice the number of terms leaves room for their rounding.
  Value bound = arith::SIToFPOp::create(
      b, b.getF32Type(),
      arith::IndexCastOp::create(b, b.getI64Type(),
                                 b.index(scores.extents.back() * 2)));
  for (const auto &[argument, access] : scores.reduction.reads)
    if (access.buffer.memref)
      bound = arith::MulFOp::create(b, bound, findMagnitude(b, scores, access));
  bound = b.add(bound, math::AbsFOp::create(b, scores.init));
  Value most =
      b.add(bound, findMagnitude(b, sums, sums.reduction.reads[values].second));
  return b.add(bound, arith::SubFOp::create(b, most, most));
}

/// The first key that may have a weight in some row, and the last.
static Values findRange(KernelBuilder &b, const Nest &nest, Value bound) {
  unsigned keyLoop = nest.numParallel - 1;
  Polys rows(nest.getParallelExtents().drop_back());
  for (size_t loop = 0; loop < rows.size(); ++loop)
    if (llvm::all_of(nest.epilogue.reads, [&](const auto &read) {
          return read.second.strides[loop] == 0;
        }))
      rows[loop] = 1;

  Lanes whole{b.vectorWidth, {}};
  Value highest = b.splat(bound, whole),
        lowest = arith::NegFOp::create(b, highest);
  auto integer = [&](const Poly &value) {
    return b.splat(
        arith::IndexCastOp::create(b, b.getI32Type(), b.index(value)), whole);
  };
  // Each vector of keys counts by its number.
  Values range = {integer(INT32_MAX), integer(0)};
  b.loops(rows, range, [&](const Polys &row) {
    auto forEachScore = [&](Value sum, Values &carried,
                            function_ref<void(Value, const Poly &)> body) {
      b.vectorLoop(
          nest.extents[keyLoop], 1, carried, [&](ArrayRef<Chunk> keys) {
            Site site{row, keyLoop, keys[0].lanes};
            site.point.push_back(keys[0].start);
            Value score = evaluateEpilogue(b, nest, site, sum);
            if (site.lanes.mask)
              score = arith::SelectOp::create(b, site.lanes.mask, score,
                                              b.constantLike(score, -HUGE_VAL));
            body(score, b.floorDiv(keys[0].start, b.vectorWidth));
          });
    };
    Values least = {b.constantLike(lowest, -HUGE_VAL)};
    forEachScore(lowest, least, [&](Value score, const Poly &) {
      least[0] = arith::MaximumFOp::create(b, score, least[0]);
    });
    Value greatest = b.splat(
        vector::ReductionOp::create(b, CombiningKind::MAXIMUMF, least[0]),
        whole);
    forEachScore(highest, range, [&](Value score, const Poly &number) {
      Value below = arith::SubFOp::create(b, score, greatest);
      Value counts =
          arith::CmpFOp::create(b, CmpFPredicate::UGE, below,
                                b.constantLike(below, -Attention::reach));
      Value here = integer(number);
      range = {
          arith::SelectOp::create(
              b, counts, arith::MinSIOp::create(b, range[0], here), range[0]),
          arith::SelectOp::create(
              b, counts, arith::MaxSIOp::create(b, range[1], here), range[1])};
    });
  });
  Poly first =
      b.toIndex(vector::ReductionOp::create(b, CombiningKind::MINSI, range[0]));
  Poly last =
      b.toIndex(vector::ReductionOp::create(b, CombiningKind::MAXSI, range[1]));
  return {b.index(first * b.vectorWidth), b.index(last * b.vectorWidth)};
}

/// Whether the mask lowers the score of the first row's first key, or that of
/// the last row's first key of the last block. If not, no block at either end
/// can be left out.
static Poly masksAnEnd(KernelBuilder &b, const Nest &nest) {
  Site first{Polys(nest.numParallel), 0, {}}, last = first;
  for (auto [coordinate, extent] : llvm::zip(last.point, nest.extents))
    coordinate = extent - 1;
  last.point.back() = b.floorDiv(last.point.back(), keyBlock) * keyBlock;
  Value score = evaluateEpilogue(b, nest, first, b.constantF32(0));
  score = arith::MinimumFOp::create(
      b, score, evaluateEpilogue(b, nest, last, b.constantF32(0)));
  return b.toIndex(b.compare(CmpFPredicate::OLT, score, -Attention::reach));
}

Poly onnxcc::allowsOtherTiles(KernelBuilder &b, Attention attention) {
  Poly keys = readExtents(attention.mask.getResult(0)).back();
  return b.min(b.max(shortLength + 1 - keys, 0), 1);
}

void onnxcc::skipMaskedKeys(KernelBuilder &b, TensorMap &tensors,
                            Attention attention) {
  Nest scores(tensors, attention.scores, attention.mask);
  Poly keys = scores.getParallelExtents().back();
  Poly rows = product(scores.getParallelExtents().drop_back());
  auto keepAll = [&] { return Values{b.index(0), b.index(keys)}; };
  auto search = [&] {
    Nest sums(tensors, attention.sums, attention.epilogue);
    Value bound = arith::MulFOp::create(
        b, findBound(b, scores, sums, getVectorInput(attention.sums)),
        b.constantF32(attention.direction));
    Values range = findRange(b, scores, bound);
    auto getBlock = [&](Value key) {
      return b.floorDiv(Poly::variable(key), keyBlock) * keyBlock;
    };
    Poly first = getBlock(range[0]) * (1 - allowsOtherTiles(b, attention)),
         end = getBlock(range[1]) + keyBlock;
    return b.ifLess(
        b.toIndex(arith::CmpFOp::create(b, CmpFPredicate::UNO, bound, bound)),
        1, [&] { return Values{b.index(first), b.index(b.min(end, keys))}; },
        keepAll);
  };
  // Reading the keys and the values once more takes as long as a few rows do.
  constexpr int64_t fewestRows = 8, mostKeys = INT32_MAX;
  Poly room =
      b.min(b.min(rows - fewestRows, keys - keyBlock - 1), mostKeys - keys);
  Values range = b.ifLess(room, 0, keepAll, [&] {
    return b.ifLess(masksAnEnd(b, scores), 1, keepAll, search);
  });

  Poly start = Poly::variable(range[0]),
       size = b.compute(Poly::variable(range[1]) - start);
  SmallVector<GenericOp> ops = {attention.scores, attention.sums};
  llvm::append_range(ops, attention.softmax);
  for (GenericOp op : ops) {
    Value result = op.getResult(0);
    Box box = tensors.getBox(result);
    if (op != attention.scores && op.getNumReductionLoops() != 0) {
      tensors.restrictTerms(result, {{start}, {size}});
    } else if (box.sizes.size() == scores.numParallel) {
      box.starts.back() = start;
      box.sizes.back() = size;
      tensors.restrict(result, box);
    }
  }
}
