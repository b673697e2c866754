//===- Generator.cpp - Choosing products in pairs of terms ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Contraction/Schedule.h"
#include "Schedule.h"

#include "onnxcc/Codegen/Generators/Packer.h"
#include "onnxcc/Codegen/Machine/CostModel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

/// Keeps a task's rows within bounds, and the sums of blocks few.
static constexpr int64_t mostTerms = 1 << 15;

static int64_t countTerms(const Workload &work) {
  return cost::multiply(
      ArrayRef(work.extents)
          .drop_front(work.getLeader().getNumParallelLoops()));
}

static int64_t countColumns(const Workload &work) {
  return work.extents[work.getLeader().getNumParallelLoops() - 1];
}

static PairLayout getLayout(const Workload &work, int64_t depth) {
  return {work.target.getLanes(), countTerms(work), depth};
}

static RankedTensorType getPackedType(const Workload &work,
                                      const PairLayout &layout) {
  return RankedTensorType::get(layout.getSize(countColumns(work)),
                               Float32Type::get(work.getLeader().getContext()));
}

/// Whether a row's terms come in runs along memory.
static bool hasRuns(GenericOp op) {
  AffineMap map = op.getIndexingMapsArray()[1 - getVectorInput(op)];
  return map.getNumResults() != 0 &&
         map.getResults().back() ==
             getAffineDimExpr(op.getNumLoops() - 1, op.getContext());
}

/// Pruned and quantized weights have so many zeros that few would be paired.
static bool looksDense(GenericOp op) {
  constexpr size_t samples = 4096, mostZeros = samples / 256;
  auto constant = getWeights(op).get().getDefiningOp<arith::ConstantOp>();
  if (!constant)
    return false;
  FailureOr<ConstantData> data =
      ConstantData::get(cast<ElementsAttr>(constant.getValue()));
  if (failed(data))
    return false;
  ArrayRef<char> bytes = data->getBytes();
  size_t count = bytes.size() / sizeof(float), zeros = 0;
  constexpr size_t largePrime = 1'000'003;
  for (size_t i = 0; i < samples; ++i)
    zeros += llvm::support::endian::read32le(
                 &bytes[i * largePrime % count * sizeof(float)])
                 << 1 ==
             0;
  return zeros <= mostZeros;
}

/// Fewer rows only wait for their weights. Those of a recurrence, and of pooled
/// images, are a batch, which is most often one.
static bool hasManyRows(const Workload &work) {
  constexpr int64_t fewestRows = 8;
  GenericOp op = work.getLeader();
  int64_t rows = cost::multiply(
      ArrayRef(work.extents).take_front(op.getNumParallelLoops() - 1));
  if (ShapedType::isStatic(rows))
    return rows >= fewestRows;
  return !followsPooling(op) && (op.getNumParallelLoops() > 2 ||
                                 !op->getParentOfType<LoopLikeOpInterface>());
}

/// The time of a row in pairs, over that without.
static double estimateRatio(const Workload &work) {
  constexpr double panelCycles = 8, rowCycles = 30, vectorCycles = 3;
  PairLayout layout = getLayout(work, PairsSchedule::mostDepth);
  auto count = [](int64_t a, int64_t b) {
    return static_cast<double>(llvm::divideCeilSigned(a, b));
  };
  double steps = layout.getFilledTerms() * work.target.getPairedTime();
  double panels = count(countColumns(work), layout.width);
  double cycles =
      panels * PairLayout::numVectors * steps / cost::instructionsPerCycle +
      layout.blocks * (panels * panelCycles + rowCycles) +
      count(layout.terms, layout.lanes) * vectorCycles *
          (work.getLeader().getNumReductionLoops() > 1 ? 1.5 : 1);
  return cycles * cost::instructionsPerCycle /
         (layout.terms * count(countColumns(work), layout.lanes));
}

namespace {

struct PairPacking {
  int64_t lanes, depth;

