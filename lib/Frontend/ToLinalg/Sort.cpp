//===- Sort.cpp - Sorting within `kernel.loops`
//-----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Sort.h"

#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Dialect/Runtime/Runtime.h"

using namespace mlir;

namespace onnxcc::to_linalg {

using State = Lowering::State;

Scalar isLess(Scalar a, Scalar b) {
  if (mlir::isa<onnx::StringType>(a.getType())) {
    mlir::ImplicitLocOpBuilder &builder = a.getBuilder();
    auto call = runtime::CallOp::create(
        builder, builder.getLoc(), "onnxccIsStringLess", getValues({a, b}));
    return Scalar(builder, call, call.getType()) != 0;
  }
  a = a.widen();
  b = b.widen();
  return a.isFloat() ? ~(a >= b) & ~isNaN(a) : a < b;
}

/// Merges ever longer runs, back and forth between the two rows of the storage.
void Positions::sort(Scalar count,
                     function_ref<Scalar(Scalar, Scalar)> precedes) const {
  auto merge = [&](Scalar row, Scalar begin, Scalar middle, Scalar end) {
    l.forRange(begin, end, {begin, middle}, [&](Scalar to, Scalars next) {
      Scalar left = storage.load({row, min(next[0], middle - 1)}).toIndex();
      Scalar right = storage.load({row, min(next[1], end - 1)}).toIndex();
      Scalar takesRight =
          (next[1] < end) & ((next[0] >= middle) | precedes(right, left));
      storage.store(select(takesRight, right, left), {1 - row, to});
      return State{next[0] + ~takesRight, next[1] + takesRight};
    });
  };
  auto mergeAll = [&](Scalars state) {
    Scalar row = state[0], width = state[1];
    l.whileTrue(
        l.index(0), [&](Scalars begin) { return begin[0] < count; },
        [&](Scalars begin) {
          Scalar end = min(begin[0] + 2 * width, count);
          merge(row, begin[0], min(begin[0] + width, count), end);
          return State{end};
        });
    return State{1 - row, 2 * width};
  };
  Scalar row = l.whileTrue(
      {l.index(0), l.index(1)}, [&](Scalars state) { return state[1] < count; },
      mergeAll)[0];
  copyBack(row, count);
}

void Positions::copyBack(Scalar row, Scalar count) const {
  l.forRange(0, count * row, {}, [&](Scalar i, Scalars) {
    set(i, storage.load({1, i}));
    return State();
  });
}

Scalar getOrderKey(Scalar x) {
  Builder &b = x.getBuilder();
  Type u64 = b.getIntegerType(64, false);
  x = x.widen();
  if (x.isUnsigned())
    return x.to(u64);
  unsigned width = x.getType().getIntOrFloatBitWidth();
  Type bits = b.getIntegerType(width, false);
  Scalar key = (x.isFloat() ? select(x == 0, 0, x) : x).bitcast(bits);
  Scalar sign = key.like(1) << static_cast<int>(width - 1);
  if (!x.isFloat())
    return (key ^ sign).to(u64);
  return select(isNaN(x), key.highest(), select(x < 0, ~key, key | sign))
      .to(u64);
}

/// Moves all from `row` to the other, in the order of one digit of their keys.
void Positions::distribute(Scalar row, Scalar count, Scalar shift,
                           Scalar mask) const {
  auto getKey = [&](Scalar i) { return storage.load({row + int{Keys}, i}); };
  // Adds to a digit's count, and gives what it was.
  auto takePlace = [&](Scalar key) {
    Scalar digit = (key >> shift) & mask;
    Scalar place = storage.load({int{Counts}, digit});
    storage.store(place + 1, {int{Counts}, digit});
    return place;
  };
  l.forRange(0, mask + 1, {}, [&](Scalar digit, Scalars) {
    storage.store(0, {int{Counts}, digit});
    return State();
  });
  l.forRange(0, count, {}, [&](Scalar i, Scalars) {
    takePlace(getKey(i));
    return State();
  });
  l.forRange(0, mask + 1, l.index(0), [&](Scalar digit, Scalars start) {
    Scalar end = start[0] + storage.load({int{Counts}, digit});
    storage.store(start[0], {int{Counts}, digit});
    return State{end};
  });
  l.forRange(0, count, {}, [&](Scalar i, Scalars) {
    Scalar key = getKey(i), place = takePlace(key);
    storage.store(storage.load({row, i}), {1 - row, place});
    storage.store(key, {1 - row + int{Keys}, place});
    return State();
  });
}

/// A radix sort from the lowest digit on. It skips those in which all agree.
void Positions::sortBy(Scalar count, bool descends,
                       function_ref<Scalar(Scalar)> getNumber) const {
  Scalar zero = l.constant(0, storage.type);
  State seen = l.forRange(0, count, {zero, zero}, [&](Scalar i, Scalars bits) {
    Scalar key = getOrderKey(getNumber(get(i))).bitcast(storage.type);
    key = descends ? ~key : key;
    storage.store(key, {int{Keys}, i});
    return State{bits[0] | key, bits[1] | ~key};
  });
  Scalar varying = seen[0] & seen[1];
  // Clearing and summing the counts should cost no more than the moves.
  constexpr int shortDigit = 4, longDigit = 11;
  Scalar width =
      select(count < 48, shortDigit,
             select(count < 4 << longDigit, usualDigit, zero.like(longDigit)));
  Scalar mask = (zero.like(1) << width) - 1;
  Scalar row = l.whileTrue(
      {l.index(0), zero},
      [&](Scalars state) { return (varying >> state[1]) != 0; },
      [&](Scalars state) {
        Scalar differs = ((varying >> state[1]) & mask) != 0;
        l.ifTrue(differs, [&] { distribute(state[0], count, state[1], mask); });
        return State{state[0] ^ differs, state[1] + width};
      })[0];
  copyBack(row, count);
}

} // namespace onnxcc::to_linalg
