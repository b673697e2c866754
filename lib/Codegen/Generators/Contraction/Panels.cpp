//===- Panels.cpp - Packing weights when compiling ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Panels.h"

#include "onnxcc/Codegen/Generators/Packer.h"
#include "onnxcc/Codegen/Machine/CostModel.h"
#include "onnxcc/Codegen/Machine/RegisterTile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Threading.h"
#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

template <typename Bits> static Bits keep(Bits bits) { return bits; }

static uint16_t toBFloat(uint32_t bits) { return bits >> 16; }

/// A float that is scaled by this has a half's bits in its middle.
static constexpr float halfScale = 0x1p-112F;
static constexpr int halfShift = 13;

static uint16_t toHalf(uint32_t bits) {
  float magnitude = std::abs(llvm::bit_cast<float>(bits));
  // Subnormal floats are slow, so subnormal halves are counted.
  uint32_t rest =
      magnitude < 0x1p-14F
          ? static_cast<uint32_t>(magnitude * 0x1p24F)
          : llvm::bit_cast<uint32_t>(magnitude * halfScale) >> halfShift;
  return (bits >> 16 & 0x8000) | rest;
}

static bool fitsHalf(uint32_t bits) {
  float magnitude = std::abs(llvm::bit_cast<float>(bits));
  return magnitude < 0x1p-14F
             ? static_cast<float>(toHalf(bits) & INT16_MAX) * 0x1p-24F ==
                   magnitude
             : magnitude < 0x1p16F && bits % (1 << halfShift) == 0;
}

/// Copies the elements that `axes` reach. The last two are a panel's columns
/// and the elements of a group, of which `columns` and `depth` remain.
template <typename From, typename To = From, To (*convert)(From) = keep<From>>
static void copyPanels(const char *source, char *&packed,
                       ArrayRef<PanelSource::Axis> axes, size_t panelAxis,
                       int64_t columns, int64_t depth) {
  using llvm::support::endian::read, llvm::support::endian::write;
  constexpr auto order = llvm::endianness::native;
  auto [width, columnStride] = axes[axes.size() - 2];
  auto [group, depthStride] = axes.back();
  if (axes.size() == 2) {
    char *row = packed;
    for (int64_t k = 0; k < std::min(group, depth); ++k)
      for (int64_t i = 0, end = std::min(width, columns); i < end; ++i)
        write<To, order>(
            row + (i * group + k) * sizeof(To),
            convert(read<From, order>(
                source + (i * columnStride + k * depthStride) * sizeof(From))));
    packed += width * group * sizeof(To);
    return;
  }
  for (int64_t i = 0; i < axes.front().extent; ++i)
    copyPanels<From, To, convert>(
        source + i * axes.front().stride * sizeof(From), packed,
        axes.drop_front(), panelAxis,
        axes.size() == panelAxis ? columns - i * width : columns,
        axes.size() == 3 ? depth - i * group : depth);
}

Type onnxcc::findNarrowType(const Workload &work) {
  auto constant =
      getWeights(work.getLeader()).get().getDefiningOp<arith::ConstantOp>();
  if (!constant || !getElementTypeOrSelf(constant).isF32())
    return {};
  FailureOr<ConstantData> data =
      ConstantData::get(cast<ElementsAttr>(constant.getValue()));
  auto allFit = [&](auto fits) {
    ArrayRef<char> bytes = data->getBytes();
    for (size_t i = 0; i < bytes.size(); i += sizeof(float))
      if (!fits(llvm::support::endian::read32le(&bytes[i])))
        return false;
    return true;
  };
  Builder b(constant);
  if (failed(data))
    return {};
  if (allFit([](uint32_t bits) { return (bits & UINT16_MAX) == 0; }))
    return b.getBF16Type();
  bool widensQuickly =
      work.target.is(Architecture::AArch64) || work.target.has("f16c");
  return widensQuickly && allFit(fitsHalf) ? b.getF16Type() : Type();
}

OpOperand &onnxcc::getWeights(GenericOp op) {
  return op->getOpOperand(getVectorInput(op));
}

bool onnxcc::isFloatProductByWeights(GenericOp op) {
  return getStructure(op) == Structure::Contraction && hasPackableWeights(op) &&
         llvm::all_of(op.getBody()->getArgumentTypes(),
                      llvm::IsaPred<Float32Type>);
}

RankedTensorType onnxcc::getPanelType(GenericOp op, int64_t width) {
  AffineMap map = op.getMatchingIndexingMap(&getWeights(op));
  SmallVector<int64_t> shape;
  for (auto [loop, extent] : llvm::enumerate(getLoopExtents(op))) {
    if (loop + 1 == op.getNumParallelLoops())
      shape.push_back(llvm::divideCeilSigned(extent, width));
    else if (map.isFunctionOfDim(loop))
      shape.push_back(extent);
  }
  int64_t group = getGroupSize(getGroupKind(op));
  shape.back() = llvm::divideCeilSigned(shape.back(), group);
  shape.push_back(width);
  Type element = getElementTypeOrSelf(getWeights(op).get());
  if (group > 1)
    element = IntegerType::get(op.getContext(),
                               group * element.getIntOrFloatBitWidth());
  return RankedTensorType::get(shape, element);
}