  void map(Parameters &io) {
    io.map("lanes", lanes, Parameters::maxTiles);
    io.map("depth", depth, Parameters::maxSize);
  }
};

struct PairsGenerator : GeneratorOf<PairsSchedule> {
  PairsGenerator() : GeneratorOf("pairs") {}

  bool matches(const Workload &work) const override {
    GenericOp op = work.getLeader();
    return isFloatProductByWeights(op) &&
           op.getMatchingIndexingMap(&getWeights(op)).getNumResults() ==
               op.getNumReductionLoops() + 1 &&
           countTerms(work) > 0 && countTerms(work) <= mostTerms;
  }

  bool isPreferred(const Workload &work,
                   const Preferences &options) const override {
    constexpr double mostRatio = 0.92;
    // Weights of 16 bits come twice as fast, and could not be scaled.
    return options.optimize && options.winograd && hasManyRows(work) &&
           hasRuns(work.getLeader()) && estimateRatio(work) < mostRatio &&
           looksDense(work.getLeader()) && !findNarrowType(work);
  }

  PairsSchedule chooseSchedule(const Workload &work) const override {
    // Weights that stay cached allow short blocks, whose results are written
    // almost in order. Others must repay being fetched.
    constexpr int64_t fewTiles = 4, enoughTiles = 16, manyTiles = 32;
    const TargetInfo &target = work.target;
    PairsSchedule schedule;
    schedule.rows = target.vectorRegisters >= 32 ? PairLayout::mostRows : 2;
    schedule.depth = PairsSchedule::mostDepth;
    int64_t rowBytes = countTerms(work) * laneBytes;
    schedule.prefetch =
        !cost::staysCached(target, rowBytes * countColumns(work));
    schedule.block =
        schedule.prefetch
            ? std::clamp(target.l2Bytes * 2 / 3 / rowBytes / schedule.rows,
                         enoughTiles, manyTiles)
            : fewTiles;
    return schedule;
  }

  kernel::PackingAttr getPacking(const Workload &work,
                                 const PairLayout &layout) const {
    return Parameters::write<kernel::PackingAttr>(
        work.getLeader().getContext(), name,
        PairPacking{layout.lanes, layout.blockTerms});
  }

  LogicalResult verifySchedule(const Workload &work,
                               const PairsSchedule &schedule,
                               EmitErrorFn emitError) const override {
    PairLayout layout = getLayout(work, schedule.depth);
    if (failed(verifyTile(work.target, schedule.rows, layout.width, emitError)))
      return failure();
    return verifyPacking(work, getPacking(work, layout),
                         getPackedType(work, layout), emitError);
  }

  void packWeights(const Workload &work, const PairsSchedule &schedule,
                   Packer &packer) const override {
    GenericOp op = work.getLeader();
    PairLayout layout = getLayout(work, schedule.depth);
    std::optional<PanelSource> source = PanelSource::get(op, layout.width);
    if (!source)
      return;
    SmallVector<int64_t> order = source->getOrder();
    order.push_back(layout.blockTerms);
    auto fill = [&](MutableArrayRef<char> bytes) {
      packPairs(op.getContext(), *source, layout,
                {reinterpret_cast<float *>(bytes.data()),
                 bytes.size() / sizeof(float)});
    };
    packer.replace(getWeights(op), getPacking(work, layout),
                   packer.getPanels(source->getOrigin(),
                                    getPackedType(work, layout), order, fill));
  }

  void emitLoops(KernelBuilder &b, TensorMap &tensors, const Workload &work,
                 const PairsSchedule &schedule) const override {
    emitPairs(b, Nest(tensors, work.getLeader(), work.getEpilogue()),
              tensors.lookup(work.getUnpack().getSource()),
              getLayout(work, schedule.depth), schedule);
  }
};

} // namespace

const Generator &onnxcc::getPairsGenerator() {
  static const PairsGenerator generator;
  return generator;
}
