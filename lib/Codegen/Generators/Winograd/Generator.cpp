//===- Generator.cpp - Choosing the tiles of Winograd's transform ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Contraction/Panels.h"
#include "Schedule.h"

#include "onnxcc/Codegen/Generators/Packer.h"
#include "onnxcc/Codegen/Machine/CostModel.h"
#include "onnxcc/Support/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Threading.h"

#include <cmath>

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

static SmallVector<int64_t> getResults(const Winograd &plan) {
  return llvm::map_to_vector(
      plan.axes, [](const WinogradAxis &axis) { return axis.results; });
}

/// `op` in tiles of each size for which there is a transform.
static SmallVector<Winograd, 0> listPlans(GenericOp op) {
  std::optional<Winograd> plan = Winograd::match(op);
  if (!plan)
    return {};
  SmallVector<WinogradAxis *, 2> sliding;
  for (WinogradAxis &axis : plan->axes)
    if (axis.taps > 1)
      sliding.push_back(&axis);
  if (sliding.empty() || sliding.size() > 2)
    return {};

  // Errors multiply across axes, so eight points will do only on one.
  int64_t most = sliding.size() == 1 ? 8 : 6;
  SmallVector<Winograd, 0> plans;
  for (int64_t first = 4; first <= most; first += 2) {
    for (int64_t last = 4; last <= most; last += 2) {
      sliding.front()->results = first + 1 - sliding.front()->taps;
      sliding.back()->results = last + 1 - sliding.back()->taps;
      if (sliding.front()->results >= 2 && sliding.back()->results >= 2 &&
          (sliding.size() == 2 || first == last))
        plans.push_back(*plan);
    }
  }

  // A long filter leaves few of the points for results, or none.
  constexpr int64_t longFilter = 6, mostPieces = 32;
  WinogradAxis &axis = *sliding.front();
  if (sliding.size() != 1 || axis.allTaps < longFilter)
    return plans;
  for (axis.taps = 3; axis.taps < longFilter; ++axis.taps) {
    axis.results = most + 1 - axis.taps;
    if (axis.getPieces() <= mostPieces)
      plans.push_back(*plan);
  }
  return plans;
}

static std::optional<Winograd> findPlan(GenericOp op,
                                        ArrayRef<int64_t> results) {
  for (const Winograd &plan : listPlans(op))
    if (llvm::equal(getResults(plan), results))
      return plan;
  return std::nullopt;
}

static int64_t countTiles(const WinogradAxis &axis, int64_t extent) {
  int64_t period = axis.results * axis.dilation;
  return extent / period * axis.dilation +
         std::min(extent % period, axis.dilation);
}

/// The tiles that cover the convolution, with a guess for dynamic extents.
static int64_t estimateTiles(const Winograd &plan, const Workload &work) {
  // A sequence is as long as an image has pixels.
  int64_t guess = cost::guessedSide;
  if (llvm::count_if(plan.axes,
                     [](const WinogradAxis &axis) { return axis.taps > 1; }) ==
          1 &&
      plan.axes.size() <= 2)
    guess *= guess;
  SmallVector<int64_t> counts;
  for (auto [axis, extent] : llvm::zip(plan.axes, work.extents))
    if (ShapedType::isStatic(extent) || axis.taps > 1)
      counts.push_back(countTiles(
          axis, ShapedType::isStatic(extent) ? extent : guess * axis.dilation));
  return cost::multiply(counts);
}

/// With the filters read from memory. Tiles of one result need no transform.
static double estimateCycles(const Winograd &plan, const Workload &work,
                             int64_t tiles) {
  constexpr double transformCycles = 6;
  double channels = work.extents[plan.channelLoop];
  double filters = work.extents[plan.axes.size()];
  double lanes = work.target.getLanes(), points = plan.getPoints();
  double values = points * tiles;
  double pieces = plan.getPieces();

  double products = values * pieces * channels * std::ceil(filters / lanes) /
                    cost::instructionsPerCycle;
  double fetches = points * pieces * channels * filters * laneBytes /
                   cost::memoryBytesPerCycle;
  double vectors =
      pieces * std::ceil(channels / lanes) + std::ceil(filters / lanes);
  bool transforms = computeProduct(getResults(plan)) > 1;
  return std::hypot(products, fetches) +
         (transforms ? values * vectors * transformCycles : 0);
}

static double estimateCycles(const Winograd &plan, const Workload &work) {
  return estimateCycles(plan, work, estimateTiles(plan, work));
}

