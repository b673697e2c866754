//===- Tile.cpp - One block of a tile, in pairs ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace onnxcc;
using arith::CmpFPredicate;

static constexpr int64_t firstGroup =
    PairLayout::HeaderRows * PairLayout::mostRows;

static Value mul(KernelBuilder &b, Value x, Value y) {
  return arith::MulFOp::create(b, x, y);
}

/// The greatest power of two whose square is at most `square`.
static Value findRoot(KernelBuilder &b, Value square) {
  constexpr int32_t one = 0x3f800000, exponent = 0x7f800000;
  Value bits = arith::BitcastOp::create(b, b.getI32Type(), square);
  bits = b.add(bits, b.constantLike(bits, one));
  bits = arith::ShRUIOp::create(b, bits, b.constantLike(bits, 1));
  bits = arith::AndIOp::create(b, bits, b.constantLike(bits, exponent));
  return arith::BitcastOp::create(b, b.getF32Type(), bits);
}

/// The header of a row, by `PairLayout::Header`. `extra` is
/// the sum of its extra products.
static Values describeRow(KernelBuilder &b, const Poly &terms, Value magnitudes,
                          Value squares, Value extra) {
  // Past these, squares underflow or overflow.
  constexpr double least = 1e-15, most = 1e15, rescue = 0x1p32;
  auto select = [&](Value condition, Value x, Value y) -> Value {
    return arith::SelectOp::create(b, condition, x, y);
  };
  Value count = arith::SIToFPOp::create(
      b, b.getF32Type(),
      arith::IndexCastOp::create(b, b.getI32Type(), b.index(terms)));
  Value factor =
      findRoot(b, arith::DivFOp::create(b, b.add(squares, squares), count));
  Value isSmall = b.compare(CmpFPredicate::OLT, magnitudes, least),
        isLarge = b.compare(CmpFPredicate::UGT, magnitudes, most),
        isZero = b.compare(CmpFPredicate::OEQ, magnitudes, 0);
  factor = select(isSmall, b.constantF32(1 / rescue),
                  select(isLarge, b.constantF32(rescue), factor));
  Value scale = arith::DivFOp::create(b, b.constantF32(1), factor);
  Value isPeaked = arith::CmpFOp::create(
      b, CmpFPredicate::OLT, mul(b, magnitudes, magnitudes),
      mul(b, squares, b.constantF32(leastRowSpread * leastRowSpread)));
  Value isUnpaired = arith::OrIOp::create(
      b, isPeaked, arith::OrIOp::create(b, isSmall, isLarge));
  Value zero = b.constantF32(0);
  return {select(isZero, zero, factor),
          arith::NegFOp::create(b, mul(b, mul(b, extra, scale), scale)),
          select(isZero, zero, select(isUnpaired, b.constantF32(1), zero)),
          scale};
}

void PairTile::prepareRow(KernelBuilder &caller, const Poly &row,
                          const Access &source, const Access &scales) const {
  Subroutine shared(caller);
  Buffer from = shared.pass(source.buffer, source.offset),
         by = shared.pass(scales.buffer, scales.offset),
         header = shared.pass(block.buffer, block.offset + row),
         to = shared.pass(block.buffer,
                          block.offset + firstGroup + row * layout.group);
  Poly count = shared.pass(terms);
  KernelBuilder &b = shared.b;

  Lanes whole{b.vectorWidth, {}};
  Poly groups = b.floorDiv(count, layout.group);
  auto getPlace = [&](const Poly &group, int64_t vector) {
    return group * rows * layout.group + vector * layout.lanes;
  };
  Values sums(3, b.splat(b.constantF32(0), whole));
  auto addGroup = [&](const Poly &group, bool isWhole) {
    Values x;
    Value magnitudes, squares;
    Poly used = isWhole ? layout.lanes
                        : b.ceilDiv(count - group * layout.group,
                                    PairLayout::groupVectors);
    for (int64_t i = 0; i < PairLayout::groupVectors; ++i) {
      Poly term = group * layout.group + used * i;
      Lanes lanes = isWhole ? whole : b.firstLanes(b.min(used, count - term));
      x.push_back(
          mul(b, b.load(from, term, 1, lanes), b.load(by, term, 1, whole)));
      b.store(x[i], to, getPlace(group, i), 1, whole);
      Value magnitude = math::AbsFOp::create(b, x[i]);
      magnitudes = i == 0 ? magnitude : b.add(magnitudes, magnitude);
      squares =
          i == 0 ? mul(b, x[i], x[i]) : b.multiplyAdd(x[i], x[i], squares);
    }
    return Values{b.add(sums[0], magnitudes), b.add(sums[1], squares),
                  b.multiplyAdd(x[0], x[1], sums[2])};
  };
  b.loop(groups, sums,
         [&](const Poly &group) { sums = addGroup(group, /*isWhole=*/true); });
  sums = b.ifLess(
      groups * layout.group, count,
      [&] { return addGroup(groups, /*isWhole=*/false); },
      [&] { return sums; });

  Values fields = describeRow(b, count, b.addLanes(sums[0]),
                              b.addLanes(sums[1]), b.addLanes(sums[2]));
  for (auto [i, field] : llvm::enumerate(fields))
    b.store(field, header, static_cast<int64_t>(i) * PairLayout::mostRows);
}