int64_t onnxcc::countBytes(RankedTensorType panels) {
  return cost::multiply(panels.getShape()) *
         getElementBytes(panels.getElementType());
}

TargetInfo onnxcc::getTileTarget(const Workload &work) {
  TargetInfo target = work.target;
  if (getElementTypeOrSelf(work.getLeader().getResult(0)).isF64()) {
    target.vectorRegisters /= 2;
    target.l2Bytes /= 2;
  }
  return target;
}

int64_t onnxcc::chooseWidth(const Workload &work, int64_t rows) {
  if (kernel::UnpackOp unpack = work.getUnpack();
      unpack && unpack.getSource().getType().getRank() > 0)
    return std::clamp(unpack.getSource().getType().getShape().back(),
                      work.target.getLanes(), Parameters::maxTiles);
  GenericOp op = work.getLeader();
  return work.target.getLanes() *
         choosePanelVectors(
             reserveRegisters(getTileTarget(work), getGroupKind(op)), rows,
             work.extents[op.getNumParallelLoops() - 1]);
}

std::optional<PanelSource> PanelSource::get(GenericOp op, int64_t width,
                                            Type narrow) {
  auto constant = getWeights(op).get().getDefiningOp<arith::ConstantOp>();
  if (!constant || !hasPackableWeights(op))
    return {};
  auto attr = cast<ElementsAttr>(constant.getValue());
  FailureOr<ConstantData> data = ConstantData::get(attr);
  if (failed(data))
    return {};

  AffineMap map = op.getMatchingIndexingMap(&getWeights(op));
  SmallVector<int64_t> sourceStrides =
      computeSuffixProduct(attr.getShapedType().getShape());
  auto getStride = [&](unsigned loop) -> int64_t {
    std::optional<unsigned> axis =
        map.getResultPosition(getAffineDimExpr(loop, op.getContext()));
    return axis && !data->isSplat() ? sourceStrides[*axis] : 0;
  };
  unsigned column = op.getNumParallelLoops() - 1;
  SmallVector<int64_t> strides, extents = getLoopExtents(op);
  for (unsigned loop = 0; loop < op.getNumLoops(); ++loop)
    if (map.isFunctionOfDim(loop))
      strides.push_back(getStride(loop) * (loop == column ? width : 1));
  int64_t group = getGroupSize(getGroupKind(op)), depthStride = strides.back();
  strides.back() *= group;
  strides.push_back(getStride(column));

  PanelSource source;
  source.attr = attr;
  source.data = std::move(*data);
  source.type = getPanelType(op, width);
  source.narrow = narrow;
  if (narrow)
    source.type = source.type.clone(narrow);
  for (auto [extent, stride] : llvm::zip_equal(source.type.getShape(), strides))
    source.axes.push_back({extent, stride});
  source.axes.push_back({group, depthStride});
  source.panelAxis = op.getNumReductionLoops() + 3;
  source.columns = extents[column];
  source.depth = extents.back();
  return source;
}

SmallVector<int64_t> PanelSource::getOrder() const {
  SmallVector<int64_t> order = {depth, columns};
  for (auto [extent, stride] : axes)
    order.append({extent, stride});
  return order;
}

void PanelSource::copy(int64_t i, char *packed) const {
  int64_t bytes = getElementBytes(attr.getElementType());
  auto *copy = bytes == 1   ? copyPanels<uint8_t>
               : bytes == 2 ? copyPanels<uint16_t>
               : bytes == 4 ? copyPanels<uint32_t>
                            : copyPanels<uint64_t>;
  if (narrow)
    copy = narrow.isF16() ? copyPanels<uint32_t, uint16_t, toHalf>
                          : copyPanels<uint32_t, uint16_t, toBFloat>;
  copy(data.getBytes().data() + i * axes.front().stride * bytes, packed,
       ArrayRef(axes).drop_front(), panelAxis,
       columns - (axes.size() == panelAxis ? i * type.getShape().back() : 0),
       depth);
}

ElementsAttr onnxcc::packPanels(GenericOp op, int64_t width, Packer &packer,
                                Type narrow) {
  std::optional<PanelSource> source = PanelSource::get(op, width, narrow);
  if (!source)
    return {};
  auto fill = [&](MutableArrayRef<char> panels) {
    int64_t count = source->getType().getDimSize(0);
    parallelFor(op.getContext(), 0, count, [&](int64_t i) {
      source->copy(i, panels.data() + i * (panels.size() / count));
    });
  };
  return packer.getPanels(source->getOrigin(), source->getType(),
                          source->getOrder(), fill);
}

LogicalResult onnxcc::verifyPacking(const Workload &work,
                                    kernel::PackingAttr packing,
                                    TypeRange panels, EmitErrorFn emitError) {
  kernel::UnpackOp unpack = work.getUnpack();
  if (unpack && (unpack.getPacking() != packing ||
                 !llvm::equal(unpack.getOperandTypes(), panels)))
    return emitError() << "it reads weights that are packed as " << packing
                       << " in " << panels.front();
  return success();
}