/// The results for each filter from which on `plan` beats the direct method.
static int64_t countFewestResults(const Winograd &plan, const Workload &work) {
  constexpr int64_t mostTiles = 64;
  Winograd direct = *Winograd::match(work.getLeader());
  int64_t results = computeProduct(getResults(plan)), tiles = 1;
  while (tiles < mostTiles && estimateCycles(direct, work, tiles * results) <
                                  estimateCycles(plan, work, tiles))
    ++tiles;
  return (tiles - 1) * results;
}

static Winograd findFastest(const Workload &work) {
  SmallVector<Winograd, 0> plans = listPlans(work.getLeader());
  return *llvm::min_element(plans, [&](const Winograd &a, const Winograd &b) {
    return estimateCycles(a, work) < estimateCycles(b, work);
  });
}

/// Whether the filters lose nothing by the transform. Those of whole numbers
/// would lose their exact sums, and huge ones might overflow.
static bool canTransform(GenericOp op) {
  auto constant = getWeights(op).get().getDefiningOp<arith::ConstantOp>();
  if (!constant)
    return true;
  auto attr = cast<ElementsAttr>(constant.getValue());
  FailureOr<ConstantData> data = ConstantData::get(attr);
  if (failed(data))
    return false;
  ArrayRef<int64_t> shape = attr.getShapedType().getShape();
  unsigned axis = *op.getMatchingIndexingMap(&getWeights(op))
                       .getResultPosition(getAffineDimExpr(
                           op.getNumParallelLoops() - 1, op.getContext()));

  constexpr float largest = 1e12;
  if (data->anyFloat([](float x) { return !(std::abs(x) <= largest); }))
    return false;
  int64_t run = computeProduct(shape.drop_front(axis + 1));
  int64_t runs = computeProduct(shape.take_front(axis));
  auto isWhole = [&](int64_t filter) {
    bool isUsed = false;
    for (int64_t i = 0; i < runs * run; ++i) {
      float weight =
          data->getFloat((i / run * shape[axis] + filter) * run + i % run);
      if (weight != std::trunc(weight))
        return false;
      isUsed |= weight != 0;
    }
    return isUsed;
  };
  return llvm::none_of(llvm::seq(shape[axis]), isWhole);
}

static RankedTensorType
getTransformedType(const Workload &work, const Winograd &plan, int64_t width) {
  RankedTensorType direct = getPanelType(work.getLeader(), width);
  return direct.clone({direct.getDimSize(0), plan.getPoints(),
                       plan.getPieces() * work.extents[plan.channelLoop],
                       width});
}

/// A network's widest layers have its shortest sequences. Along one axis they
/// gain little, and their transforms would be most of the library.
static bool repaysSize(const Winograd &plan, const Workload &work) {
  constexpr int64_t mostBytes = 16 << 20;
  return ShapedType::isStaticShape(work.extents) ||
         plan.getPoints() != *llvm::max_element(plan.getAxisPoints()) ||
         countBytes(getTransformedType(work, plan, /*width=*/1)) <= mostBytes;
}

namespace {

struct WinogradPacking {
  SmallVector<int64_t> results;
  int64_t width;

  void map(Parameters &io) {
    io.map("results", results, Parameters::maxUnroll);
    io.map("width", width, Parameters::maxTiles);
  }
};

struct WinogradGenerator : GeneratorOf<WinogradSchedule> {
  WinogradGenerator()
      : GeneratorOf("winograd", {/*fuses=*/true, /*canBeChained=*/false}) {}

  bool matches(const Workload &work) const override {
    GenericOp op = work.getLeader();
    return isFloatProductByWeights(op) && !listPlans(op).empty();
  }

  bool isPreferred(const Workload &work,
                   const Preferences &options) const override {
    if (!options.optimize || !options.winograd)
      return false;
    // The transforms round more than plain sums, so they must win clearly.
    constexpr double leastGain = 1.15, leastSaving = 50'000;
    double direct = estimateCycles(*Winograd::match(work.getLeader()), work);
    Winograd plan = findFastest(work);
    return estimateCycles(plan, work) <
               std::min(direct / leastGain, direct - leastSaving) &&
           repaysSize(plan, work) && canTransform(work.getLeader());
  }

  WinogradSchedule chooseSchedule(const Workload &work) const override;

  kernel::PackingAttr getPacking(GenericOp op,
                                 const WinogradSchedule &schedule) const {
    return Parameters::write<kernel::PackingAttr>(
        op.getContext(), name,
        WinogradPacking{schedule.results, schedule.product.columns});
  }

  LogicalResult verifySchedule(const Workload &work,
                               const WinogradSchedule &schedule,
                               EmitErrorFn emitError) const override;
  void packWeights(const Workload &work, const WinogradSchedule &schedule,
                   Packer &packer) const override;