void PairTile::scaleRows(KernelBuilder &caller, const Poly &count) const {
  Subroutine shared(caller);
  Buffer tile = shared.pass(block.buffer, block.offset);
  Poly numRows = shared.pass(count),
       groups = shared.b.ceilDiv(shared.pass(terms), layout.group);
  KernelBuilder &b = shared.b;
  Lanes whole{b.vectorWidth, {}};
  b.loop(numRows, [&](const Poly &row) {
    Value scale = b.splat(
        b.load(tile, PairLayout::Scales * PairLayout::mostRows + row), whole);
    b.loop(groups, [&](const Poly &group) {
      for (int64_t i = 0; i < layout.group; i += layout.lanes) {
        Poly place = firstGroup + (group * rows + row) * layout.group + i;
        b.store(mul(b, b.load(tile, place, 1, whole), scale), tile, place, 1,
                whole);
      }
    });
  });
}

namespace {
/// `PairTile::multiply`, inside its subroutine.
struct Multiplier {
  KernelBuilder &b;
  const PairLayout &layout;
  int64_t tileRows;
  Buffer tile, panel, results;
  Access ahead;
  Poly terms;

  void emit(const Poly &count);

private:
  Value loadRow(const Poly &position) {
    return b.splat(b.load(tile, position), {b.vectorWidth, {}});
  }
  Value loadColumns(const Poly &row, int64_t vector) {
    return b.load(panel, row * layout.width + vector * layout.lanes, 1,
                  {b.vectorWidth, {}});
  }
  void addSingles(Values &sums, const Poly &position, const Poly &panelRow);
  void addPairs(Values &sums, const Poly &position, const Poly &panelRow);
  Values addAll(Values sums, bool pairs);
  void storeRow(ArrayRef<Value> sums, int64_t row);
  void multiplyPaired(int64_t rows);
};
} // namespace

static constexpr int64_t numVectors = PairLayout::numVectors;

void Multiplier::addSingles(Values &sums, const Poly &position,
                            const Poly &panelRow) {
  Values w;
  for (int64_t j = 0; j < numVectors; ++j)
    w.push_back(loadColumns(panelRow, j));
  for (int64_t i = 0; i * numVectors < static_cast<int64_t>(sums.size()); ++i) {
    Value x = loadRow(position + i * layout.group);
    Values done = {x};
    for (int64_t j = 0; j < numVectors; ++j) {
      Value &sum = sums[i * numVectors + j];
      done.push_back(sum = b.multiplyAdd(x, w[j], sum));
    }
    b.fence(done);
  }
}

void Multiplier::addPairs(Values &sums, const Poly &position,
                          const Poly &panelRow) {
  Values w[2];
  for (auto [term, vectors] : llvm::enumerate(w))
    for (int64_t j = 0; j < numVectors; ++j)
      vectors.push_back(loadColumns(panelRow + term, j));
  auto rows = static_cast<int64_t>(sums.size()) / numVectors;
  for (int64_t i = 0; i < rows; ++i) {
    Poly start = position + i * layout.group;
    Value x0 = loadRow(start), x1 = loadRow(start + layout.lanes);
    // The factors outlive the products, which so stay in the sums' registers.
    Values done;
    for (int64_t j = 0; j < numVectors; ++j) {
      Value first = b.add(x0, w[1][j]), second = b.add(x1, w[0][j]);
      Value &sum = sums[i * numVectors + j];
      done.append({first, second, sum = b.multiplyAdd(first, second, sum)});
    }
    b.fence(done);
  }
}

