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
// Where a stage's windows overlap, a thread's tiles follow each other along one
// axis, which is said to roll. The rows of a box that the last tile had too are
// moved up in scratch memory, and not computed again.
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Runtime/ABI.h"

#include "../Tasks.h"
#include "Emit.h"
#include "Keys.h"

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
  /// The axis of the result along which rows are kept, if any.
  std::optional<unsigned> rolling = {};

  Value getResult() const { return ops.back()->getResult(0); }
};

class ChainEmitter {
public:
  ChainEmitter(KernelBuilder &b, TensorMap &tensors,
               ArrayRef<ScheduledWork> groups, bool skips);
  void emit(ArrayRef<int64_t> mostSizes);

private:
  void restrictInput(OpOperand &input, const Box &result);
  void restrictAll(const Box &tile, ArrayRef<std::optional<Box>> given = {});
  SmallVector<Box, 0> getBoxes(const Box &tile);
  DenseMap<Value, unsigned> findOverlaps(unsigned axis) const;
  std::optional<unsigned> findRollingAxis(ArrayRef<int64_t> mostSizes);
  void cutIntoTiles(ArrayRef<int64_t> mostSizes);
  Box getTile(const Polys &point);
  Box keepRows(const Stage &stage, const Box &last, Box box,
               const Poly &follows, Value scratch);
  void emitTile(const Polys &point, const Poly &position, Value scratch);
  void place(const Stage &stage, Value scratch);
  void fillMargins(const Stage &stage, Value scratch);

  KernelBuilder &b;
  TensorMap &tensors;
  SmallVector<Stage, 4> stages;
  DenseMap<Value, unsigned> numTiled;
  std::optional<Attention> attention;
  /// Of the last result: the axis that rolls, its extents, and the sizes and
  /// the numbers of its tiles.
  std::optional<unsigned> rolling;
  Polys extents, sizes, counts;
};

} // namespace

ChainEmitter::ChainEmitter(KernelBuilder &b, TensorMap &tensors,
                           ArrayRef<ScheduledWork> groups, bool skips)
    : b(b), tensors(tensors) {
  for (const ScheduledWork &group : groups) {
    Stage &stage = stages.emplace_back(Stage{group, group.work.ops});
    stage.pad = dyn_cast<tensor::PadOp>(*stage.getResult().user_begin());
    for (GenericOp op : stage.ops)
      numTiled[op.getResult(0)] = countTiledAxes(op, stage.ops.front());
  }
  if (skips)
    attention = Attention::find(llvm::map_to_vector(
        stages, [](const Stage &stage) { return stage.ops; }));
}

static Value getSource(OpOperand &input) {
  auto pad = input.get().getDefiningOp<tensor::PadOp>();
  return pad ? pad.getSource() : input.get();
}

/// Gives the producer of `input` the box that `result` reads.
void ChainEmitter::restrictInput(OpOperand &input, const Box &result) {
  auto pad = input.get().getDefiningOp<tensor::PadOp>();
  Value source = getSource(input);
  if (!numTiled.contains(source))
    return;
  unsigned userAxes = numTiled.lookup(input.getOwner()->getResult(0));
  Polys whole = readExtents(source);
  Box box{Polys(whole.size()), whole};
  for (auto [axis, reach] : llvm::enumerate(getReaches(input))) {
    if (!reach || axis >= numTiled.lookup(source) || reach->axis >= userAxes)
      continue;
    Poly &start = box.starts[axis], &size = box.sizes[axis];
    start = result.starts[reach->axis] * reach->stride + reach->offset;
    size = (result.sizes[reach->axis] - 1) * reach->stride + reach->span;
    int64_t low = pad ? pad.getStaticLow()[axis] : 0;
    if (!pad || low + pad.getStaticHigh()[axis] == 0)
      continue;
    size = b.min(size, whole[axis]);
    start = size == whole[axis]
                ? 0
                : b.min(b.max(start - low, 0), whole[axis] - size);
  }
  tensors.restrict(source, box);
}

/// A stage that is `given` a box has that, whatever the next one reads.
void ChainEmitter::restrictAll(const Box &tile,
                               ArrayRef<std::optional<Box>> given) {
  tensors.restrict(stages.back().getResult(), tile);
  for (size_t i = stages.size(); i-- > 0;) {
    if (const std::optional<Box> &box = given.empty() ? std::nullopt : given[i])
      tensors.restrict(stages[i].getResult(), *box);
    for (GenericOp op : llvm::reverse(stages[i].ops))
      for (OpOperand *input : op.getDpsInputOperands())
        restrictInput(*input, tensors.getBox(op.getResult(0)));
  }
}

