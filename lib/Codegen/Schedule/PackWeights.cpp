//===- PackWeights.cpp - Store weights as column panels -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PackBlocks.h"

#include "onnxcc/Codegen/Machine/RegisterTile.h"
#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Codegen/Generators/Winograd/Transform.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Codegen/Schedule/Passes.h"
#include "onnxcc/Support/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace onnxcc {
#define GEN_PASS_DEF_PACKWEIGHTS
#include "onnxcc/Codegen/Schedule/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

namespace {
/// One axis of the packed tensor, and its step through the original.
struct PackedAxis {
  int64_t extent;
  int64_t stride;
};

struct PackWeightsPass : onnxcc::impl::PackWeightsBase<PackWeightsPass> {
  using PackWeightsBase::PackWeightsBase;
  void runOnOperation() override;
  void pack(GenericOp op, const TargetInfo &target);
  void packQuantized(OpOperand &operand, const TargetInfo &target);

  /// Weights that several contractions read alike are packed once.
  DenseMap<std::tuple<Attribute, Type, Attribute>, ElementsAttr> packed;
  DenseMap<Operation *, std::pair<ElementsAttr, BlockLayout>> packedBlocks;
  SetVector<Operation *> originals;
};
} // namespace

/// Copies the elements that `axes` reach. The last two are a panel's columns
/// and the elements of a group, of which `columns` and `depth` remain.
template <size_t Bytes>
static void copyPanels(const char *source, char *&packed,
                       ArrayRef<PackedAxis> axes, size_t panelAxis,
                       int64_t columns, int64_t depth) {
  auto [width, columnStride] = axes[axes.size() - 2];
  auto [group, depthStride] = axes.back();
  if (axes.size() == 2) {
    for (int64_t k = 0; k < std::min(group, depth); ++k)
      for (int64_t i = 0, end = std::min(width, columns); i < end; ++i)
        std::memcpy(packed + (i * group + k) * Bytes,
                    source + (i * columnStride + k * depthStride) * Bytes,
                    Bytes);
    packed += width * group * Bytes;
    return;
  }
  for (int64_t i = 0; i < axes.front().extent; ++i)
    copyPanels<Bytes>(source + i * axes.front().stride * Bytes, packed,
                      axes.drop_front(), panelAxis,
                      axes.size() == panelAxis ? columns - i * width : columns,
                      axes.size() == 3 ? depth - i * group : depth);
}

/// Turns panels over the reduction loops into panels over points and channels.
static void transformFilters(const Winograd &plan, ArrayRef<int64_t> shape,
                             const float *filters, float *transformed) {
  int64_t width = shape.back();
  SmallVector<int64_t> strides = computeSuffixProduct(shape);
  size_t channelAxis = plan.channelLoop - plan.axes.size();
  int64_t channels = shape[channelAxis];

  // For each point, the taps that add to it: their offsets and factors.
  using Terms = SmallVector<std::pair<int64_t, double>>;
  SmallVector<Terms> points = {{{0, 1}}};
  for (const WinogradAxis &axis : plan.axes) {
    if (axis.taps == 1)
      continue;
    int64_t stride = strides[axis.tapLoop - plan.axes.size()];
    SmallVector<Terms> finer;
    for (const Terms &terms : points) {
      for (int64_t point = 0; point < axis.getPoints(); ++point) {
        Terms &next = finer.emplace_back();
        for (auto [offset, factor] : terms)
          for (int64_t tap = 0; tap < axis.taps; ++tap)
            if (double own = axis.getFilterFactor(point, tap); own != 0)
              next.emplace_back(offset + tap * stride, factor * own);
      }
    }
    points = finer;
  }

  std::vector<double> buffer(width);
  double *sums = buffer.data();
  for (int64_t panel = 0; panel < shape.front(); ++panel) {
    for (const Terms &terms : points) {
      for (int64_t channel = 0; channel < channels; ++channel) {
        const float *row =
            filters + panel * strides.front() + channel * strides[channelAxis];
        std::fill_n(sums, width, 0);
        for (auto [offset, factor] : terms)
          for (int64_t i = 0; i < width; ++i)
            sums[i] += factor * row[offset + i];
        transformed = std::copy_n(sums, width, transformed);
      }
    }
  }
}