  void emitLoops(KernelBuilder &b, TensorMap &tensors, const Workload &work,
                 const WinogradSchedule &schedule) const override {
    GenericOp op = work.getLeader();
    emitWinograd(b, Product(tensors, op, work.getEpilogue()),
                 *findPlan(op, schedule.results), schedule);
  }
};

} // namespace

WinogradSchedule WinogradGenerator::chooseSchedule(const Workload &work) const {
  const TargetInfo &target = work.target;
  Winograd plan = findFastest(work);
  int64_t tiles = estimateTiles(plan, work), width = chooseWidth(work, tiles);
  int64_t weightBytes = countBytes(getTransformedType(work, plan, width));

  // A task's tiles should stay cached, but must repay fetching the filters
  // again.
  constexpr int64_t mostTiles = 56;
  int64_t fewestTiles = cost::staysCached(target, weightBytes) ? 8 : 28;
  int64_t channels = plan.getPieces() *
                     static_cast<int64_t>(llvm::alignTo(
                         work.extents[plan.channelLoop], target.getLanes()));
  int64_t wanted = std::clamp(target.l2Bytes / 3 / laneBytes /
                                  plan.getPoints() / (channels + width),
                              fewestTiles, mostTiles);
  bool isStatic = ShapedType::isStaticShape(work.extents);
  tiles = isStatic
              ? llvm::divideCeilSigned(
                    tiles, std::max<int64_t>((tiles + wanted / 2) / wanted, 1))
              : wanted;
  // Only filters that come from memory need many results to repay their size.
  int64_t fewest = isStatic || weightBytes <= target.l2Bytes
                       ? 0
                       : countFewestResults(plan, work);
  return {getResults(plan), tiles, fewest,
          ContractionSchedule::chooseLoops(
              target, GroupKind::Float, isStatic ? tiles : ShapedType::kDynamic,
              width, weightBytes)};
}

LogicalResult
WinogradGenerator::verifySchedule(const Workload &work,
                                  const WinogradSchedule &schedule,
                                  EmitErrorFn emitError) const {
  GenericOp op = work.getLeader();
  std::optional<Winograd> plan = findPlan(op, schedule.results);
  if (!plan) {
    InFlightDiagnostic error = emitError() << "expected `results` of";
    llvm::ListSeparator separator(" or");
    for (const Winograd &other : listPlans(op))
      error << StringRef(separator) << " [" << getResults(other) << "]";
    return error;
  }
  int64_t width = schedule.product.columns;
  if (failed(schedule.product.verifyLoops(work.target, GroupKind::Float,
                                          emitError)))
    return failure();
  return verifyPacking(
      work, getPacking(op, schedule),
      {getTransformedType(work, *plan, width), getPanelType(op, width)},
      emitError);
}

void WinogradGenerator::packWeights(const Workload &work,
                                    const WinogradSchedule &schedule,
                                    Packer &packer) const {
  GenericOp op = work.getLeader();
  int64_t width = schedule.product.columns;
  ElementsAttr direct = packPanels(op, width, packer);
  if (!direct)
    return;
  Winograd plan = *findPlan(op, schedule.results);
  SmallVector<int64_t> order;
  for (const WinogradAxis &axis : plan.axes)
    order.append({axis.results, axis.tapLoop});
  auto fill = [&](MutableArrayRef<char> transformed) {
    ConstantData data = *ConstantData::get(direct);
    ArrayRef<int64_t> shape = direct.getShapedType().getShape();
    size_t each = computeProduct(shape.drop_front()),
           eachTransformed = transformed.size() / shape.front();
    parallelFor(op.getContext(), 0, shape.front(), [&](size_t panel) {
      std::vector<float> filters(each);
      size_t bytes = (data.isSplat() ? 1 : each) * sizeof(float);
      std::memcpy(filters.data(),
                  &data.getBytes()[data.isSplat() ? 0 : panel * bytes], bytes);
      if (data.isSplat())
        llvm::fill(filters, filters.front());
      plan.transformFilters(
          shape, filters.data(),
          reinterpret_cast<float *>(&transformed[panel * eachTransformed]));
    });
  };
  packer.replace(getWeights(op), getPacking(op, schedule),
                 packer.getPanels(direct.getAsOpaquePointer(),
                                  getTransformedType(work, plan, width), order,
                                  fill),
                 direct);
}

const Generator &onnxcc::getWinogradGenerator() {
  static const WinogradGenerator generator;
  return generator;
}
