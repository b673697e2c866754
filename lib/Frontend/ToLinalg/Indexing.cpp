//===- Indexing.cpp - Gathers and scatters --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Families.h"

#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Dialect/ONNX/Ops/Indexing.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;
using State = Lowering::State;

/// Checks that all `indices` are from `-size` to `size - 1`.
static void checkIndices(Lowering &l, const Tensor &indices, Dim size) {
  // In the order 0, -1, 1, -2, ... the last index is the first to be invalid.
  Type i64 = l.b.getI64Type(), u64 = l.b.getIntegerType(64, false);
  Tensor last =
      l.reduce({}, indices.shape, {indices}, Combiner::Max, [&](Scalars x) {
        Scalar i = x[0].to(i64);
        return select(i < 0, ~(i + i), i + i).bitcast(u64);
      });
  Scalar code = l.extract(last, {}), magnitude = (code >> 1).bitcast(i64);
  Scalar worst = select((code & 1) != 0, ~magnitude, magnitude);
  l.check((magnitude < l.index(size)) | l.truth(product(indices.shape) == 0),
          "an index is {0}, expected {1} to {2}",
          {worst, l.index(-size), l.index(size - 1)});
}

/// Likewise, for tuples along the last axis that have one index for each size.
static void checkTuples(Lowering &l, const Tensor &indices,
                        ArrayRef<Dim> sizes) {
  int64_t i = 0;
  for (Dim size : sizes)
    checkIndices(l, l.sliceAxis(indices, indices.rank() - 1, i++, 1), size);
}

/// The position that a checked index stands for. It is clamped, because a body
/// must be safe to run before the check.
static Scalar resolveIndex(Lowering &l, Scalar index, Dim size) {
  index = index.toIndex();
  return clamp(select(index < 0, index + l.index(size), index), 0,
               l.index(size - 1));
}

/// Whether the shape rule has checked `indices`, as it does if it knows them.
static bool isChecked(Lowering &l, Value indices) {
  return l.getFacts(indices).contents.has_value();
}

static void lowerGather(GatherOp op, Lowering &l) {
  Tensor data = l.get(op.getData());
  auto axis = l.getPlan<AxisPlan>().axis;
  Dim size = data.shape[axis];
  if (std::optional<Dims> known = l.getFacts(op.getIndices()).contents;
      known && known->size() == 1) {
    Dim i = known->front();
    l.setResult(l.sliceAxis(data, axis, select(i < 0, i + size, i), 1));
    return;
  }
  Tensor indices = l.get(op.getIndices());
  if (!isChecked(l, op.getIndices()))
    checkIndices(l, indices, size);
  Access input(indices, l.loops(axis, indices.rank()));
  l.setResult(l.map(l.getResultShape(), {input}, [&](Scalars i) {
    Scalar at = resolveIndex(l, i[0], size);
    return l.extract(
        data, join(l.positions(0, axis), Scalars(at),
                   l.positions(axis + indices.rank(), data.rank() - axis - 1)));
  }));
}

static void lowerGatherElements(GatherElementsOp op, Lowering &l) {
  Tensor data = l.get(op.getData()), indices = l.get(op.getIndices());
  auto axis = l.getPlan<AxisPlan>().axis;
  if (!isChecked(l, op.getIndices()))
    checkIndices(l, indices, data.shape[axis]);
  l.setResult(l.map(indices.shape, {indices}, [&](Scalars i) {
    SmallVector<Scalar> at = l.positions(0, data.rank());
    at[axis] = resolveIndex(l, i[0], data.shape[axis]);
    return l.extract(data, at);
  }));
}

