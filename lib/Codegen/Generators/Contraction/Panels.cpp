//===- Panels.cpp - Packing weights when compiling ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Panels.h"

#include "onnxcc/Codegen/Generators/Packer.h"
#include "onnxcc/Codegen/Machine/CostModel.h"
#include "onnxcc/Codegen/Machine/RegisterTile.h"
#include "onnxcc/Support/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

namespace {
/// One axis of the packed tensor, and its step through the original.
struct PackedAxis {
  int64_t extent;
  int64_t stride;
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

OpOperand &onnxcc::getWeights(GenericOp op) {
  return op->getOpOperand(getVectorInput(op));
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

ElementsAttr onnxcc::packPanels(GenericOp op, int64_t width, Packer &packer) {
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

  RankedTensorType type = getPanelType(op, width);
  SmallVector<PackedAxis> axes;
  for (auto [extent, stride] : llvm::zip_equal(type.getShape(), strides))
    axes.push_back({extent, stride});
  axes.push_back({group, depthStride});
  strides.append({group, depthStride, extents.back(), extents[column]});
  auto fill = [&](MutableArrayRef<char> panels) {
    char *next = panels.data();
    int64_t bytes = getElementBytes(attr.getElementType());
    (bytes == 1   ? copyPanels<1>
     : bytes == 2 ? copyPanels<2>
     : bytes == 4 ? copyPanels<4>
                  : copyPanels<8>)(data->getBytes().data(), next, axes,
                                   op.getNumReductionLoops() + 3,
                                   extents[column], extents.back());
  };
  return packer.getPanels(attr.getAsOpaquePointer(), type, strides, fill);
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
