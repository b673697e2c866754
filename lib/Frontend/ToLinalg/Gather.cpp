//===- Gather.cpp - Operators that read at given indices ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Gather.h"
#include "Families.h"

#include "onnxcc/Dialect/ONNX/Ops/Tensor.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

void onnxcc::to_linalg::checkIndices(Lowering &l, const Tensor &indices,
                                     Dim size) {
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

void onnxcc::to_linalg::checkTuples(Lowering &l, const Tensor &indices,
                                    ArrayRef<Dim> sizes) {
  int64_t i = 0;
  for (Dim size : sizes)
    checkIndices(l, l.sliceAxis(indices, indices.rank() - 1, i++, 1), size);
}

Scalar onnxcc::to_linalg::resolveIndex(Lowering &l, Scalar index, Dim size) {
  index = index.toIndex();
  return clamp(select(index < 0, index + l.index(size), index), 0,
               l.index(size - 1));
}

bool onnxcc::to_linalg::isChecked(Lowering &l, Value indices) {
  return l.getFacts(indices).contents.has_value();
}

static void lowerGather(GatherOp op, Lowering &l) {
  Tensor data = l.get(op.getData());
  auto axis = l.getPlan<int64_t>();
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
  auto axis = l.getPlan<int64_t>();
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
  auto length = l.getPlan<int64_t>();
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

void onnxcc::to_linalg::populateGatherLowerings(Lowerings &table) {
  table.add(lowerGather);
  table.add(lowerGatherElements);
  table.add(lowerGatherND);
}