/// Whether the filters along `axis` lose nothing by Winograd's transform. Those
/// of whole numbers would lose their exact sums, and huge ones might overflow.
static bool canTransform(const ConstantData &data, ArrayRef<int64_t> shape,
                         unsigned axis) {
  constexpr float largest = 1e12;
  ArrayRef<char> bytes = data.getBytes();
  int64_t run = computeProduct(shape.drop_front(axis + 1));
  llvm::BitVector isUsed(shape[axis]), hasFraction(shape[axis]);
  for (size_t i = 0; i < bytes.size() / sizeof(float); ++i) {
    float weight = 0;
    std::memcpy(&weight, &bytes[i * sizeof(float)], sizeof(float));
    if (!(std::abs(weight) <= largest))
      return false;
    if (weight == 0)
      continue;
    size_t filter = i / run % shape[axis];
    isUsed.set(filter);
    if (!hasFraction[filter] && weight != std::trunc(weight))
      hasFraction.set(filter);
  }
  return isUsed == hasFraction;
}

/// The number of results that share each column of the weights.
static int64_t countRows(GenericOp op, AffineMap weights) {
  SmallVector<int64_t> extents = getLoopExtents(op);
  int64_t rows = 1;
  for (unsigned loop = 0; loop < op.getNumParallelLoops(); ++loop) {
    if (weights.isFunctionOfDim(loop))
      continue;
    if (ShapedType::isDynamic(extents[loop]))
      return ShapedType::kDynamic;
    rows *= extents[loop];
  }
  return rows;
}

void PackWeightsPass::packQuantized(OpOperand &operand,
                                    const TargetInfo &target) {
  auto weights = operand.get().getDefiningOp<kernel::DequantizeOp>();
  auto &[panels, layout] = packedBlocks[weights];
  // Each vector has two sums: of a block, and of all blocks.
  if (!panels)
    std::tie(panels, layout) = packBlocks(weights, 2 * getLanes(target));
  OpBuilder b(operand.getOwner()->getParentOp());
  Value source =
      arith::ConstantOp::create(b, weights.getLoc(), cast<TypedAttr>(panels));
  b.setInsertionPoint(operand.getOwner());
  operand.set(kernel::UnpackOp::create(b, weights.getLoc(), weights.getType(),
                                     source, nullptr, nullptr,
                                     b.getDenseI64ArrayAttr(layout.toList())));
  for (Value part : weights->getOperands())
    originals.insert(part.getDefiningOp());
}

