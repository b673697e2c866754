//===- Indexing.cpp - XLA's gather, scatter and dynamic slices ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each reads or writes windows of an operand, whose starts an array of indices
// gives. That array's other axes are the batch.
//
//===----------------------------------------------------------------------===//

#include "ScalarBody.h"
#include "XLA.h"

using namespace mlir;

namespace onnxcc::legalize {

namespace {
/// Where the windows lie along one axis of the operand.
struct WindowAxis {
  /// Broadcasts to the batch. Absent if all start at 0.
  Expr starts;
  Expr size;
  /// Whether the window has extent 1 here, and no axis for it.
  bool isCollapsed = false;
};

struct Windows {
  /// The extents of the batch.
  Exprs batch;
  SmallVector<WindowAxis> axes;

  /// The axes of the operand that the windows have too.
  Ints getKeptAxes() const;
  /// How many leading axes of `operand` the windows do not cover whole.
  int64_t countIndexedAxes(Expr operand) const;
  /// For GatherND and ScatterND: the positions along the first `count` axes.
  /// Its own axes are the batch's, the windows', and one of extent `count`.
  Expr getPositions(int64_t count) const;
};

/// The names that gather and scatter give to the same lists.
struct Names {
  StringRef windowAxes, collapsed, indexed, operandBatch, indicesBatch;
};
} // namespace

static constexpr Names gatherNames = {
    "offset_dims", "collapsed_slice_dims", "start_index_map",
    "operand_batching_dims", "start_indices_batching_dims"};
static constexpr Names scatterNames = {
    "update_window_dims", "inserted_window_dims",
    "scatter_dims_to_operand_dims", "input_batching_dims",
    "scatter_indices_batching_dims"};

Ints Windows::getKeptAxes() const {
  Ints kept = getRange(0, static_cast<int64_t>(axes.size()));
  llvm::erase_if(kept, [&](int64_t axis) { return axes[axis].isCollapsed; });
  return kept;
}

static bool isWhole(const WindowAxis &axis, Expr extent) {
  return !axis.isCollapsed && equal(axis.size, extent).getConstant() == 1;
}

int64_t Windows::countIndexedAxes(Expr operand) const {
  int64_t count = operand.rank();
  while (count > 1 && isWhole(axes[count - 1], operand.size(count - 1)))
    --count;
  return count;
}

Expr Windows::getPositions(int64_t count) const {
  Node &node = axes.front().size.getNode();
  SmallVector<Operand> shape(batch.begin(), batch.end());
  auto first = static_cast<int64_t>(batch.size());
  for (const WindowAxis &axis : ArrayRef(axes).take_front(count))
    if (!axis.isCollapsed)
      shape.push_back(axis.size);
  auto rank = static_cast<int64_t>(shape.size());
  Exprs positions;
  int64_t next = first;
  for (const WindowAxis &axis : ArrayRef(axes).take_front(count)) {
    Expr at = node.integer(0);
    if (axis.starts)
      at = axis.starts.unsqueeze(
          getRange(axis.starts.rank(), axis.starts.rank() + rank - first));
    if (!axis.isCollapsed)
      at = at + node.iota(axis.size).along(next++, rank);
    positions.push_back(at.expand(shape));
  }
  return stack(positions, rank);
}

/// Reads the dimension numbers. The sizes of the windows are left to be set.
static std::optional<Windows> readWindows(Node &node, const Names &names,
                                          Expr operand, Expr indices) {
  int64_t vectorAxis = node.getInt("index_vector_dim");
  IntsRef indexed = node.getInts(names.indexed),
          operandBatch = node.getInts(names.operandBatch),
          indicesBatch = node.getInts(names.indicesBatch);
  Ints collapsed = join({node.getInts(names.collapsed), operandBatch});
  if (!indices.getElementType().isInteger())
    node.error() << "the indices have type "
                 << describeType(indices.getElementType())
                 << ", expected integers";
  if (!node.checkRange("index_vector_dim", vectorAxis, 0, indices.rank()))
    return std::nullopt;
  if (vectorAxis == indices.rank())
    indices = indices.unsqueeze({vectorAxis});
  int64_t batchRank = indices.rank() - 1,
          windowRank = operand.rank() - static_cast<int64_t>(collapsed.size());
  if (!checkAxes(node, names.collapsed, collapsed, operand.rank()) ||
      !checkAxes(node, names.indexed, join({indexed, operandBatch}),
                 operand.rank()) ||
      !checkAxes(node, names.indicesBatch, join({indicesBatch, vectorAxis}),
                 indices.rank()) ||
      !node.checkLength(names.indicesBatch, indicesBatch.size(),
                        operandBatch.size()) ||
      !node.checkLength(names.windowAxes, node.getInts(names.windowAxes).size(),
                        windowRank) ||
      !checkAxes(node, names.windowAxes, node.getInts(names.windowAxes),
                 batchRank + windowRank) ||
      !node.checkExtent(indices, "the indices", vectorAxis,
                        static_cast<int64_t>(indexed.size())))
    return std::nullopt;

  // Such an index is as far out of range as the largest signed one.
  if (indices.getElementType().isUnsignedInteger(64))
    indices = minimum(indices, INT64_MAX);
  Windows windows = {
      {}, SmallVector<WindowAxis>(operand.rank(), {Expr(), node.integer(1)})};
  for (int64_t axis : getOtherAxes(vectorAxis, indices.rank()))
    windows.batch.push_back(indices.size(axis));
  for (int64_t axis : collapsed)
    windows.axes[axis].isCollapsed = true;
  for (auto [position, axis] : llvm::enumerate(indexed))
    windows.axes[axis].starts = indices.gather(vectorAxis, position).toInt64();
  for (auto [axis, along] : llvm::zip(operandBatch, indicesBatch)) {
    node.require(equal(indices.size(along), operand.size(axis)),
                 "the indices have a batch of {0}, expected {1}",
                 {indices.size(along), operand.size(axis)});
    windows.axes[axis].starts =
        node.iota(indices.size(along))
            .along(along - (along > vectorAxis), batchRank);
  }
  return node.hasFailed() ? std::nullopt : std::optional(windows);
}

/// The axes of a gather's result or a scatter's updates: the batch's, then the
/// windows'.
static Ints getBatchFirst(Node &node, const Names &names,
                          const Windows &windows) {
  IntsRef windowAxes = node.getInts(names.windowAxes);
  return join(
      {getOtherAxes(windowAxes, static_cast<int64_t>(windows.batch.size() +
                                                     windowAxes.size())),
       windowAxes});
}

/// Requires the windows to fit, and gives the last start along `axis`.
static Expr getRoom(Expr operand, int64_t axis, Expr size) {
  for (Expr holds : {size >= 0, size <= operand.size(axis)})
    operand.getNode().require(holds,
                              "a slice has extent {0}, expected 0 to {1}",
                              {size, operand.size(axis)});
  return operand.size(axis) - size;
}

static Expr clampStart(Expr start, Expr room) {
  return minimum(maximum(start, 0), room);
}

static Exprs expandGather(Node &node) {
  Expr x = node.input(0);
  std::optional<Windows> windows =
      readWindows(node, gatherNames, x, node.input(1));
  Exprs sizes = node.input(2)
                    ? getIndices(node, node.input(2), "slice_sizes", x.rank())
                    : getIndices(node, "slice_sizes", x.rank());
  if (!windows || node.hasFailed())
    return {};
  SmallVector<Operand> shape(windows->batch.begin(), windows->batch.end());
  for (int64_t i = 0; i < x.rank(); ++i) {
    WindowAxis &axis = windows->axes[i];
    if (!axis.isCollapsed)
      shape.push_back(axis.size = sizes[i]);
    // An empty batch may collapse an empty axis.
    Expr room = axis.isCollapsed ? x.size(i) - 1 : getRoom(x, i, axis.size);
    if (axis.starts)
      axis.starts = clampStart(axis.starts, room);
  }
  Expr y = x.rank() == 0
               ? x.expand(shape)
               : x.apply("GatherND",
                         {windows->getPositions(windows->countIndexedAxes(x))});
  Ints labels = getBatchFirst(node, gatherNames, *windows);
  return {arrange(y, labels, getRange(0, static_cast<int64_t>(labels.size())))};
}

/// Makes the batch one axis, and drops the windows that do not fit whole.
static void keepFitting(Node &node, Windows &windows, Expr operand,
                        MutableArrayRef<Expr> updates) {
  SmallVector<Operand> batch(windows.batch.begin(), windows.batch.end());
  Expr fits = node.scalar(1, node.getTypes().getI1Type());
  for (int64_t i = 0; i < operand.rank(); ++i) {
    WindowAxis &axis = windows.axes[i];
    Expr room =
        axis.isCollapsed ? operand.size(i) - 1 : getRoom(operand, i, axis.size);
    Expr starts = axis.starts ? axis.starts : node.integer(0);
    fits = fits & (starts >= 0) & (starts <= room);
  }
  Expr kept = fits.expand(batch).flatten().apply("NonZero").squeeze({0});
  for (WindowAxis &axis : windows.axes)
    if (axis.starts)
      axis.starts = axis.starts.expand(batch).flatten().gather(0, kept);
  for (Expr &update : updates)
    update =
        update.merge(0, static_cast<int64_t>(batch.size())).gather(0, kept);
  windows.batch = {kept.size(0)};
}

Exprs scatterWith(const ScalarBody &body, ArrayRef<Expr> operands,
                  Expr positions, ArrayRef<Expr> updates) {
  if (StringRef type = body.getOperator(); !type.empty())
    return {operands[0].apply(
        "ScatterND", {positions, updates[0]},
        {{"reduction", StringRef(type == "Replace" ? "none" : type.lower())}})};
  auto applyOne = [&](Expr i, ArrayRef<Expr> state) {
    Expr at = positions.gather(0, i);
    Exprs old, given, next;
    for (auto [operand, update] : llvm::zip(state, updates)) {
      old.push_back(operand.apply("GatherND", {at}));
      given.push_back(update.gather(0, i));
    }
    for (auto [operand, value] : llvm::zip(state, body(old, given)))
      next.push_back(operand.apply("ScatterND", {at, value}));
    return next;
  };
  return positions.getNode().loop(positions.size(0), operands, 0, applyOne);
}

static Exprs expandScatter(Node &node) {
  size_t count = node.inputs.size() / 2;
  if (count == 0 || node.inputs.size() % 2 == 0)
    return node.refuse("expected operands, indices and as many updates");
  Exprs operands(ArrayRef(node.inputs).take_front(count)),
      updates(ArrayRef(node.inputs).take_back(count));
  matchAll(operands);
  matchAll(updates);
  std::optional<Windows> windows =
      readWindows(node, scatterNames, operands[0], node.input(count));
  if (!windows)
    return {};
  Ints order = getBatchFirst(node, scatterNames, *windows);
  auto rank = static_cast<int64_t>(order.size());
  if (!node.checkRank(updates[0], "the updates", rank, rank))
    return {};
  for (Expr &update : updates) {
    update = update.transpose(order);
    for (auto [axis, extent] : llvm::enumerate(windows->batch))
      update = update.withExtent(static_cast<int64_t>(axis), extent);
  }
  for (auto [position, axis] : llvm::enumerate(windows->getKeptAxes()))
    windows->axes[axis].size =
        updates[0].size(static_cast<int64_t>(windows->batch.size() + position));
  bool isScalar = windows->axes.empty();
  if (isScalar) {
    windows->axes.push_back({Expr(), node.integer(1), /*isCollapsed=*/true});
    for (Expr &operand : operands)
      operand = operand.unsqueeze({0});
  }
  ScalarBody body = ScalarBody::getCombiner(node, operands);
  keepFitting(node, *windows, operands[0], updates);
  if (node.hasFailed())
    return {};
  Expr positions =
      windows->getPositions(windows->countIndexedAxes(operands[0]));
  operands = scatterWith(body, operands, positions, updates);
  for (Expr &operand : operands)
    operand = isScalar ? operand.squeeze({0}) : operand;
  return operands;
}

static Exprs expandDynamicSlice(Node &node) {
  if (node.inputs.empty())
    return node.refuse("has no operand");
  Expr x = node.input(0);
  int64_t rank = x.rank();
  // TensorFlow's op has the sizes as a last input.
  Exprs sizes =
      node.has("slice_sizes") || node.inputs.size() == 1
          ? getIndices(node, "slice_sizes", rank)
          : getIndices(node, node.inputs.pop_back_val(), "the sizes", rank);
  if (!node.checkLength("the list of starts", node.inputs.size() - 1, rank))
    return {};
  for (int64_t axis = 0; axis < rank; ++axis) {
    Expr room = getRoom(x, axis, sizes[axis]);
    if (room.getConstant() == 0)
      continue;
    Expr start = clampStart(toIndex(node.input(axis + 1)), room);
    x = x.slice(axis, start, start + sizes[axis]).withExtent(axis, sizes[axis]);
  }
  return {x};
}

static Exprs expandDynamicUpdateSlice(Node &node) {
  Expr x = node.input(0), update = node.input(1);
  if (!update)
    return node.refuse("has no update");
  if (!node.checkRank(update, "the update", x.rank(), x.rank()) ||
      !node.checkLength("the list of starts", node.inputs.size() - 2, x.rank()))
    return {};
  if (x.rank() == 0)
    return {update};
  Windows windows;
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    windows.axes.push_back({clampStart(toIndex(node.input(axis + 2)),
                                       getRoom(x, axis, update.size(axis))),
                            update.size(axis)});
  return {x.apply("ScatterND",
                  {windows.getPositions(windows.countIndexedAxes(x)), update})};
}

void populateXLAIndexing(Operators &operators) {
  addXlaOp(operators, {"dynamic_slice"}, anyCount, expandDynamicSlice);
  addXlaOp(operators, {"dynamic_update_slice"}, anyCount,
           expandDynamicUpdateSlice);
  addXlaOp(operators, {"gather"}, 2, expandGather);
  addXlaOp(operators, {"dynamic_gather"}, 3, expandGather);
  addXlaOp(operators, {"scatter"}, anyCount, expandScatter);
}

} // namespace onnxcc::legalize
