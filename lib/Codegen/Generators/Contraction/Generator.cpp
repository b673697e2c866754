//===- Generator.cpp - Choosing the loops of a contraction ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Panels.h"
#include "Schedule.h"

#include "onnxcc/Codegen/Generators/Packer.h"
#include "onnxcc/Codegen/Machine/CostModel.h"
#include "onnxcc/Codegen/Machine/RegisterTile.h"

#include "onnxcc/Support/Constants.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

/// Whether its sums are floats.
static bool rounds(GroupKind kind) {
  return kind == GroupKind::Float || kind == GroupKind::BF16;
}

ContractionSchedule ContractionSchedule::chooseLoops(const TargetInfo &target,
                                                     GroupKind kind,
                                                     int64_t rows,
                                                     int64_t width,
                                                     int64_t weightBytes) {
  ContractionSchedule schedule;
  schedule.columns = width;
  schedule.rows = std::max<int64_t>(
      getMaxTileRows(reserveRegisters(target, kind), width / target.getLanes()),
      1);
  if (ShapedType::isStatic(rows))
    schedule.rows = llvm::divideCeilSigned(
        rows, llvm::divideCeilSigned(rows, schedule.rows));
  bool isOneTile = rows == schedule.rows, isPacked = weightBytes != 0;

  // Weights that stay cached allow short blocks, whose results are written
  // almost in order. Other panels must repay being fetched or packed.
  constexpr int64_t fewTiles = 4, manyTiles = 24;
  bool staysCached = cost::staysCached(target, weightBytes);
  schedule.block = isPacked && staysCached ? fewTiles : manyTiles;
  schedule.prefetch = !isOneTile && !staysCached;

  // A block of the panel takes an eighth of the cache. With one tile, no part
  // of it is read twice.
  int64_t steps = std::max<int64_t>(target.l2Bytes / 8 / laneBytes / width, 1);
  schedule.depth =
      isPacked && isOneTile ? Parameters::maxSize : steps * getGroupSize(kind);
  if (rounds(kind))
    schedule.depth = std::min(schedule.depth, sumBlockTerms);

  // An engine starts the loads of all steps at once, and runs out of registers.
  schedule.unroll =
      target.vectorRegisters >= 32 || target.is(Architecture::WebAssembly) ? 2
                                                                           : 4;
  schedule.unrollWhole = 4;
  return schedule;
}

LogicalResult onnxcc::verifyTile(const TargetInfo &target, int64_t rows,
                                 int64_t columns, EmitErrorFn emitError) {
  if (columns % target.getLanes() != 0)
    return emitError() << "the tile has " << columns
                       << " columns, expected a multiple of the target's "
                       << target.getLanes() << " lanes";
  if (int64_t most = countFittingRows(target, columns / target.getLanes());
      rows > most)
    return emitError() << "the tile has " << rows
                       << " rows, and the target's registers hold " << most
                       << " of " << columns << " columns";
  return success();
}

LogicalResult ContractionSchedule::verifyLoops(const TargetInfo &target,
                                               GroupKind kind,
                                               EmitErrorFn emitError) const {
  if (rounds(kind) && depth > sumBlockTerms)
    return emitError() << "the depth is " << depth
                       << ", and a sum of floats drifts past " << sumBlockTerms
                       << " terms";
  return verifyTile(target, rows, columns, emitError);
}

/// The results that share each column of the vector operand.
static int64_t countRows(GenericOp op, ArrayRef<int64_t> extents) {
  AffineMap weights = op.getMatchingIndexingMap(&getWeights(op));
  SmallVector<int64_t> rows;
  for (unsigned loop = 0; loop < op.getNumParallelLoops(); ++loop)
    if (!weights.isFunctionOfDim(loop))
      rows.push_back(extents[loop]);
  return cost::multiply(rows);
}

/// Whether `op` is in a loop whose constants have at most so many bytes.
static bool isInLoopOver(Operation *op, int64_t mostBytes) {
  auto loop = op->getParentOfType<LoopLikeOpInterface>();
  int64_t bytes = 0;
  return loop &&
         !loop.walk([&](GenericOp inner) {
                for (Value input : inner.getInputs())
                  if (auto type = dyn_cast<RankedTensorType>(input.getType());
                      type && input.getDefiningOp<arith::ConstantOp>())
                    bytes += type.getNumElements() *
                             getElementBytes(type.getElementType());
                return bytes > mostBytes ? WalkResult::interrupt()
                                         : WalkResult::advance();
              })
              .wasInterrupted();
}

bool onnxcc::followsPooling(GenericOp op) {
  constexpr int mostLayers = 3;
  for (int layer = 0; layer < mostLayers && op.getNumParallelLoops() == 2;
       ++layer) {
    if (op.getNumReductionLoops() > 1)
      return layer > 0;
    if (getStructure(op) != Structure::Contraction)
      break;
    auto group =
        op.getInputs()[1 - getVectorInput(op)].getDefiningOp<kernel::GroupOp>();
    if (!group)
      break;
    op = group.getLeader();
  }
  return false;
}