SmallVector<Box, 0> ChainEmitter::getBoxes(const Box &tile) {
  restrictAll(tile);
  return llvm::map_to_vector<0>(stages, [&](const Stage &stage) {
    return tensors.getBox(stage.getResult());
  });
}

/// The results whose boxes overlap for tiles that follow each other along
/// `axis`, each with its own axis along which they do.
DenseMap<Value, unsigned> ChainEmitter::findOverlaps(unsigned axis) const {
  DenseMap<Value, unsigned> moves = {{stages.back().getResult(), axis}};
  DenseMap<Value, unsigned> overlaps;
  SmallVector<OpOperand *> inputs;
  for (const Stage &stage : stages)
    for (GenericOp op : stage.ops)
      llvm::append_range(inputs, op.getDpsInputOperands());
  for (OpOperand *input : llvm::reverse(inputs)) {
    Value user = input->getOwner()->getResult(0), source = getSource(*input);
    unsigned moving = moves.lookup_or(user, UINT_MAX);
    if (moving >= numTiled.lookup(user))
      continue;
    for (auto [i, reach] : llvm::enumerate(getReaches(*input))) {
      if (!reach || reach->axis != moving || i >= numTiled.lookup(source))
        continue;
      // A box that moves along two axes keeps no whole rows.
      if (moves.try_emplace(source, i).first->second != i)
        return DenseMap<Value, unsigned>();
      if (reach->span > reach->stride)
        overlaps[source] = i;
    }
  }
  return overlaps;
}

/// The first axis that is cut, and along which some stage's windows overlap.
std::optional<unsigned>
ChainEmitter::findRollingAxis(ArrayRef<int64_t> mostSizes) {
  for (auto [axis, most] : llvm::enumerate(mostSizes)) {
    if (most == 0)
      continue;
    DenseMap<Value, unsigned> overlaps = findOverlaps(axis);
    for (Stage &stage : stages)
      if (auto entry = overlaps.find(stage.getResult());
          entry != overlaps.end())
        stage.rolling = entry->second;
    if (!overlaps.empty())
      return axis;
  }
  return std::nullopt;
}