static void lowerGatherND(GatherNDOp op, Lowering &l) {
  Tensor data = l.get(op.getData()), indices = l.get(op.getIndices());
  int64_t batch = op.getBatchDims(), outer = indices.rank() - 1;
  auto length = l.getPlan<IndexPlan>().length;
  ArrayRef<Dim> sizes = ArrayRef(data.shape).slice(batch, length);
  if (!isChecked(l, op.getIndices()))
    checkTuples(l, indices, sizes);
  SmallVector<Access> tuple;
  for (int64_t i = 0; i < length; ++i) {
    tuple.emplace_back(indices);
    tuple.back().indices.back() = l.b.getAffineConstantExpr(i);
  }
  l.setResult(l.map(l.getResultShape(), tuple, [&](Scalars x) {
    SmallVector<Scalar> at = l.positions(0, batch);
    for (auto [i, size] : llvm::zip_equal(x, sizes))
      at.push_back(resolveIndex(l, i, size));
    return l.extract(
        data, join(at, l.positions(outer, data.rank() - batch - length)));
  }));
}

static void update(const Buffer &data, Scalars at, Scalar value,
                   StringRef reduction) {
  if (reduction == "none")
    return data.store(value, at);
  Scalar old = data.load(at).widen();
  if (reduction == "max" || (reduction == "add" && data.type.isInteger(1)))
    data.store(max(old, value), at);
  else if (reduction == "min")
    data.store(min(old, value), at);
  else
    data.store(reduction == "add" ? old + value : old * value, at);
}

/// Whether `count` updates of one element are a sum so long that it needs
/// doubles.
static bool mayDrift(const Tensor &data, StringRef reduction, Dim count) {
  return reduction == "add" && data.type.isF32() &&
         !(count <= sumBlockTerms).isTrue();
}

/// With fewer than these in a row, parts would share cache lines, and spend
/// their time on indices.
static constexpr int64_t fewestColumns = 32;

static void lowerScatterElements(ScatterElementsOp op, Lowering &l) {
  Tensor data = l.get(op.getData()), indices = l.get(op.getIndices());
  auto axis = l.getPlan<AxisPlan>().axis;
  if (!isChecked(l, op.getIndices()))
    checkIndices(l, indices, data.shape[axis]);
  if (mayDrift(data, op.getReduction(), indices.shape[axis]))
    data = l.convert(data, l.b.getF64Type());
  // Updates meet only if they differ along `axis` alone. So the parts are
  // ranges of the axes before it, or else of the one after it.
  ArrayRef<Dim> shape = indices.shape;
  bool isByColumns =
      product(shape.take_front(axis)).is(1) && axis + 1 < indices.rank();
  int64_t begin = isByColumns ? axis + 1 : 0,
          end = isByColumns ? axis + 2 : axis;
  ArrayRef<Dim> before = shape.take_front(begin),
                parted = shape.slice(begin, end - begin),
                after = shape.drop_front(end);
  auto scatter = [&](Lowering::Buffers in, Lowering::Buffers out) {
    auto scatterPart = [&](Scalar first, Scalar last) {
      l.forEach(before, [&](Scalars outer) {
        l.forEach(parted, first, last, [&](Scalars middle) {
          l.forEach(after, [&](Scalars inner) {
            State from = join(State(outer), middle, inner), to = from;
            to[axis] = resolveIndex(l, in[0].load(from), data.shape[axis]);
            update(out[0], to, in[1].load(from), op.getReduction());
          });
        });
      });
    };
    l.split(product(parted), product(shape), scatterPart,
            floorDiv(product(shape.drop_front(begin)), fewestColumns));
  };
  l.setResult(
      l.sequential({indices, l.get(op.getUpdates())}, data, scatter)[0]);
}

