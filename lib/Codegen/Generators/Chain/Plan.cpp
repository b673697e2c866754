//===- Plan.cpp - Choosing the tile of a chain ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Small tiles stay in the cache, but move or compute their halos again, and
// fetch or pack the other operands of their products again.
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Codegen/Generators/ChainPlan.h"

#include "onnxcc/Codegen/Machine/CostModel.h"
#include "onnxcc/Dialect/Kernel/Chain.h"
#include "onnxcc/Dialect/Kernel/Extents.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Support/Constants.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

using Sizes = SmallVector<int64_t, 4>;

static ArrayRef<int64_t> getShape(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

static double count(ArrayRef<int64_t> sizes) {
  double total = 1;
  for (int64_t size : sizes)
    total *= size;
  return total;
}

/// The extent of a loop, unless no op states it.
static std::optional<Poly> findLoopExtent(GenericOp op, unsigned loop) {
  auto [tensor, axis] = getLoopSource(op, loop);
  return findExtent(tensor, axis, [](Value, unsigned) { return Value(); });
}

namespace {

/// Tells which of a chain's dynamic extents are batches, and so are small.
class Batches {
public:
  explicit Batches(ArrayRef<Operation *> links);
  /// What the extent of a dynamic loop is taken to be, if it is a batch.
  std::optional<int64_t> guess(GenericOp op, unsigned loop) const;

private:
  /// A product of two activations shows what its loops are, in any layout.
  Polys batches, lengths;
  /// Otherwise a symbolic batch leads every result, and a length only some.
  bool startWithBatch;
};

/// A generic of the chain.
struct Step {
  GenericOp op;
  Sizes extents;
  unsigned numTiled;
  double cyclesPerResult;
  /// Not zero if the result is handed to the next stage.
  int64_t storedBytes = 0;
  /// Of a contraction: the loops that its vector operand does not depend on.
  SmallVector<unsigned> rowLoops = {};
  /// Whether it packs that operand as it runs.
  bool packs = false;
  /// The earlier steps that it reads.
  SmallVector<std::pair<size_t, Reaches>, 1> sources = {};
};

class Planner {
public:
  /// A dynamic extent is taken to be `length`.
  Planner(const TargetInfo &target, const Batches &batches, int64_t length)
      : target(target), batches(batches), length(length) {}

  /// Fails if the stages cannot run in tiles.
  LogicalResult read(ArrayRef<Operation *> links);
  ChainPlan choose();

private:
  LogicalResult addStep(GenericOp op, GenericOp leader);
  double estimateWork(const Step &step, ArrayRef<int64_t> box) const;
  double estimateTraffic(double bytes) const;
  double estimateApart() const;
  SmallVector<Sizes> getBoxes(const Sizes &tile, int rolling = -1) const;
  double estimateChained(const Sizes &tile) const;
  void search(Sizes &tile, unsigned axis, unsigned blocked);

  const TargetInfo &target;
  const Batches &batches;
  int64_t length;
  SmallVector<Step, 0> steps;
  /// The first step of each group.
  SmallVector<size_t> leaders;
  DenseMap<Value, size_t> producers;
  Sizes bestTile;
  double bestCycles = 0;
};

} // namespace

Batches::Batches(ArrayRef<Operation *> links) {
  startWithBatch = llvm::all_of(links, [](Operation *link) {
    ArrayRef<int64_t> shape = getShape(link->getResult(0));
    return shape.size() <= 2 || ShapedType::isDynamic(shape.front());
  });
  for (Operation *link : links) {
    auto kernel = dyn_cast<kernel::GroupOp>(link);
    GenericOp op = kernel ? kernel.getLeader() : nullptr;
    if (!op || getStructure(op) != Structure::Contraction ||
        hasPackableWeights(op))
      continue;
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    auto isShared = [&](unsigned loop) {
      return maps[0].isFunctionOfDim(loop) && maps[1].isFunctionOfDim(loop);
    };
    auto loops = llvm::seq(op.getNumParallelLoops());
    if (llvm::none_of(loops, isShared))
      continue;
    for (unsigned loop : loops)
      if (std::optional<Poly> extent = findLoopExtent(op, loop))
        (isShared(loop) ? batches : lengths).push_back(*extent);
  }
}

std::optional<int64_t> Batches::guess(GenericOp op, unsigned loop) const {
  std::optional<Poly> extent = findLoopExtent(op, loop);
  if (llvm::is_contained(lengths, extent))
    return std::nullopt;
  // It may be the batch times the heads.
  if (llvm::is_contained(batches, extent))
    return std::clamp<int64_t>(
        extent->substitute([](Value) { return Poly(cost::guessedBatch); })
            ->getConstantTerm(),
        cost::guessedBatch, cost::guessedLength);
  if (loop == 0 && op.getNumParallelLoops() > 2 && startWithBatch)
    return cost::guessedBatch;
  return std::nullopt;
}

LogicalResult Planner::addStep(GenericOp op, GenericOp leader) {
  SmallVector<int64_t> loops = getLoopExtents(op);
  unsigned rank = op.getNumParallelLoops();
  for (auto [loop, extent] : llvm::enumerate(loops))
    if (ShapedType::isDynamic(extent))
      extent = batches.guess(op, loop).value_or(length);

  double instructions = cost::countArithmetic(op);
  bool contracts = getStructure(op) == Structure::Contraction;
  Step step{
      op, Sizes(ArrayRef(loops).take_front(rank)), countTiledAxes(op, leader),
      count(ArrayRef(loops).drop_front(rank)) *
          (contracts ? 1.0 / getGroupSize(getGroupKind(op)) : instructions) /
          cost::instructionsPerCycle / target.getLanes()};
  for (unsigned loop = 0; contracts && loop < rank; ++loop)
    if (!op.getIndexingMapsArray()[getVectorInput(op)].isFunctionOfDim(loop))
      step.rowLoops.push_back(loop);
  step.packs = contracts && !hasPackableWeights(op);

  for (OpOperand *input : op.getDpsInputOperands()) {
    auto producer = producers.find(input->get());
    if (producer == producers.end())
      continue;
    Reaches reaches = getReaches(*input);
    step.sources.emplace_back(producer->second, reaches);
  }
  producers[op.getResult(0)] = steps.size();
  steps.push_back(step);
  return success();
}

LogicalResult Planner::read(ArrayRef<Operation *> links) {
  for (Operation *link : links) {
    if (auto kernel = dyn_cast<kernel::GroupOp>(link)) {
      // Each tile would fetch large weights anew.
      if (GenericOp op = kernel.getLeader();
          getStructure(op) == Structure::Contraction &&
          hasPackableWeights(op)) {
        Value weights = op.getInputs()[getVectorInput(op)];
        if (!cost::staysCached(
                target, cost::multiply(getShape(weights)) *
                            getElementBytes(getElementTypeOrSelf(weights))))
          return failure();
      }
      leaders.push_back(steps.size());
      auto ops = kernel.getOps<GenericOp>();
      for (GenericOp op : ops)
        if (failed(addStep(op, *ops.begin())))
          return failure();
      if (link != links.back())
        steps.back().storedBytes =
            getElementBytes(getElementTypeOrSelf(link->getResult(0)));
    }
    producers[link->getResult(0)] = steps.size() - 1;
  }
  return success();
}

double Planner::estimateWork(const Step &step, ArrayRef<int64_t> box) const {
  double work = count(box) * step.cyclesPerResult;
  if (step.rowLoops.empty())
    return work;
  // Fetching or packing the panels costs as much as this many rows.
  constexpr double setUpRows = 8;
  double rows = 1;
  for (unsigned loop : step.rowLoops)
    rows *= box[loop];
  // Each block of rows packs them again.
  constexpr double blockRows = 192;
  if (step.packs)
    rows /= std::ceil(rows / blockRows);
  return work * (1 + setUpRows / rows);
}

/// The cycles that are lost in writing so many bytes and reading them back.
double Planner::estimateTraffic(double bytes) const {
  double uncached = std::max(bytes - target.l2Bytes / 2.0, 0.0);
  return uncached / cost::cacheBytesPerCycle +
         std::max(bytes - cost::sharedCacheBytes, 0.0) /
             cost::memoryBytesPerCycle;
}

double Planner::estimateApart() const {
  constexpr double handOverCycles = 3000;
  double cycles = 0;
  for (const Step &step : steps) {
    cycles += estimateWork(step, step.extents);
    if (step.storedBytes)
      cycles += handOverCycles +
                2 * estimateTraffic(count(step.extents) * step.storedBytes);
  }
  return cycles;
}

/// The part of each step's result that one tile needs, less what it keeps of
/// the tile before it along the axis `rolling`.
SmallVector<Sizes> Planner::getBoxes(const Sizes &tile, int rolling) const {
  SmallVector<int> moving(steps.size(), -1);
  moving.back() = rolling;
  SmallVector<Sizes> boxes =
      llvm::map_to_vector(steps, [](const Step &step) { return step.extents; });
  boxes.back() = tile;
  for (size_t i = steps.size(); i-- > 0;) {
    for (const auto &[source, reaches] : steps[i].sources) {
      Sizes &box = boxes[source] = steps[source].extents;
      for (unsigned axis = 0; axis < steps[source].numTiled; ++axis) {
        const std::optional<Reach> &reach = reaches[axis];
        if (!reach)
          continue;
        int64_t span = reach->span;
        if (static_cast<int>(reach->axis) == moving[i]) {
          moving[source] = static_cast<int>(axis);
          span = std::min(span, reach->stride);
        }
        box[axis] = std::min(
            box[axis], reach->stride * (boxes[i][reach->axis] - 1) + span);
      }
    }
  }
  return boxes;
}

static bool comparesPlaces(const Step &step) {
  return llvm::any_of(
      GenericOp(step.op).getBody()->getOps<arith::CmpIOp>(),
      [](arith::CmpIOp op) { return op.getLhs().getType().isInteger(64); });
}

double Planner::estimateChained(const Sizes &tile) const {
  double work = 0, bytes = 0;
  const Sizes &extents = steps.back().extents;
  SmallVector<Sizes> boxes = getBoxes(tile), parts = boxes;
  for (int axis = 0; axis < static_cast<int>(tile.size()) && parts == boxes;
       ++axis)
    if (tile[axis] != extents[axis])
      parts = getBoxes(tile, axis);
  for (auto [step, box, part] : llvm::zip_equal(steps, boxes, parts)) {
    double kept = (count(box) - count(part)) * step.storedBytes;
    work += estimateWork(step, part) + kept / cost::cacheBytesPerCycle;
    bytes += count(box) * step.storedBytes;
  }
  bool isAttention =
      llvm::any_of(steps, [](const Step &step) { return step.packs; });
  // Each piece of a row in memory is fetched before its prefetching starts.
  // Attention reads its heads in pieces anyway.
  constexpr double pieceCycles = 400;
  if (size_t rank = tile.size();
      rank > 2 && tile[rank - 2] != extents[rank - 2] && !isAttention)
    work += count(ArrayRef(tile).drop_back(2)) * pieceCycles;
  double tiles = 1;
  for (auto [extent, size] : llvm::zip_equal(extents, tile))
    tiles *= llvm::divideCeilSigned(extent, size);

  // Threads that run out of tiles wait for the last one. Those of attention
  // are cut further for them, but under a causal mask small ones skip more.
  constexpr double tileCycles = 300;
  double idleTiles =
      isAttention && llvm::none_of(steps, comparesPlaces) ? 0.1 : 0.6;
  return (tiles + idleTiles) * (work + 2 * estimateTraffic(bytes) + tileCycles);
}

/// Tries the sizes from `axis` on. Two axes at most are cut into blocks.
void Planner::search(Sizes &tile, unsigned axis, unsigned blocked) {
  const Step &last = steps.back();
  if (axis == last.numTiled) {
    if (double cycles = estimateChained(tile); cycles < bestCycles) {
      bestCycles = cycles;
      bestTile = tile;
    }
    return;
  }
  int64_t extent = last.extents[axis];
  bool isBatch = ShapedType::isDynamic(getShape(last.op->getResult(0))[axis]) &&
                 batches.guess(last.op, axis);
  for (int64_t parts = isBatch ? extent : 1; parts <= extent;) {
    tile[axis] = llvm::divideCeilSigned(extent, parts);
    bool isBlock = tile[axis] != 1 && parts != 1;
    // Rows that are shorter than a register tile cost more than is estimated.
    constexpr int64_t shortestRow = 8;
    if (axis + 2 == tile.size() && axis > 1 && tile[axis] < shortestRow &&
        parts != 1 &&
        ShapedType::isDynamic(getShape(last.op->getResult(0))[axis]))
      break;
    if (!isBlock || blocked < 2)
      search(tile, axis + 1, blocked + isBlock);
    if (tile[axis] == 1)
      break;
    // Every size while there are few parts, and then every eighth or so.
    parts = llvm::divideCeilSigned(
        extent, tile[axis] - std::max<int64_t>(tile[axis] / 8, 1));
  }
}

ChainPlan Planner::choose() {
  constexpr unsigned mostAxes = 4;
  constexpr double leastGain = 1.02;
  double apart = estimateApart();
  bestCycles = apart / leastGain;
  Sizes tile = steps.back().extents;
  if (steps.back().numTiled <= mostAxes &&
      llvm::any_of(steps, [&](const Step &step) {
        return estimateTraffic(count(step.extents) * step.storedBytes) > 0;
      }))
    search(tile, 0, 0);
  if (bestTile.empty())
    return {};

  ChainPlan plan{llvm::to_vector(bestTile), apart - bestCycles};
  ArrayRef<int64_t> shape = getShape(steps.back().op.getResult(0));
  for (auto [axis, size] : llvm::enumerate(plan.tile))
    if (size == shape[axis] || axis >= steps.back().numTiled)
      size = 0;
  SmallVector<Sizes> boxes = getBoxes(bestTile);
  for (size_t leader : leaders) {
    for (auto [size, extent] :
         llvm::zip(boxes[leader], getLoopExtents(steps[leader].op)))
      if (ShapedType::isDynamic(extent) && size != 1)
        size = extent;
    plan.boxes.push_back(boxes[leader]);
  }
  return plan;
}

static bool hasScores(ArrayRef<Operation *> links) {
  ArrayRef<int64_t> first = getShape(links.front()->getResult(0));
  return first.size() >= 2 &&
         llvm::all_of(first.take_back(2), ShapedType::isDynamic);
}

/// In a network on images, the sides shrink as the channels grow.
static int64_t guessLength(ArrayRef<Operation *> links) {
  constexpr int64_t sideTimesChannels = 24000, longestSide = 512;
  std::optional<int64_t> side;
  for (Operation *link : links)
    if (ArrayRef<int64_t> shape = getShape(link->getResult(0));
        shape.size() >= 3 && shape.back() > 0 &&
        llvm::all_of(shape.drop_back().take_back(2), ShapedType::isDynamic))
      side = std::clamp<int64_t>(sideTimesChannels / shape.back(), 1,
                                 side.value_or(longestSide));
  return side && !hasScores(links) ? *side : cost::guessedLength;
}

ChainPlan onnxcc::planChain(ArrayRef<Operation *> links,
                            const TargetInfo &target) {
  Batches batches(links);
  auto plan = [&](int64_t length) {
    Planner planner(target, batches, length);
    return succeeded(planner.read(links)) ? planner.choose() : ChainPlan();
  };
  ChainPlan best = plan(guessLength(links));
  if (!hasScores(links))
    return best;
  // Scores grow with the square of a length, and a long call must not store
  // them.
  for (int64_t length : {1024, 16384}) {
    ChainPlan longer = plan(length);
    if (best.tile.empty())
      best = longer;
    best.savedCycles = std::max(best.savedCycles, longer.savedCycles);
  }
  return best;
}
