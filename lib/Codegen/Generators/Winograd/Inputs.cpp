//===- Inputs.cpp - The inputs of one tile --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The transforms mix all inputs of a tile, so each result gets the rounding
// errors of them all. A tile is safe if no window holds far less of its energy,
// the sum of squares, than the others. Any other tile is multiplied directly.
//
//===----------------------------------------------------------------------===//

#include "Inputs.h"
#include "Arithmetic.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace onnxcc;

static Value getZeros(KernelBuilder &b) {
  return arith::ConstantOp::create(
      b, b.getZeroAttr(VectorType::get(b.vectorWidth, b.getF32Type())));
}

Value TileInputs::hasOnlyZeros(KernelBuilder &b) const {
  const Poly &step = source.strides.back();
  Lanes whole{b.vectorWidth, {}};
  Value zero = getZeros(b);
  Values sum = {zero};
  b.loops({numRows + (outer.taps - 1), numColumns + (inner.allTaps - 1)}, sum,
          [&](const Polys &input) {
            Poly start = source.at(input);
            b.vectorLoop(channels, 1, sum, [&](ArrayRef<Chunk> chunks) {
              Value x = b.load(source.buffer, start + chunks[0].start * step,
                               step, chunks[0].lanes);
              sum[0] =
                  b.add(sum[0], math::AbsFOp::create(b, b.splat(x, whole)));
            });
          });
  return b.compare(arith::CmpFPredicate::OEQ, b.addLanes(sum[0]), 0);
}

/// From the sums of squares of each of a piece's inputs, those of each result's
/// window, by columns, and then that of all. Their lanes are still to be added.
Values TileInputs::addUpWindows(KernelBuilder &b, ArrayRef<Value> energies,
                                const Poly &piece) const {
  auto addUp = [&](ArrayRef<Value> terms, int64_t count) {
    Value sum = terms.front();
    for (int64_t i = 1; i < count; ++i)
      sum = b.add(sum, terms[i]);
    return sum;
  };
  auto addUpWith = [&](int64_t taps) {
    Values windows;
    for (int64_t j = 0; j < inner.results; ++j) {
      Values rows;
      for (int64_t i = 0; i < outer.getPoints(); ++i)
        rows.push_back(
            addUp(energies.drop_front(i * inner.getPoints() + j), taps));
      for (int64_t i = 0; i < outer.results; ++i)
        windows.push_back(addUp(ArrayRef(rows).drop_front(i), outer.taps));
    }
    return windows;
  };
  int64_t rest = inner.allTaps % inner.taps;
  Values sums = b.ifLess(
      rest == 0 ? -1 : piece, inner.allTaps / inner.taps,
      [&] { return addUpWith(inner.taps); }, [&] { return addUpWith(rest); });
  sums.push_back(addUp(energies, getPoints()));
  return sums;
}

