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
#include "../Tasks.h"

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

namespace {
enum class Operand : uint8_t { Keys = 1, Values };
} // namespace

/// The tiles of a head share its keys and values. For each of the two, a thread
/// notes which part it has last measured, and the result, after the chain's own
/// note.
static Value getNote(KernelBuilder &b, Operand operand) {
  constexpr int64_t noteBytes = 16;
  return b
      .viewAs(b.scratch, static_cast<int64_t>(operand) * noteBytes,
              b.getI8Type())
      .memref;
}

void onnxcc::forgetKeys(KernelBuilder &b) {
  for (Operand operand : {Operand::Keys, Operand::Values})
    exchangeNote(b, getNote(b, operand), 0);
}

/// `findMagnitude` of the operand that `op` reads in vectors.
static Value recallMagnitude(KernelBuilder &b, GenericOp op, const Nest &nest,
                             Operand operand) {
  unsigned input = getVectorInput(op);
  Polys extents = readExtents(op.getResult(0));
  Box box = nest.tensors.getBox(op.getResult(0));
  Poly part = 1;
  for (unsigned loop = 0; loop + 1 < nest.numParallel; ++loop)
    if (op.getIndexingMapsArray()[input].isFunctionOfDim(loop))
      for (const Poly &digit : {box.starts[loop], box.sizes[loop]})
        part = b.compute(part * (extents[loop] + 1) + digit);
  Value note = getNote(b, operand);
  Buffer result = b.viewAs(note, sizeof(int64_t), b.getF32Type());
  unlessLastTaskDid(b, note, part, [&] {
    b.store(findMagnitude(b, nest, nest.reduction.reads[input].second), result,
            0);
  });
  return b.load(result, 0);
}

/// What no sum of `scores` exceeds in magnitude. NaN unless all that the stages
/// multiply is finite, since a weight of zero would not hide the rest.
static Value findBound(KernelBuilder &b, Attention attention,
                       const Nest &scores) {
  // Twice the number of terms leaves room for their rounding.
  Value bound = arith::SIToFPOp::create(
      b, b.getF32Type(),
      arith::IndexCastOp::create(b, b.getI64Type(),
                                 b.index(scores.extents.back() * 2)));
  const Access &queries =
      scores.reduction.reads[1 - getVectorInput(attention.scores)].second;
  bound = arith::MulFOp::create(b, bound, findMagnitude(b, scores, queries));
  bound = arith::MulFOp::create(
      b, bound, recallMagnitude(b, attention.scores, scores, Operand::Keys));
  bound = b.add(bound, math::AbsFOp::create(b, scores.init));
  Nest sums(scores.tensors, attention.sums, attention.epilogue);
  Value most =
      b.add(bound, recallMagnitude(b, attention.sums, sums, Operand::Values));
  return b.add(bound, arith::SubFOp::create(b, most, most));
}

namespace {
/// Finds the blocks of keys that may have a weight in some row. A range is its
/// first key, and the end of its last block.
struct RangeFinder {
  KernelBuilder &b;
  const Nest &nest;
  /// The sums that give a key its greatest score, and its least.
  Value highest, lowest;

  Values find(Values range);

private:
  void forEachScore(const Polys &row, const Poly &first, const Poly &end,
                    Value sum, Values &carried, function_ref<void(Value)> body);
  Values widen(const Values &range, const Polys &row, const Poly &firstRival,
               const Poly &rivalsEnd);
};
} // namespace

/// `body` gets a vector of scores at a time.
void RangeFinder::forEachScore(const Polys &row, const Poly &first,
                               const Poly &end, Value sum, Values &carried,
                               function_ref<void(Value)> body) {
  unsigned keyLoop = nest.numParallel - 1;
  Poly count = b.max(b.min(end, nest.extents[keyLoop]) - first, 0);
  b.vectorLoop(count, 1, carried, [&](ArrayRef<Chunk> keys) {
    Site site{row, keyLoop, keys[0].lanes};
    site.point.push_back(first + keys[0].start);
    Value score = evaluateEpilogue(b, nest, site, sum);
    if (site.lanes.mask)
      score = arith::SelectOp::create(b, site.lanes.mask, score,
                                      b.constantLike(score, -HUGE_VAL));
    body(score);
  });
}

