//===- Movement.cpp - Operators that rearrange elements -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Families.h"

#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/ONNX/Ops/Movement.h"
#include "onnxcc/Support/Constants.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

static void lowerTranspose(TransposeOp op, Lowering &l) {
  auto permutation = llvm::map_to_vector(l.getPlan<TransposePlan>().permutation,
                                         std::mem_fn(&Dim::getConstant));
  Tensor x = l.get(op.getData());
  // Axes of extent 1 move for free.
  bool keepsOrder = llvm::is_sorted(llvm::filter_to_vector(
      permutation, [&](int64_t axis) { return !x.shape[axis].is(1); }));
  l.setResult(keepsOrder ? x : l.transpose(x, permutation));
}

static void lowerExpand(ExpandOp op, Lowering &l) {
  Tensor x = l.get(op.getInput());
  Shape shape = l.getResultShape();
  if (!l.isSame(product(x.shape), product(shape)))
    x = l.map(shape, {l.broadcast(x, shape)});
  l.setResult(x);
}

static void lowerConcat(ConcatOp op, Lowering &l) {
  SmallVector<Tensor> parts;
  int64_t axis = l.getPlan<AxisPlan>().axis;
  Shape shape = l.getResultShape();
  for (Value input : op.getInputs()) {
    Tensor part = l.get(input);
    // An empty part may have any other extents.
    shape[axis] = part.shape[axis];
    parts.push_back(l.analysis.isGeneral ? l.reshape(part, shape) : part);
  }
  l.setResult(l.concat(parts, axis));
}

static Tensor takeSlice(Lowering &l, const Tensor &x, const SlicePlan &plan,
                        ArrayRef<Dim> shape) {
  if (llvm::all_of(plan.steps, [](Dim step) { return (step > 0).isTrue(); }))
    return l.slice(x, plan.starts, shape, plan.steps);
  return l.map(shape, {}, [&](Scalars) {
    SmallVector<Scalar> at = l.positions(0, x.rank());
    for (auto [i, start, step] : llvm::zip_equal(at, plan.starts, plan.steps))
      i = i * l.index(step) + l.index(start);
    return l.extract(x, at);
  });
}

static void lowerSlice(SliceOp op, Lowering &l) {
  l.setResult(takeSlice(l, l.get(op.getData()), l.getPlan<SlicePlan>(),
                        l.getResultShape()));
}

static void lowerSplit(SplitOp op, Lowering &l) {
  Tensor x = l.get(op.getInput());
  const auto &plans = l.getPlan<SplitPlan>();
  for (auto [i, plan] : llvm::enumerate(plans))
    if (l.hasResult(i))
      l.setResult(takeSlice(l, x, plan, l.getResultShape(i)), i);
}

/// The position that `i` repeats on an axis of extent `size`. If `isNear`, it
/// lies less than `size` outside.
static Scalar foldPosition(Scalar i, Scalar size, StringRef mode, bool isNear) {
  if (mode == "edge")
    return clamp(i, 0, size - 1);
  if (mode == "wrap")
    return isNear ? select(i < 0, i + size, select(i < size, i, i - size))
                  : floorMod(i, size);
  Scalar period = 2 * (size - 1), phase = isNear ? abs(i) : abs(i) % period;
  return min(phase, period - phase);
}

static void lowerPad(PadOp op, Lowering &l) {
  Tensor x = l.get(op.getData());
  PadPlan plan = l.getPlan<PadPlan>();
  Dims starts, kept;
  for (auto [size, before, after] :
       llvm::zip_equal(x.shape, plan.before, plan.after)) {
    starts.push_back(max(-before, 0));
    kept.push_back(size + min(before, 0) + min(after, 0));
    before = max(before, 0);
    after = max(after, 0);
  }
  x = l.slice(x, starts, kept);
  if (op.getMode() == "constant") {
    Value value = op.getConstantValue();
    l.setResult(l.pad(x, plan.before, plan.after,
                      isPresent(value) ? l.getScalar(value) : 0));
    return;
  }
  l.setResult(l.map(l.getResultShape(), {}, [&](Scalars) {
    SmallVector<Scalar> at = l.positions(0, x.rank());
    for (auto [i, size, before, after] :
         llvm::zip_equal(at, x.shape, plan.before, plan.after))
      if (!before.is(0) || !after.is(0))
        i = foldPosition(i - l.index(before), l.index(size), op.getMode(),
                         (before < size && after < size).isTrue());
    return l.extract(x, at);
  }));
}

static void lowerAppend(AppendOp op, Lowering &l) {
  Tensor past = l.get(op.getPast()), update = l.get(op.getUpdate()),
         starts = l.get(op.getStarts());
  Shape shape = l.getResultShape();
  Tensor cache = l.empty(shape, past.type);
  Dim rowBytes = shape[3] * getElementBytes(getStorageType(past.type));
  Scalar fits =
      l.call("onnxccAppend", {past, update, starts}, cache,
             {l.index(shape[0]), l.index(shape[1]), l.index(past.shape[2]),
              l.index(update.shape[2]), l.index(shape[2]),
              l.index(l.getPlan<AppendPlan>().used), l.index(rowBytes)});
  cache.value.getDefiningOp<kernel::LoopsOp>().setUpdatesInput(true);
  l.check(fits != 0,
          "a sequence's length puts its new rows outside the cache of {0}",
          {l.index(shape[2])});
  l.setResult(cache);
}

void onnxcc::to_linalg::populateMovementLowerings(Lowerings &table) {
  table.add(lowerAppend);
  table.add(lowerConcat);
  table.add(lowerExpand);
  table.add(lowerPad);
  table.add(lowerSlice);
  table.add(lowerSplit);
  table.add(lowerTranspose);
}