/// Calls `body` for each index tuple, with its place among them and in the
/// data. Each part of the data's rows has its thread, which reads all tuples.
static void forEachTuple(Lowering &l, const Buffer &tuples,
                         const Tensor &indices, ArrayRef<Dim> sizes, Dim width,
                         function_ref<void(State from, State to)> body) {
  ArrayRef<Dim> count = ArrayRef(indices.shape).drop_back();
  auto visitPart = [&](Scalar first, Scalar end) {
    l.forEach(count, [&](Scalars outer) {
      State from(outer), to;
      Scalar row = l.index(0);
      for (Dim size : sizes) {
        Scalar member = static_cast<int64_t>(to.size());
        to.push_back(
            resolveIndex(l, tuples.load(join(from, Scalars(member))), size));
        row = row * l.index(size) + to.back();
      }
      l.ifTrue((row >= first) & (row < end), [&] { body(from, to); });
    });
  };
  // A row is copied in vectors.
  l.split(product(sizes), product(count) * floorDiv(width, 4), visitPart,
          floorDiv(width, fewestColumns));
}

/// Adds rows of floats. Only the sums of a row that gets very many are moved to
/// totals in doubles, so that they do not drift.
static Tensor addRows(Lowering &l, const Tensor &data, const Tensor &indices,
                      const Tensor &updates, ArrayRef<Dim> sizes) {
  ArrayRef<Dim> row = ArrayRef(data.shape).drop_front(sizes.size());
  auto scatter = [&](Lowering::Buffers in, Lowering::Buffers out) {
    const Buffer &sums = out[0], &counts = out[1], &totals = out[2];
    forEachTuple(
        l, in[0], indices, sizes, product(row), [&](State from, State to) {
          l.forEach(row, [&](Scalars inner) {
            update(sums, join(to, inner), in[1].load(join(from, inner)), "add");
          });
          Scalar count = counts.load(to) + 1;
          counts.store(count, to);
          l.ifTrue(count % sumBlockTerms == 0, [&] {
            l.forEach(row, [&](Scalars inner) {
              State at = join(to, inner);
              totals.store(select(count > sumBlockTerms, totals.load(at), 0) +
                               sums.load(at),
                           at);
              sums.store(0, at);
            });
          });
        });
    l.forEach(sizes, [&](Scalars to) {
      l.ifTrue(counts.load(to) >= sumBlockTerms, [&] {
        l.forEach(row, [&](Scalars inner) {
          State at = join(State(to), inner);
          sums.store(totals.load(at) + sums.load(at), at);
        });
      });
    });
  };
  return l.sequential({indices, updates},
                      {data, l.fill(sizes, l.constant(0, l.b.getI64Type())),
                       l.empty(data.shape, l.b.getF64Type())},
                      scatter)[0];
}

static void lowerScatterND(ScatterNDOp op, Lowering &l) {
  Tensor data = l.get(op.getData()), indices = l.get(op.getIndices()),
         updates = l.get(op.getUpdates());
  Shape shape = data.shape;
  ArrayRef<Dim> sizes =
      ArrayRef(shape).take_front(l.getPlan<IndexPlan>().length);
  ArrayRef<Dim> row = ArrayRef(shape).drop_front(sizes.size());
  if (!isChecked(l, op.getIndices()))
    checkTuples(l, indices, sizes);
  if (mayDrift(data, op.getReduction(),
               product(ArrayRef(indices.shape).drop_back()))) {
    if (!product(row).is(1))
      return l.setResult(addRows(l, data, indices, updates, sizes));
    data = l.convert(data, l.b.getF64Type());
  }
  auto scatter = [&](Lowering::Buffers in, Lowering::Buffers out) {
    forEachTuple(l, in[0], indices, sizes, product(row),
                 [&](State from, State to) {
                   l.forEach(row, [&](Scalars inner) {
                     update(out[0], join(to, inner),
                            in[1].load(join(from, inner)), op.getReduction());
                   });
                 });
  };
  l.setResult(l.sequential({indices, updates}, data, scatter)[0]);
}

void onnxcc::to_linalg::populateIndexingLowerings(Lowerings &table) {
  table.add(lowerGather);
  table.add(lowerGatherElements);
  table.add(lowerGatherND);
  table.add(lowerScatterElements);
  table.add(lowerScatterND);
}