Values Multiplier::addAll(Values sums, bool pairs) {
  Poly steps = b.ceilDiv(terms, PairLayout::groupVectors);
  auto getGroup = [&](const Poly &group) {
    return firstGroup + group * tileRows * layout.group;
  };
  b.loop(b.ceilDiv(steps, layout.lanes), sums, [&](const Poly &group) {
    b.loop(
        b.min(steps - group * layout.lanes, layout.lanes), sums,
        [&](const Poly &i) {
          Poly step = group * layout.lanes + i,
               panelRow =
                   PairLayout::HeaderRows + step * PairLayout::groupVectors;
          b.prefetchShare(ahead.buffer, ahead.at(step), ahead.strides[0],
                          cacheLineLanes,
                          PairLayout::groupVectors * layout.width);
          // The first step of a group would miss all of its lines at once.
          int64_t share = sums.size() / numVectors * PairLayout::groupVectors;
          for (int64_t k = 0; k < share; k += cacheLineLanes)
            b.prefetch(tile, getGroup(group + 1) + i * share + k, /*level=*/1);
          if (pairs)
            addPairs(sums, getGroup(group) + i, panelRow);
          for (int64_t k = pairs ? 2 : 0; k < PairLayout::groupVectors; ++k)
            addSingles(sums, getGroup(group) + i + k * layout.lanes,
                       panelRow + k);
        });
  });
  return sums;
}

void Multiplier::storeRow(ArrayRef<Value> sums, int64_t row) {
  Value factor = loadRow(PairLayout::Factors * PairLayout::mostRows + row);
  for (int64_t j = 0; j < numVectors; ++j)
    b.store(mul(b,
                mul(b, sums[row * numVectors + j],
                    loadColumns(PairLayout::Factors, j)),
                factor),
            results, row * layout.width + j * layout.lanes, 1,
            {b.vectorWidth, {}});
}

void Multiplier::multiplyPaired(int64_t rows) {
  Values sums;
  for (int64_t i = 0; i < rows; ++i)
    for (int64_t j = 0; j < numVectors; ++j)
      sums.push_back(
          b.add(loadRow(PairLayout::Corrections * PairLayout::mostRows + i),
                loadColumns(PairLayout::Corrections, j)));
  sums = addAll(sums, /*pairs=*/true);
  for (int64_t i = 0; i < rows; ++i)
    storeRow(sums, i);
}

/// A row is unpaired if its flag or the panel's is set, whatever the other rows
/// hold. Unpaired ones are rare, and have only two sizes of tile.
void Multiplier::emit(const Poly &count) {
  constexpr int64_t flags = PairLayout::Unpaired * PairLayout::mostRows;
  Value ofPanel = b.load(panel, PairLayout::Unpaired * layout.width);
  Value ofRows = b.addLanes(
      b.load(tile, flags, 1, b.firstLanes(count, PairLayout::mostRows)));
  auto toCount = [&](Value sum) {
    return b.toIndex(arith::FPToSIOp::create(b, b.getI32Type(), sum));
  };
  Poly unpaired = toCount(ofRows) + toCount(ofPanel) * count;
  std::function<void(int64_t)> multiplyFrom = [&](int64_t rows) {
    b.branch(
        rows - 1, rows == 1 ? 1 : count, [&] { multiplyPaired(rows); },
        [&] { multiplyFrom(rows - 1); });
  };
  b.branch(unpaired, count, [&] { multiplyFrom(tileRows); });

  auto multiplyUnpaired = [&](int64_t rows) {
    Values sums = addAll(Values(rows * numVectors,
                                b.splat(b.constantF32(0), {b.vectorWidth, {}})),
                         /*pairs=*/false);
    for (int64_t i = 0; i < rows; ++i) {
      Value flag = b.add(ofPanel, b.load(tile, flags + i));
      b.branch(0, b.toIndex(b.compare(CmpFPredicate::ONE, flag, 0)),
               [&] { storeRow(sums, i); });
    }
  };
  int64_t few = std::min<int64_t>(2, tileRows);
  b.branch(0, unpaired, [&] {
    b.branch(
        few, few == tileRows ? 0 : count, [&] { multiplyUnpaired(tileRows); },
        [&] { multiplyUnpaired(few); });
  });
}

void PairTile::multiply(KernelBuilder &b, const Poly &count,
                        const Access &panel, const Access &ahead,
                        const Access &results) const {
  Subroutine shared(b);
  Multiplier multiplier{shared.b,
                        layout,
                        rows,
                        shared.pass(block.buffer, block.offset),
                        shared.pass(panel.buffer, panel.offset),
                        shared.pass(results.buffer, results.offset),
                        {shared.pass(ahead.buffer, ahead.offset),
                         0,
                         {shared.pass(ahead.strides[0])}},
                        shared.pass(terms)};
  multiplier.emit(count.getConstant() ? count : shared.pass(count));
}
