//===- Emit.cpp - Several stages, one tile at a time ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// All tiles have one size, so that the stages' loops are static where the
// tensors are. A box that would cross a tensor's end is moved back, and
// computes a few results twice, with equal bits.
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Runtime/ABI.h"

#include "../Tasks.h"
#include "Emit.h"

#include "onnxcc/Dialect/Kernel/Chain.h"
#include "onnxcc/Support/Constants.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

namespace {

struct Stage {
  const ScheduledWork &group;
  ArrayRef<GenericOp> ops;
  /// What pads the result before the next stage reads it, if anything.
  tensor::PadOp pad = {};
  /// The result's box in scratch memory, with the padding around it.
  Polys extents = {};
  Poly byteOffset = 0;

  Value getResult() const { return ops.back()->getResult(0); }
};

class ChainEmitter {
public:
  ChainEmitter(KernelBuilder &b, TensorMap &tensors,
               ArrayRef<ScheduledWork> groups);
  void emit(ArrayRef<int64_t> mostSizes);

private:
  void restrictInput(OpOperand &input, const Box &result);
  void restrictAll(const Box &tile);
  void place(const Stage &stage, Value scratch);
  void fillMargins(const Stage &stage, Value scratch);

  KernelBuilder &b;
  TensorMap &tensors;
  SmallVector<Stage, 4> stages;
  DenseMap<Value, unsigned> numTiled;
};

} // namespace

ChainEmitter::ChainEmitter(KernelBuilder &b, TensorMap &tensors,
                           ArrayRef<ScheduledWork> groups)
    : b(b), tensors(tensors) {
  for (const ScheduledWork &group : groups) {
    Stage &stage = stages.emplace_back(Stage{group, group.work.ops});
    stage.pad = dyn_cast<tensor::PadOp>(*stage.getResult().user_begin());
    for (GenericOp op : stage.ops)
      numTiled[op.getResult(0)] = countTiledAxes(op, stage.ops.front());
  }
}

/// Gives the producer of `input` the box that `result` reads.
void ChainEmitter::restrictInput(OpOperand &input, const Box &result) {
  auto pad = input.get().getDefiningOp<tensor::PadOp>();
  Value source = pad ? pad.getSource() : input.get();
  if (!numTiled.contains(source))
    return;
  unsigned userAxes = numTiled.lookup(input.getOwner()->getResult(0));
  Polys extents = readExtents(source);
  Box box{Polys(extents.size()), extents};
  for (auto [axis, reach] : llvm::enumerate(getReaches(input))) {
    if (!reach || axis >= numTiled.lookup(source) || reach->axis >= userAxes)
      continue;
    Poly &start = box.starts[axis], &size = box.sizes[axis];
    start = result.starts[reach->axis] * reach->stride + reach->offset;
    size = (result.sizes[reach->axis] - 1) * reach->stride + reach->span;
    int64_t low = pad ? pad.getStaticLow()[axis] : 0;
    if (!pad || low + pad.getStaticHigh()[axis] == 0)
      continue;
    size = b.min(size, extents[axis]);
    start = size == extents[axis]
                ? 0
                : b.min(b.max(start - low, 0), extents[axis] - size);
  }
  tensors.restrict(source, box);
}

void ChainEmitter::restrictAll(const Box &tile) {
  tensors.restrict(stages.back().getResult(), tile);
  for (const Stage &stage : llvm::reverse(stages))
    for (GenericOp op : llvm::reverse(stage.ops))
      for (OpOperand *input : op.getDpsInputOperands())
        restrictInput(*input, tensors.getBox(op.getResult(0)));
}

void ChainEmitter::place(const Stage &stage, Value scratch) {
  Value result = stage.getResult();
  Access access{
      b.viewAs(scratch, stage.byteOffset, getElementTypeOrSelf(result)), 0,
      getRowMajorStrides(stage.extents)};
  access.offset = 0 - access.at(tensors.getBox(result).starts);
  if (tensor::PadOp pad = stage.pad) {
    tensors.define(pad, access);
    ArrayRef<int64_t> low = pad.getStaticLow();
    access.offset = access.at(Polys(low.begin(), low.end()));
  }
  tensors.define(result, access);
}