void PackWeightsPass::pack(GenericOp op, const TargetInfo &target) {
  unsigned input = getVectorInput(op);
  OpOperand &operand = op->getOpOperand(input);
  if (operand.get().getDefiningOp<kernel::DequantizeOp>())
    return packQuantized(operand, target);
  auto constant = operand.get().getDefiningOp<arith::ConstantOp>();
  AffineMap map = op.getMatchingIndexingMap(&operand);
  SmallVector<int64_t> extents = getLoopExtents(op);
  if (!constant || !hasPackableWeights(op))
    return;
  auto attr = cast<ElementsAttr>(constant.getValue());
  FailureOr<ConstantData> data = ConstantData::get(attr);
  if (failed(data))
    return;

  unsigned column = op.getNumParallelLoops() - 1;
  int64_t columns = extents[column];
  std::optional<Winograd> plan =
      winograd ? Winograd::choose(op, target) : std::nullopt;
  if (plan && !canTransform(*data, attr.getShapedType().getShape(),
                            *map.getResultPosition(
                                getAffineDimExpr(column, &getContext()))))
    plan.reset();
  int64_t rows = plan ? plan->estimateTiles(op) : countRows(op, map);
  GroupKind kind = getGroupKind(op);
  int64_t group = getGroupSize(kind);
  int64_t width =
      getLanes(target) *
      choosePanelVectors(reserveRegisters(target, kind), rows, columns);
  SmallVector<int64_t> sourceStrides =
      computeSuffixProduct(attr.getShapedType().getShape());
  auto getStride = [&](unsigned loop) -> int64_t {
    std::optional<unsigned> axis =
        map.getResultPosition(getAffineDimExpr(loop, &getContext()));
    return axis && !data->isSplat() ? sourceStrides[*axis] : 0;
  };

  SmallVector<PackedAxis> axes;
  for (unsigned loop = 0; loop < op.getNumLoops(); ++loop) {
    if (loop == column)
      axes.push_back(
          {llvm::divideCeilSigned(columns, width), getStride(loop) * width});
    else if (map.isFunctionOfDim(loop))
      axes.push_back({extents[loop], getStride(loop)});
  }
  int64_t depthStride = axes.back().stride;
  axes.back() = {llvm::divideCeilSigned(extents.back(), group),
                 depthStride * group};
  axes.push_back({width, getStride(column)});

  OpBuilder b(op->getParentOfType<kernel::GroupOp>());
  SmallVector<int64_t> shape, strides;
  for (const PackedAxis &axis : axes) {
    shape.push_back(axis.extent);
    strides.push_back(axis.stride);
  }
  axes.push_back({group, depthStride});
  strides.append({group, depthStride, extents.back()});
  Type element = attr.getElementType();
  auto copy = [&](char *next) {
    int64_t bytes = getElementBytes(element);
    (bytes == 1   ? copyPanels<1>
     : bytes == 2 ? copyPanels<2>
                  : copyPanels<4>)(data->getBytes().data(), next, axes,
                                   op.getNumReductionLoops() + 3, columns,
                                   extents.back());
  };

  auto type = RankedTensorType::get(
      shape, group > 1
                 ? b.getIntegerType(group * element.getIntOrFloatBitWidth())
                 : element);
  auto createPanels = [&](RankedTensorType packedType,
                          function_ref<void(MutableArrayRef<char>)> fill) {
    ElementsAttr &panels =
        packed[{attr, packedType, b.getDenseI64ArrayAttr(strides)}];
    if (!panels)
      panels = createConstant(packedType, fill);
    return arith::ConstantOp::create(b, constant.getLoc(),
                                     cast<TypedAttr>(panels));
  };
  arith::ConstantOp direct,
      source = createPanels(
          type, [&](MutableArrayRef<char> bytes) { copy(bytes.data()); });

  DenseI64ArrayAttr tile;
  if (plan) {
    tile = b.getDenseI64ArrayAttr(llvm::map_to_vector(
        plan->axes, [](const WinogradAxis &axis) { return axis.results; }));
    for (const WinogradAxis &axis : plan->axes)
      strides.append({axis.results, axis.tapLoop});
    direct = source;
    source = createPanels(type.clone({shape.front(), plan->getPoints(),
                                      extents[plan->channelLoop], width}),
                          [&](MutableArrayRef<char> bytes) {
                            std::vector<float> filters(computeProduct(shape));
                            copy(reinterpret_cast<char *>(filters.data()));
                            transformFilters(
                                *plan, shape, filters.data(),
                                reinterpret_cast<float *>(bytes.data()));
                          });
  }

  b.setInsertionPoint(op);
  operand.set(kernel::UnpackOp::create(b, constant.getLoc(), constant.getType(),
                                     source, direct ? direct : Value(), tile,
                                     nullptr));
  originals.insert(constant);
}

void PackWeightsPass::runOnOperation() {
  TargetInfo target = TargetInfo::of(getOperation());
  getOperation().walk([&](GenericOp op) {
    if (isa<kernel::GroupOp>(op->getParentOp()) &&
        getStructure(op) == Structure::Contraction)
      pack(op, target);
  });
  for (Operation *weights : llvm::make_first_range(packedBlocks))
    weights->erase();
  packedBlocks.clear();
  SmallVector<ElementsAttr> dropped;
  for (Operation *constant : originals.takeVector()) {
    if (!constant->use_empty())
      continue;
    dropped.push_back(
        cast<ElementsAttr>(cast<arith::ConstantOp>(constant).getValue()));
    constant->erase();
  }
  packed.clear();
  releaseUnusedConstants(getOperation(), dropped);
}