/// Takes in each key of `row` that is not far below one of the rivals.
Values RangeFinder::widen(const Values &range, const Polys &row,
                          const Poly &firstRival, const Poly &rivalsEnd) {
  Values least = {b.constantLike(lowest, -HUGE_VAL)};
  forEachScore(row, firstRival, rivalsEnd, lowest, least, [&](Value score) {
    least[0] = arith::MaximumFOp::create(b, score, least[0]);
  });
  Lanes whole{b.vectorWidth, {}};
  Value rival =
      vector::ReductionOp::create(b, CombiningKind::MAXIMUMF, least[0]);
  Value threshold =
      b.splat(b.add(rival, b.constantF32(-Attention::reach)), whole);

  // The numbers of the first vector that counts, the last, and the current one.
  auto getNumber = [&](const Poly &key) {
    Value number = b.index(b.floorDiv(key, b.vectorWidth));
    return b.splat(arith::IndexCastOp::create(b, b.getI32Type(), number),
                   whole);
  };
  Poly first = Poly::of(range[0]), end = Poly::of(range[1]);
  Values found = {getNumber(first), getNumber(0), getNumber(0)};
  auto count = [&](Value score) {
    Value counts =
        arith::CmpFOp::create(b, CmpFPredicate::UGE, score, threshold);
    Value here = found[2];
    found = {arith::SelectOp::create(b, counts,
                                     arith::MinSIOp::create(b, found[0], here),
                                     found[0]),
             arith::SelectOp::create(b, counts, here, found[1]),
             b.add(here, b.constantLike(here, 1))};
  };
  b.loop(2, found, [&](const Poly &isAfter) {
    Poly start = isAfter * b.max(first, end);
    found[2] = getNumber(start);
    forEachScore(row, start,
                 first + isAfter * nest.extents[nest.numParallel - 1], highest,
                 found, count);
  });
  auto reduce = [&](CombiningKind kind, Value numbers) {
    return b.toIndex(vector::ReductionOp::create(b, kind, numbers));
  };
  first = reduce(CombiningKind::MINSI, found[0]) * b.vectorWidth;
  end =
      b.max(end, (reduce(CombiningKind::MAXSI, found[1]) + 1) * b.vectorWidth);
  return {b.index(b.floorDiv(first, keyBlock) * keyBlock),
          b.index(b.ceilDiv(end, keyBlock) * keyBlock)};
}

Values RangeFinder::find(Values range) {
  Polys rows(nest.getParallelExtents().drop_back());
  for (size_t loop = 0; loop < rows.size(); ++loop)
    if (llvm::all_of(nest.epilogue.reads, [&](const auto &read) {
          return read.second.strides[loop] == 0;
        }))
      rows[loop] = 1;

  // The last block so far mostly has a rival that no key outside comes near.
  // Only if it has none are all keys rivals.
  const Poly &keys = nest.extents[nest.numParallel - 1];
  b.loops(rows, range, [&](const Polys &row) {
    Poly first = Poly::of(range[0]), end = Poly::of(range[1]);
    Values known = range;
    b.loop(2, range, [&](const Poly &isWhole) {
      Poly added = first - Poly::of(range[0]) + Poly::of(range[1]) - end;
      range = b.ifLess(
          added, isWhole, [&] { return range; },
          [&] {
            return widen(known, row, (1 - isWhole) * b.max(end - keyBlock, 0),
                         end + isWhole * keys);
          });
    });
  });
  return range;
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
    Value bound = arith::MulFOp::create(b, findBound(b, attention, scores),
                                        b.constantF32(attention.direction));
    auto find = [&] {
      Value highest = b.splat(bound, {b.vectorWidth, {}});
      // At first the range is empty.
      Poly first = b.ceilDiv(keys, keyBlock) * keyBlock *
                   (1 - allowsOtherTiles(b, attention));
      Values range =
          RangeFinder{b, scores, highest, arith::NegFOp::create(b, highest)}
              .find({b.index(first), b.index(0)});
      return Values{range[0], b.index(b.min(Poly::of(range[1]), keys))};
    };
    return b.ifLess(
        b.toIndex(arith::CmpFOp::create(b, CmpFPredicate::UNO, bound, bound)),
        1, find, keepAll);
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