namespace {

struct PanelPacking {
  int64_t width;
  void map(Parameters &io) { io.map("width", width, Parameters::maxTiles); }
};

struct ContractionGenerator : GeneratorOf<ContractionSchedule> {
  ContractionGenerator() : GeneratorOf("contraction") {}

  bool matches(const Workload &work) const override {
    return getStructure(work.getLeader()) == Structure::Contraction &&
           (!work.getUnpack() || hasPackableWeights(work.getLeader()));
  }

  ContractionSchedule chooseSchedule(const Workload &work) const override;

  kernel::PackingAttr getPacking(GenericOp op, int64_t width) const {
    return Parameters::write<kernel::PackingAttr>(op.getContext(), name,
                                                  PanelPacking{width});
  }

  LogicalResult verifySchedule(const Workload &work,
                               const ContractionSchedule &schedule,
                               EmitErrorFn emitError) const override {
    GenericOp op = work.getLeader();
    if (failed(schedule.verifyLoops(work.target, getGroupKind(op), emitError)))
      return failure();
    if (!work.getUnpack())
      return success();
    RankedTensorType panels = getPanelType(op, schedule.columns);
    if (Type stored = getElementTypeOrSelf(work.getUnpack().getSource());
        schedule.narrow && panels.getElementType().isF32() &&
        isa<Float16Type, BFloat16Type>(stored))
      panels = panels.clone(stored);
    return verifyPacking(work, getPacking(op, schedule.columns), panels,
                         emitError);
  }

  void packWeights(const Workload &work, const ContractionSchedule &schedule,
                   Packer &packer) const override {
    GenericOp op = work.getLeader();
    if (ElementsAttr panels =
            packPanels(op, schedule.columns, packer,
                       schedule.narrow ? findNarrowType(work) : Type()))
      packer.replace(getWeights(op), getPacking(op, schedule.columns), panels);
  }

  void emitLoops(KernelBuilder &b, TensorMap &tensors, const Workload &work,
                 const ContractionSchedule &schedule) const override {
    emitContraction(b, Product(tensors, work.getLeader(), work.getEpilogue()),
                    schedule);
  }
};

} // namespace

ContractionSchedule
ContractionGenerator::chooseSchedule(const Workload &work) const {
  GenericOp op = work.getLeader();
  GroupKind kind = getGroupKind(op);
  bool isPacked = hasPackableWeights(op);
  int64_t rows = countRows(op, work.extents);
  int64_t width =
      chooseWidth(work, isPacked ? countRows(op, getLoopExtents(op)) : rows);
  int64_t weightBytes = isPacked ? countBytes(getPanelType(op, width)) : 0;
  auto schedule = ContractionSchedule::chooseLoops(getTileTarget(work), kind,
                                                   rows, width, weightBytes);
  schedule.narrow = kind == GroupKind::Float && !work.isChained &&
                    getElementTypeOrSelf(op.getResult(0)).isF32() &&
                    !cost::staysCached(work.target, weightBytes) &&
                    !isInLoopOver(op, work.target.l2Bytes);
  // A recurrence then finds the last of its weights in the cache. Even those
  // that would fit do not, where their pages happen to share its sets.
  schedule.alternate = !work.isChained &&
                       !cost::staysCached(work.target, weightBytes) &&
                       isInLoopOver(op, weightBytes * 3 / 2);

  // A long epilogue for each register would push the sums out anyway.
  constexpr int64_t longEpilogue = 16;
  int64_t epilogue =
      cost::countInstructions(work.getEpilogue(), op.getResult(0));
  schedule.spill = epilogue > longEpilogue;

  // Threads split whichever operand is larger, and each reads all of the other.
  unsigned numParallel = op.getNumParallelLoops();
  schedule.panelsFirst =
      weightBytes > work.target.l2Bytes / 2 &&
      (ShapedType::isDynamic(rows) || rows < work.extents[numParallel - 1]);

  SmallVector<int64_t> depth(ArrayRef(work.extents).drop_front(numParallel));
  if (ShapedType::isStatic(depth.back()))
    depth.back() = llvm::divideCeilSigned(depth.back(), getGroupSize(kind));
  int64_t steps = cost::multiply(depth, cost::guessedLength);
  // After a long sum, or for few rows, the way through memory costs nothing,
  // and saves code.
  constexpr int64_t longSum = 1024;
  schedule.spill |= ShapedType::isDynamic(rows) &&
                    (cost::multiply(depth) >= longSum || followsPooling(op));
  // A short sum does not hide the arithmetic for the addresses of its rows.
  constexpr int64_t shortSum = 32;
  schedule.byLines = isPacked && steps <= shortSum && numParallel > 2 &&
                     ShapedType::isDynamic(work.extents[numParallel - 2]);
  schedule.grain =
      std::max<int64_t>(cost::taskInstructions * steps / (steps + epilogue), 1);
  return schedule;
}

const Generator &onnxcc::getContractionGenerator() {
  static const ContractionGenerator generator;
  return generator;
}
