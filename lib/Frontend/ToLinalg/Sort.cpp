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
  l.forRange(0, count * row, {}, [&](Scalar i, Scalars) {
    set(i, storage.load({1, i}));
    return State();
  });
}

} // namespace onnxcc::to_linalg
