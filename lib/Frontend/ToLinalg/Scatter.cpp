//===- Scatter.cpp - ScatterElements and ScatterND ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Families.h"
#include "Gather.h"

#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Dialect/ONNX/Ops/Tensor.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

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

/// The data that `count` updates at most go into, for each element. Long sums
/// are taken in doubles, so that they do not drift.
static Tensor getStart(Lowering &l, const Tensor &data, StringRef reduction,
                       Dim count) {
  return reduction == "add" && data.type.isF32() &&
                 !(count <= sumBlockTerms).isTrue()
             ? l.convert(data, l.b.getF64Type())
             : data;
}

static void lowerScatterElements(ScatterElementsOp op, Lowering &l) {
  Tensor data = l.get(op.getData()), indices = l.get(op.getIndices());
  auto axis = l.getPlan<int64_t>();
  if (!isChecked(l, op.getIndices()))
    checkIndices(l, indices, data.shape[axis]);
  data = getStart(l, data, op.getReduction(), indices.shape[axis]);
  auto scatter = [&](Lowering::Buffers in, Lowering::Buffers out) {
    l.forEach(indices.shape, [&](Scalars from) {
      SmallVector<Scalar> to(from);
      to[axis] = resolveIndex(l, in[0].load(from), data.shape[axis]);
      update(out[0], to, in[1].load(from), op.getReduction());
    });
  };
  l.setResult(
      l.sequential({indices, l.get(op.getUpdates())}, data, scatter)[0]);
}

static void lowerScatterND(ScatterNDOp op, Lowering &l) {
  Tensor data = l.get(op.getData()), indices = l.get(op.getIndices());
  ArrayRef<Dim> sizes = ArrayRef(data.shape).take_front(l.getPlan<int64_t>());
  if (!isChecked(l, op.getIndices()))
    checkTuples(l, indices, sizes);
  data = getStart(l, data, op.getReduction(),
                  product(ArrayRef(indices.shape).drop_back()));
  auto scatter = [&](Lowering::Buffers in, Lowering::Buffers out) {
    l.forEach(ArrayRef(indices.shape).drop_back(), [&](Scalars outer) {
      SmallVector<Scalar> from(outer), to;
      for (Dim size : sizes) {
        Scalar member = static_cast<int64_t>(to.size());
        to.push_back(
            resolveIndex(l, in[0].load(join(from, Scalars(member))), size));
      }
      l.forEach(ArrayRef(data.shape).drop_front(sizes.size()),
                [&](Scalars inner) {
                  update(out[0], join(to, inner), in[1].load(join(from, inner)),
                         op.getReduction());
                });
    });
  };
  l.setResult(
      l.sequential({indices, l.get(op.getUpdates())}, data, scatter)[0]);
}

void onnxcc::to_linalg::populateScatterLowerings(Lowerings &table) {
  table.add(lowerScatterElements);
  table.add(lowerScatterND);
}