/// `energies` are as `addUpWindows` gives them.
Value TileInputs::isSafe(KernelBuilder &b, ArrayRef<Value> energies) const {
  // A result's error may be 4 times what it is among inputs of its own size.
  constexpr double mostUneven = 4 * 4;
  // Past these, squares underflow, or products might overflow.
  constexpr double leastEnergy = 1e-30, mostEnergy = 1e36;
  using arith::CmpFPredicate;
  Value total = b.addLanes(energies.back());
  Value least = arith::MulFOp::create(
      b, total,
      b.constantLike(total, static_cast<double>(outer.taps * inner.allTaps) /
                                getPoints() / inner.getPieces() / mostUneven));
  Value safe = arith::AndIOp::create(
      b, b.compare(CmpFPredicate::OGE, total, leastEnergy),
      b.compare(CmpFPredicate::OLE, total, mostEnergy));

  for (int64_t j = 0; j < inner.results; ++j) {
    for (int64_t i = 0; i < outer.results; ++i) {
      Value window = b.addLanes(energies[j * outer.results + i]);
      Value holds = arith::CmpFOp::create(b, CmpFPredicate::OGE, window, least);
      Value overhangs = b.createOrFold<arith::CmpIOp>(
          arith::CmpIPredicate::sle,
          b.index(b.min(numRows - i, numColumns - j)), b.index(0));
      safe = arith::AndIOp::create(
          b, safe, b.createOrFold<arith::OrIOp>(holds, overhangs));
    }
  }

  auto branch = scf::IfOp::create(b, safe.getType(),
                                  b.compare(CmpFPredicate::OEQ, total, 0),
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  b.buildIn(branch.thenBlock(),
            [&] { scf::YieldOp::create(b, hasOnlyZeros(b)); });
  b.buildIn(branch.elseBlock(), [&] { scf::YieldOp::create(b, safe); });
  return branch.getResult(0);
}

/// Transforms the inputs of one piece of the filter, and gives a vector of sums
/// of squares for each.
Values TileInputs::transformPiece(KernelBuilder &b, const Poly &piece,
                                  const Access &points) const {
  // A tile that overhangs repeats the last input, for results that are dropped
  // or taps that are zero.
  auto getOffsets = [&](const WinogradAxis &axis, const Poly &count,
                        const Poly &first, const Poly &stride) {
    Poly last = count + (axis.allTaps - 2);
    Polys offsets;
    for (int64_t i = 0; i < axis.getPoints(); ++i)
      offsets.push_back((i <= (axis.allTaps - 1) % axis.taps
                             ? first + i
                             : b.min(first + i, last)) *
                        stride);
    return offsets;
  };
  Polys down = getOffsets(outer, numRows, 0, source.strides[0]);
  Polys across =
      getOffsets(inner, numColumns, piece * inner.taps, source.strides[1]);
  const Poly &step = source.strides.back();
  int64_t height = outer.getPoints(), width = inner.getPoints();

  Values energies(height * width, getZeros(b));
  b.vectorLoop(channels, 1, energies, [&](ArrayRef<Chunk> chunks) {
    const Chunk &chunk = chunks.front();
    Values half =
        transformAlong(b, transformInputs, inner, height, 1, [&](int64_t i) {
          Value x = b.splat(b.load(source.buffer,
                                   source.offset + down[i / width] +
                                       across[i % width] + chunk.start * step,
                                   step, chunk.lanes),
                            chunk.lanes);
          energies[i] = b.multiplyAdd(x, x, energies[i]);
          return x;
        });
    for (int64_t j = 0; j < width; ++j) {
      Values column =
          transformAlong(b, transformInputs, outer, 1, 1,
                         [&](int64_t i) { return half[i * width + j]; });
      for (auto [i, value] : llvm::enumerate(column))
        b.store(value, points.buffer, points.at({i * width + j, chunk.start}),
                1, {b.vectorWidth, {}});
    }
  });
  return energies;
}

Value TileInputs::transform(KernelBuilder &b, const Access &points) const {
  Poly paddedChannels = b.ceilDiv(channels, b.vectorWidth) * b.vectorWidth;
  Values energies(outer.results * inner.results + 1,
                  b.constantLike(getZeros(b), -0.0));
  b.loop(inner.getPieces(), energies, [&](const Poly &piece) {
    Access own{points.buffer, points.at({0, piece * paddedChannels}),
               points.strides};
    for (auto [sum, term] : llvm::zip_equal(
             energies, addUpWindows(b, transformPiece(b, piece, own), piece)))
      sum = b.add(sum, term);
  });
  return isSafe(b, energies);
}

TileInputs TileInputs::passTo(Subroutine &subroutine) const {
  TileInputs inside = *this;
  inside.source = subroutine.pass(source);
  for (Poly *count : {&inside.numRows, &inside.numColumns})
    if (!count->getConstant())
      *count = subroutine.pass(*count);
  return inside;
}