/// A margin is read only where its box lies at the tensor's edge, and no stage
/// writes to it, so it serves all of a thread's tiles.
void ChainEmitter::fillMargins(const Stage &stage, Value scratch) {
  tensor::PadOp pad = stage.pad;
  if (!pad)
    return;
  Value value = pad.getConstantPaddingValue();
  if (value.getParentRegion() == &pad.getRegion())
    value = b.clone(*value.getDefiningOp())->getResult(0);
  Buffer buffer = b.viewAs(scratch, stage.byteOffset, value.getType());
  Polys strides = getRowMajorStrides(stage.extents);
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    const Poly &extent = stage.extents[axis], &stride = strides[axis];
    auto fill = [&](const Poly &first, int64_t count) {
      if (count == 0)
        return;
      b.loop(product(ArrayRef(stage.extents).take_front(axis)),
             [&](const Poly &outer) {
               Values none;
               b.vectorLoop(
                   stride * count, 1, none, [&](ArrayRef<Chunk> parts) {
                     b.store(value, buffer,
                             (outer * extent + first) * stride + parts[0].start,
                             1, parts[0].lanes);
                   });
             });
    };
    fill(0, pad.getStaticLow()[axis]);
    fill(extent - pad.getStaticHigh()[axis], pad.getStaticHigh()[axis]);
  }
}

void ChainEmitter::emit(ArrayRef<int64_t> mostSizes) {
  GenericOp last = stages.back().ops.back();
  Polys extents = readExtents(last.getResult(0)), counts;
  Box tile{Polys(extents.size()), extents};
  for (auto [most, size] : llvm::zip_equal(mostSizes, tile.sizes)) {
    counts.push_back(most == 0 ? 1 : b.ceilDiv(size, most));
    if (most != 0)
      size = most == 1 ? 1 : b.ceilDiv(size, b.max(counts.back(), 1));
  }

  // The first tile has the sizes of all.
  restrictAll(tile);
  Poly scratchBytes = OnnxccAlignment;
  for (Stage &stage : MutableArrayRef(stages).drop_back()) {
    Value result = stage.getResult();
    stage.extents = tensors.getBox(result).sizes;
    for (auto [axis, extent] : llvm::enumerate(stage.extents))
      if (stage.pad)
        extent +=
            stage.pad.getStaticLow()[axis] + stage.pad.getStaticHigh()[axis];
    stage.byteOffset = scratchBytes;
    Poly bytes =
        product(stage.extents) * getElementBytes(getElementTypeOrSelf(result));
    scratchBytes += b.ceilDiv(bytes, OnnxccAlignment) * OnnxccAlignment;
  }

  auto emitTile = [&](const Polys &point, Value scratch) {
    for (auto [axis, size] : llvm::enumerate(tile.sizes)) {
      Poly &start = tile.starts[axis] = point[axis] * size;
      if (counts[axis] * size != extents[axis])
        start = b.min(start, extents[axis] - size);
    }
    restrictAll(tile);
    unlessLastTaskDid(b, scratch, 0, [&] {
      for (const Stage &stage : stages)
        fillMargins(stage, scratch);
    });
    for (const Stage &stage : ArrayRef(stages).drop_back())
      place(stage, scratch);
    for (const Stage &stage : stages)
      stage.group.emit(b, tensors);
  };
  forEachPoint(b, counts, /*steps=*/1, /*grain=*/1, scratchBytes, emitTile);
}

void onnxcc::emitChain(KernelBuilder &b, TensorMap &tensors,
                       ArrayRef<ScheduledWork> stages, ArrayRef<int64_t> tile) {
  ChainEmitter(b, tensors, stages).emit(tile);
}
