//===- Cumulative.cpp - CumSum and CumProd --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Families.h"
#include "onnxcc/Dialect/ONNX/Ops/Math.h"
#include "onnxcc/Frontend/Shapes/Plans.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

template <typename Op> static void lowerCumulative(Op op, Lowering &l) {
  constexpr bool multiplies = std::is_same_v<Op, CumProdOp>;
  Tensor x = l.get(op.getX());
  // The axis may be known only at run time.
  Dim outer = 1, length = 1, inner = 1;
  Condition isPast = Condition::of(false);
  for (auto [extent, isAxis] :
       llvm::zip_equal(x.shape, l.getPlan<ReducePlan>())) {
    outer = outer * select(isPast || isAxis, 1, extent);
    length = length * select(isAxis, extent, 1);
    inner = inner * select(isPast, extent, 1);
    isPast = isPast || isAxis;
  }
  x = l.reshape(x, {outer, length, inner});

  auto accumulate = [&](Lowering::Buffers in, Lowering::Buffers out) {
    const Buffer &totals = out[1];
    l.forEach({outer}, [&](Scalars row) {
      l.forEach({inner},
                [&](Scalars j) { totals.store(multiplies ? 1 : 0, j); });
      l.forEach({length, inner}, [&](Scalars step) {
        Scalar i = op.getReverse() ? l.index(length - 1) - step[0] : step[0];
        Scalar j = step[1], before = totals.load(j),
               term = in[0].load({row[0], i, j});
        Scalar after = multiplies ? before * term : before + term;
        totals.store(after, j);
        out[0].store(op.getExclusive() ? before : after, {row[0], i, j});
      });
    });
  };
  // In doubles, a long row's sums do not drift.
  Type type = isa<FloatType>(x.type) && !multiplies ? l.b.getF64Type() : x.type;
  l.setResult(l.sequential(
      x, {l.empty(x.shape, x.type), l.empty({inner}, type)}, accumulate)[0]);
}

void onnxcc::to_linalg::populateCumulativeLowerings(Lowerings &table) {
  table.add(lowerCumulative<CumProdOp>);
  table.add(lowerCumulative<CumSumOp>);
}