/// Moves up the rows of the `last` box that `box` has too, unless the tile
/// `follows` (1) no other (0). Gives the rest, which is never empty.
Box ChainEmitter::keepRows(const Stage &stage, const Box &last, Box box,
                           const Poly &follows, Value scratch) {
  unsigned axis = *stage.rolling;
  Poly &start = box.starts[axis], &size = box.sizes[axis];
  Poly shift = start - last.starts[axis];
  Poly kept = b.compute(follows * b.max(size - b.max(shift, 1), 0));

  Buffer buffer = b.viewAs(scratch, stage.byteOffset,
                           getElementTypeOrSelf(stage.getResult()));
  Poly stride = getRowMajorStrides(stage.extents)[axis];
  tensor::PadOp pad = stage.pad;
  int64_t low = pad ? pad.getStaticLow()[axis] : 0;
  constexpr int64_t unroll = 4;
  b.loop(product(ArrayRef(stage.extents).take_front(axis)), [&](const Poly &i) {
    Poly first = (i * stage.extents[axis] + low) * stride;
    Values none;
    b.vectorLoop(kept * stride, unroll, none, [&](ArrayRef<Chunk> chunks) {
      for (const Chunk &chunk : chunks)
        b.store(b.load(buffer, first + shift * stride + chunk.start, 1,
                       chunk.lanes),
                buffer, first + chunk.start, 1, chunk.lanes);
    });
  });
  start += kept;
  size = size - kept;
  return box;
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

void ChainEmitter::cutIntoTiles(ArrayRef<int64_t> mostSizes) {
  sizes = extents = readExtents(stages.back().getResult());
  counts.assign(extents.size(), 1);
  auto cut = [&](unsigned axis, const Poly &parts) {
    sizes[axis] = b.ceilDiv(extents[axis], b.max(parts, 1));
    counts[axis] = b.ceilDiv(extents[axis], b.max(sizes[axis], 1));
  };
  // One axis is cut further if the threads need it.
  std::optional<unsigned> spare = rolling;
  bool packs = llvm::any_of(stages, [](const Stage &stage) {
    GenericOp op = stage.ops.front();
    return getStructure(op) == Structure::Contraction &&
           !hasPackableWeights(op);
  });
  for (auto [axis, most] : llvm::enumerate(mostSizes))
    if (!rolling && most > 1 && (!spare || (packs && most > mostSizes[*spare])))
      spare = axis;
  for (auto [axis, most] : llvm::enumerate(mostSizes)) {
    if (most == 0 || axis == spare)
      continue;
    if (most != 1)
      cut(axis, b.ceilDiv(extents[axis], most));
    else
      counts[axis] = std::exchange(sizes[axis], 1);
  }
  if (!spare)
    return;

  // Shorter rows leave room for more of them.
  const Poly &extent = extents[*spare];
  Poly most = mostSizes[*spare];
  for (size_t axis = *spare + 1; rolling && axis < extents.size(); ++axis)
    if (mostSizes[axis] != 0 && !extents[axis].getConstant())
      most = b.floorDiv(most * mostSizes[axis], b.max(sizes[axis], 1));
  // A tile must repay fetching its other operands. A line of an image does.
  constexpr int64_t fewestRows = 8;
  bool hasLines = rolling || (!packs && *spare + 2 < extents.size());
  Poly units = b.floorDiv(extent, hasLines ? 1 : fewestRows);
  Poly mostParts = units;
  if (attention)
    mostParts = mostParts * allowsOtherTiles(b, *attention);
  cut(*spare, chooseParts(b, product(counts), units, b.ceilDiv(extent, most),
                          mostParts));
}

Box ChainEmitter::getTile(const Polys &point) {
  Box tile{point, sizes};
  for (auto [axis, start] : llvm::enumerate(tile.starts)) {
    start = start * sizes[axis];
    if (counts[axis] * sizes[axis] != extents[axis])
      start = b.min(start, extents[axis] - sizes[axis]);
  }
  return tile;
}

/// `position` is the tile's in the order of the tasks.
void ChainEmitter::emitTile(const Polys &point, const Poly &position,
                            Value scratch) {
  Poly lastPosition = exchangeNote(b, scratch, position);
  b.branch(lastPosition, 0, [&] {
    for (const Stage &stage : stages)
      fillMargins(stage, scratch);
    if (attention)
      forgetKeys(b);
  });
  Box tile = getTile(point);
  SmallVector<Box, 0> boxes = getBoxes(tile);
  for (const Stage &stage : ArrayRef(stages).drop_back())
    place(stage, scratch);

  if (rolling) {
    unsigned axis = *rolling;
    Polys above = point;
    above[axis] = b.max(point[axis] - 1, 0);
    Poly follows = b.min(point[axis],
                         1 - b.min(b.distance(lastPosition + 1, position), 1));
    SmallVector<std::optional<Box>, 0> parts;
    for (auto [stage, last, box] :
         llvm::zip_equal(stages, getBoxes(getTile(above)), boxes))
      parts.push_back(stage.rolling ? std::optional(keepRows(stage, last, box,
                                                             follows, scratch))
                                    : std::nullopt);
    if (!sizes[axis].getConstant()) {
      tile.starts[axis] = point[axis] * sizes[axis];
      tile.sizes[axis] = b.min(sizes[axis], extents[axis] - tile.starts[axis]);
    }
    restrictAll(tile, parts);
  }
  for (auto [number, stage] : llvm::enumerate(stages)) {
    if (attention && attention->firstStage == number)
      skipMaskedKeys(b, tensors, *attention);
    stage.group.emit(b, tensors);
  }
}

void ChainEmitter::emit(ArrayRef<int64_t> mostSizes) {
  rolling = findRollingAxis(mostSizes);
  cutIntoTiles(mostSizes);

  // The first tile has the sizes of all.
  restrictAll({Polys(sizes.size()), sizes});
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

  // Neighbouring tiles share their operands if they differ within a head or an
  // image. The axis that rolls is the innermost.
  auto order = llvm::to_vector(llvm::seq<unsigned>(counts.size()));
  auto getDepth = [&](unsigned axis) {
    return axis == rolling ? 2 : mostSizes[axis] != 1;
  };
  llvm::stable_sort(
      order, [&](unsigned x, unsigned y) { return getDepth(x) < getDepth(y); });
  Polys space;
  for (unsigned axis : order)
    space.push_back(counts[axis]);
  forEachPoint(b, space, /*steps=*/1, /*grain=*/1, scratchBytes,
               [&](const Polys &ordered, Value scratch) {
                 Polys point(order.size());
                 for (auto [axis, coordinate] : llvm::zip_equal(order, ordered))
                   point[axis] = coordinate;
                 emitTile(point, dot(ordered, getRowMajorStrides(space)),
                          scratch);
               });
}

void onnxcc::emitChain(KernelBuilder &b, TensorMap &tensors,
                       ArrayRef<ScheduledWork> stages, ArrayRef<int64_t> tile,
                       bool skips) {
  ChainEmitter(b, tensors, stages, skips).emit(tile);
}
