//===- Emit.cpp - Softmax, norms and other reductions along memory --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// All stages run on one row before the next, so what passes between them stays
// in the first-level cache. Short rows run in groups, whose statistics are the
// lanes of one vector.
//
//===----------------------------------------------------------------------===//

#include "../Body.h"
#include "../Tasks.h"
#include "Schedule.h"

#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Runtime/ABI.h"
#include "onnxcc/Support/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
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

/// Lane `i` of the result combines the lanes of `rows[i]`, in the same order as
/// `combineLanes` does.
static Value combineEach(KernelBuilder &b, Operation *combiner, Values rows) {
  for (int64_t half = b.vectorWidth / 2; half > 0; half /= 2) {
    SmallVector<int64_t> lower, upper;
    for (int64_t lane = 0; lane < 2 * b.vectorWidth; ++lane)
      (lane & half ? upper : lower).push_back(lane);
    Values next;
    for (size_t i = 0; i < rows.size(); i += 2) {
      Value low = vector::ShuffleOp::create(b, rows[i], rows[i + 1], lower);
      next.push_back(
          combine(b, combiner, low,
                  vector::ShuffleOp::create(b, rows[i], rows[i + 1], upper)));
    }
    rows = next;
  }
  return rows.front();
}

/// Spreads the fetching of rows over a stage that has work to hide it behind.
static void prefetch(KernelBuilder &b, ArrayRef<Access> rows,
                     const Site &site) {
  for (const Access &row : rows)
    if (!site.lanes.mask)
      b.prefetch(row.buffer, row.at(site.point));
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

/// Gives for each of `nests`, which have the same loops, a vector whose lanes
/// are still to be combined.
static Values reduceRow(KernelBuilder &b, ArrayRef<Nest> nests,
                        Operation *combiner, ArrayRef<Poly> row, int64_t count,
                        ArrayRef<Access> ahead) {
  std::optional<TypedAttr> neutral = arith::getNeutralElement(combiner);
  assert(neutral && "each combiner has a neutral element");
  Value nothing =
      b.splat(arith::ConstantOp::create(b, *neutral), {b.vectorWidth, {}});
  Values totals(nests.size(), nothing);
  auto reduceBox = [&](ArrayRef<Poly> starts, ArrayRef<Poly> sizes) {
    Values sums(count * nests.size(), nothing);
    auto step = [&](const Site &site, size_t number) {
      prefetch(b, ahead, site);
      for (auto [i, nest] : llvm::enumerate(nests)) {
        Value &sum = sums[i * count + number];
        Value next = emitReductionStep(b, nest, site, sum);
        sum = site.lanes.mask
                  ? arith::SelectOp::create(b, site.lanes.mask, next, sum)
                  : next;
      }
    };
    forEachChunk(b, row, starts, sizes, count, sums, step);
    for (auto [i, total] : llvm::enumerate(totals)) {
      Values own(ArrayRef(sums).slice(i * count, count));
      for (size_t j = 0; j + 1 < own.size(); j += 2)
        own.push_back(combine(b, combiner, own[j], own[j + 1]));
      total = own.back();
    }
  };
  forEachReductionBox(b, nests.front(), b.vectorWidth, totals, reduceBox);
  return totals;
}

namespace {
/// One row, or `count` that lie in `lanes` along the last parallel loop.
struct RowGroup {
  Site first;
  Poly count;
  /// Room for a square of vectors.
  Value square;

  void forEach(KernelBuilder &b,
               function_ref<void(const Polys &, const Poly &)> body) const {
    b.loop(count, [&](const Poly &i) {
      Polys row = first.point;
      if (i != 0)
        row.back() += i;
      body(row, i);
    });
  }
};
} // namespace

static Value reduceRows(KernelBuilder &b, const Nest &nest, Operation *combiner,
                        const RowGroup &group, int64_t unroll,
                        ArrayRef<Access> ahead) {
  if (!group.square)
    return combineLanes(
        b, combiner,
        reduceRow(b, nest, combiner, group.first.point, unroll, ahead)[0]);
  Lanes whole{b.vectorWidth, {}};
  Buffer square = b.viewAs(group.square, 0, nest.init.getType());
  group.forEach(b, [&](const Polys &row, const Poly &i) {
    b.store(reduceRow(b, nest, combiner, row, unroll, ahead)[0], square,
            i * b.vectorWidth, 1, whole);
  });
  Values rows;
  for (int64_t i = 0; i < b.vectorWidth; ++i)
    rows.push_back(
        b.load(square, b.min(i, group.count - 1) * b.vectorWidth, 1, whole));
  return combineEach(b, combiner, rows);
}

static void emitStage(KernelBuilder &b, const TensorMap &tensors, GenericOp op,
                      const RowGroup &group, int64_t unroll,
                      ArrayRef<Access> ahead) {
  const Site &first = group.first;
  Nest nest(tensors, op);
  nest.coalesce(first.point.size());
  ArrayRef<Poly> inner = ArrayRef(nest.extents).drop_front(first.point.size());
  if (inner.size() != 1)
    ahead = {};
  if (nest.reduction.block) {
    Value init = b.splat(nest.init, first.lanes);
    Operation *combiner = getCombiner(op);
    return emitEpilogue(
        b, nest, first,
        inner.empty()
            ? emitReductionStep(b, nest, first, init)
            : combine(b, combiner, init,
                      reduceRows(b, nest, combiner, group, unroll, ahead)));
  }
  if (inner.empty())
    return emitEpilogue(b, nest, first);
  group.forEach(b, [&](const Polys &row, const Poly &) {
    Values none;
    forEachChunk(b, row, Polys(inner.size()), inner, unroll, none,
                 [&](const Site &site, size_t) {
                   prefetch(b, ahead, site);
                   emitEpilogue(b, nest, site);
                 });
  });
}

/// Emits two sums of floats in one pass over a single row, if neither needs the
/// other and their loops are the same.
static bool emitPair(KernelBuilder &b, const TensorMap &tensors,
                     ArrayRef<GenericOp> ops, const RowGroup &group,
                     int64_t unroll, ArrayRef<Access> ahead) {
  if (group.square || ops.size() != 2 || !llvm::all_of(ops, isFloatSum) ||
      llvm::is_contained(ops[1]->getOperands(), ops[0]->getResult(0)))
    return false;
  const Polys &row = group.first.point;
  std::vector<Nest> nests;
  for (GenericOp op : ops)
    nests.emplace_back(tensors, op).coalesce(row.size());
  if (nests[0].extents != nests[1].extents || !nests[0].reduction.block ||
      !nests[1].reduction.block || nests[0].extents.size() != row.size() + 1)
    return false;
  Operation *add = getCombiner(ops[0]);
  for (auto [nest, sums] :
       llvm::zip_equal(nests, reduceRow(b, nests, add, row, unroll, ahead)))
    emitEpilogue(b, nest, group.first,
                 b.add(nest.init, combineLanes(b, add, sums)));
  return true;
}

namespace {
/// The results of the parts of each row of a reduction.
struct Parts {
  Buffer results;
  Poly count;
};
} // namespace

/// Reduces the parts of all rows on all threads. Only the sizes decide where
/// they are cut, so the results are the same on any number.
static Parts reduceParts(KernelBuilder &b, const TensorMap &tensors,
                         GenericOp op, const RowsSchedule &schedule) {
  Nest nest(tensors, op);
  nest.coalesce(nest.numParallel);
  nest.ensureReductionLoop();
  Polys space(nest.getParallelExtents());
  Poly parts =
      b.min(b.floorDiv(product(nest.getReductionExtents()), schedule.part),
            b.floorDiv(RowsSchedule::mostParts, product(space)));
  // The loop that is cut follows a batch.
  unsigned loop = nest.numParallel;
  while (loop + 1 < nest.extents.size() &&
         nest.extents[loop].getConstant().value_or(INT64_MAX) < b.vectorWidth)
    ++loop;
  int64_t unit = loop + 1 == nest.extents.size() ? b.vectorWidth : 1;
  Poly extent = nest.extents[loop], units = b.ceilDiv(extent, unit);
  space.push_back(parts = b.max(b.min(parts, units), 1));

  Value bytes = memref::AllocaOp::create(
      b,
      MemRefType::get(RowsSchedule::mostParts * sizeof(double), b.getI8Type()),
      b.getI64IntegerAttr(sizeof(double)));
  bytes = memref::CastOp::create(
      b, MemRefType::get(ShapedType::kDynamic, b.getI8Type()), bytes);
  Buffer results = b.viewAs(bytes, 0, nest.init.getType());
  forEachPoint(b, space, /*steps=*/1, /*grain=*/1, /*scratchBytes=*/0,
               [&](Polys point, Value) {
                 Poly place = dot(point, getRowMajorStrides(space)),
                      part = point.pop_back_val();
                 Poly start = b.floorDiv(part * units, parts) * unit,
                      end = b.floorDiv((part + 1) * units, parts) * unit;
                 nest.extents[loop] = b.min(end, extent) - start;
                 for (auto &[argument, access] : nest.reduction.reads)
                   access.offset += start * access.strides[loop];
                 b.store(reduceRows(b, nest, getCombiner(op),
                                    {{point, 0, {}}, 1, {}},
                                    schedule.unroll.front(), {}),
                         results, place);
               });
  return {results, parts};
}

static void joinParts(KernelBuilder &b, const TensorMap &tensors, GenericOp op,
                      const Parts &parts, const Site &row) {
  Nest nest(tensors, op);
  Poly first = dot(row.point, getRowMajorStrides(nest.getParallelExtents())) *
               parts.count;
  Values total = {nest.init};
  b.loop(parts.count, total, [&](const Poly &i) {
    total[0] =
        combine(b, getCombiner(op), total[0], b.load(parts.results, first + i));
  });
  emitEpilogue(b, nest, row, total[0]);
}

/// The next row of the first stage's operands, and this row of the last's
/// result, where they lie along memory.
static SmallVector<Access, 2> findRowsAhead(const TensorMap &tensors,
                                            ArrayRef<GenericOp> stages,
                                            unsigned rank) {
  Nest first(tensors, stages.front()), last(tensors, stages.back());
  first.coalesce(rank);
  last.coalesce(rank);
  SmallVector<Access, 2> rows = {last.output};
  for (auto [argument, access] : first.reduction.reads) {
    access.offset += rank == 0 ? 0 : access.strides[rank - 1];
    rows.push_back(access);
  }
  llvm::erase_if(rows, [&](const Access &row) {
    return !row.buffer.memref || row.strides.size() != rank + 1 ||
           row.strides.back() != 1;
  });
  return rows;
}

void onnxcc::emitRows(KernelBuilder &b, TensorMap &tensors,
                      ArrayRef<GenericOp> stages,
                      const RowsSchedule &schedule) {
  Box box = tensors.getBox(stages.front()->getResult(0));
  const Polys &rows = box.sizes;
  // The rows of a group stay in the first-level cache together.
  constexpr int64_t groupElements = 4096;
  Poly length = product(
      ArrayRef(readLoopExtents(stages.front())).drop_front(rows.size()));
  Poly groupRows =
      schedule.together
          ? b.max(b.min(b.floorDiv(groupElements, b.max(length, 1)),
                        b.vectorWidth),
                  1)
          : 1;
  SmallVector<std::pair<Value, Poly>> temporaries;
  Poly scratchBytes = schedule.together ? b.vectorWidth * b.vectorWidth *
                                              int64_t{sizeof(double)}
                                        : 0;
  for (GenericOp stage : stages) {
    Value result = stage.getResult(0);
    if (tensors.contains(result))
      continue;
    temporaries.emplace_back(result, scratchBytes);
    Polys extents = readExtents(result);
    Poly bytes = groupRows *
                 product(ArrayRef(extents).drop_front(rows.size())) *
                 getElementBytes(getElementTypeOrSelf(result));
    scratchBytes += b.ceilDiv(bytes, OnnxccAlignment) * OnnxccAlignment;
  }

  Poly steps = b.ceilDiv(length, b.vectorWidth);
  std::optional<Parts> parts;
  if (schedule.part != 0) {
    // A part stores nothing there, so it need not know the place yet.
    if (Value result = stages.front()->getResult(0); !tensors.contains(result))
      tensors.define(result, {{}, 0, Polys(rows.size())});
    parts = reduceParts(b, tensors, stages.front(), schedule);
  }

  Polys groups = rows;
  if (schedule.together)
    groups.back() = b.ceilDiv(rows.back(), groupRows);
  auto emitGroup = [&](const Polys &point, Value scratch) {
    RowGroup group{{point, 0, {}}, 1, {}};
    if (schedule.together) {
      Poly start = group.first.point.back() = point.back() * groupRows;
      group.count = groups.back() * groupRows == rows.back()
                        ? groupRows
                        : b.min(rows.back() - start, groupRows);
      group.first.loop = point.size() - 1;
      group.first.lanes = b.firstLanes(group.count);
      group.square = scratch;
    }
    for (const auto &[tensor, offset] : temporaries) {
      Access place{b.viewAs(scratch, offset, getElementTypeOrSelf(tensor)), 0,
                   getRowMajorStrides(readExtents(tensor))};
      std::fill_n(place.strides.begin(), rows.size() - schedule.together, 0);
      place.offset = 0 - place.at(box.starts) - place.at(group.first.point);
      tensors.define(tensor, place);
    }
    for (size_t i = 0; i < stages.size(); ++i) {
      SmallVector<Access, 2> ahead;
      if (static_cast<int64_t>(i) + 1 == schedule.prefetch)
        ahead = findRowsAhead(tensors, stages, rows.size());
      if (i == 0 && parts)
        joinParts(b, tensors, stages[i], *parts, group.first);
      else if (emitPair(b, tensors, stages.drop_front(i).take_front(2), group,
                        schedule.unroll[i], ahead))
        ++i;
      else
        emitStage(b, tensors, stages[i], group, schedule.unroll[i], ahead);
    }
  };
  Poly fineness = product(rows) == 1 ? 1
                                     : chooseFineness(b, product(rows) * steps,
                                                      schedule.grain);
  forEachPoint(b, groups, steps * groupRows,
               b.floorDiv(schedule.grain, fineness), scratchBytes, emitGroup);
}
