//===- Emit.cpp - Softmax, norms and other reductions along memory --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// All stages run on one row before the next, so what passes between them stays
// in the first-level cache.
//
//===----------------------------------------------------------------------===//

#include "../Body.h"
#include "../Tasks.h"
#include "Schedule.h"

#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Runtime/ABI.h"
#include "onnxcc/Support/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

static Value combine(KernelBuilder &b, Operation *combiner, Value x, Value y) {
  return b
      .create(b.getLoc(), combiner->getName().getIdentifier(), {x, y},
              x.getType())
      ->getResult(0);
}

/// Each step keeps the vector's width, as in LLVM's own reductions. If it
/// narrowed, LLVM's x86 patterns for sums of bytes would lose lanes.
static Value combineLanes(KernelBuilder &b, Operation *combiner, Value value) {
  for (int64_t half = b.vectorWidth / 2; half > 0; half /= 2) {
    auto upper = llvm::to_vector(llvm::seq(half, 2 * half));
    upper.resize(b.vectorWidth, vector::ShuffleOp::kPoisonIndex);
    value = combine(b, combiner, value,
                    vector::ShuffleOp::create(b, value, value, upper));
  }
  return vector::ExtractOp::create(b, value, 0);
}

/// Visits a box of the loops after those of `row`, the last one in vectors.
static void forEachChunk(KernelBuilder &b, ArrayRef<Poly> row,
                         ArrayRef<Poly> starts, ArrayRef<Poly> sizes,
                         int64_t unroll, Values &carried,
                         function_ref<void(const Site &, size_t)> body) {
  unsigned last = row.size() + sizes.size() - 1;
  b.loops(sizes.drop_back(), carried, [&](const Polys &middle) {
    b.vectorLoop(sizes.back(), unroll, carried, [&](ArrayRef<Chunk> chunks) {
      for (auto [number, chunk] : llvm::enumerate(chunks)) {
        Site site{Polys(row), last, chunk.lanes};
        for (auto [start, offset] : llvm::zip(starts, middle))
          site.point.push_back(start + offset);
        site.point.push_back(starts.back() + chunk.start);
        body(site, number);
      }
    });
  });
}

static Value reduceRow(KernelBuilder &b, const Nest &nest, Operation *combiner,
                       ArrayRef<Poly> row, int64_t count) {
  std::optional<TypedAttr> neutral = arith::getNeutralElement(combiner);
  assert(neutral && "each combiner has a neutral element");
  Value nothing =
      b.splat(arith::ConstantOp::create(b, *neutral), {b.vectorWidth, {}});
  Values total = {nothing};
  auto reduceBox = [&](ArrayRef<Poly> starts, ArrayRef<Poly> sizes) {
    Values sums(count, nothing);
    forEachChunk(b, row, starts, sizes, count, sums,
                 [&](const Site &site, size_t number) {
                   Value &sum = sums[number];
                   Value next = emitReductionStep(b, nest, site, sum);
                   sum = site.lanes.mask ? arith::SelectOp::create(
                                               b, site.lanes.mask, next, sum)
                                         : next;
                 });
    for (size_t i = 0; i + 1 < sums.size(); i += 2)
      sums.push_back(combine(b, combiner, sums[i], sums[i + 1]));
    total = {sums.back()};
  };
  forEachReductionBox(b, nest, b.vectorWidth, total, reduceBox);
  return combine(b, combiner, nest.init, combineLanes(b, combiner, total[0]));
}

static void emitOnRow(KernelBuilder &b, const TensorMap &tensors, GenericOp op,
                      ArrayRef<Poly> row, int64_t unroll) {
  Nest nest(tensors, op);
  nest.coalesce(row.size());
  Site whole{Polys(row), 0, {}};
  ArrayRef<Poly> inner = ArrayRef(nest.extents).drop_front(row.size());
  bool scalar = inner.empty();
  Values none;
  if (nest.reduction.block)
    emitEpilogue(b, nest, whole,
                 scalar ? emitReductionStep(b, nest, whole, nest.init)
                        : reduceRow(b, nest, getCombiner(op), row, unroll));
  else if (scalar)
    emitEpilogue(b, nest, whole);
  else
    forEachChunk(
        b, row, Polys(inner.size()), inner, unroll, none,
        [&](const Site &site, size_t) { emitEpilogue(b, nest, site); });
}

void onnxcc::emitRows(KernelBuilder &b, TensorMap &tensors,
                      ArrayRef<GenericOp> stages,
                      const RowsSchedule &schedule) {
  Polys rows = tensors.getBox(stages.front()->getResult(0)).sizes;
  SmallVector<std::pair<Value, Poly>> temporaries;
  Poly scratchBytes;
  for (GenericOp stage : stages) {
    Value result = stage.getResult(0);
    if (tensors.contains(result))
      continue;
    temporaries.emplace_back(result, scratchBytes);
    Polys extents = readExtents(result);
    Poly bytes = product(ArrayRef(extents).drop_front(rows.size())) *
                 getElementBytes(getElementTypeOrSelf(result));
    scratchBytes += b.ceilDiv(bytes, OnnxccAlignment) * OnnxccAlignment;
  }

  Polys loops = readLoopExtents(stages.front());
  Poly steps = b.ceilDiv(product(ArrayRef(loops).drop_front(rows.size())),
                         b.vectorWidth);
  forEachPoint(
      b, rows, steps, schedule.grain, scratchBytes,
      [&](const Polys &row, Value scratch) {
        for (const auto &[tensor, offset] : temporaries) {
          Polys strides = getRowMajorStrides(readExtents(tensor));
          std::fill_n(strides.begin(), rows.size(), 0);
          tensors.define(
              tensor, {b.viewAs(scratch, offset, getElementTypeOrSelf(tensor)),
                       0, strides});
        }
        for (auto [stage, unroll] : llvm::zip_equal(stages, schedule.unroll))
          emitOnRow(b, tensors, stage, row, unroll);
      });
}
