//===- Product.cpp - A contraction, and how its operands are stored -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Product.h"

#include "onnxcc/Dialect/Kernel/Kernel.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

Product::Product(const TensorMap &tensors, GenericOp op, GenericOp epilogue)
    : nest(tensors, op, epilogue) {
  unsigned input = getVectorInput(op);
  auto unpack = op.getInputs()[input].getDefiningOp<kernel::UnpackOp>();
  auto &reads = nest.reduction.reads;
  if (!unpack && input == 0)
    std::swap(reads[0], reads[1]);
  groups.kind = getGroupKind(op);
  if (groups.size = getGroupSize(groups.kind); groups.size > 1) {
    int64_t depth = nest.extents.back().getConstantTerm();
    groups.rest = depth % groups.size;
    groups.scalarStep = reads.front().second.strides.back();
    groups.vectorStep = reads.back().second.strides.back();
    groups.hasUnsignedScalars =
        isa<arith::ExtUIOp>(*reads.front().first.user_begin());
    nest.extents.back() = llvm::divideCeilSigned(depth, groups.size);
    for (auto &[argument, access] : reads)
      access.strides.back() = access.strides.back() * groups.size;
  }
  if (!unpack)
    return;

  AffineMap map = op.getIndexingMapsArray()[input];
  auto findPanels = [&](TypedValue<RankedTensorType> panels, bool byLoop) {
    const Access &stored = tensors.lookup(panels);
    SmallVector<int64_t> strides =
        computeSuffixProduct(panels.getType().getShape());
    Access access{stored.buffer, stored.offset, Polys(op.getNumLoops())};
    const int64_t *stride = strides.begin();
    for (unsigned loop = 0; loop < op.getNumLoops(); ++loop)
      if (loop + 1 == nest.numParallel || (map.isFunctionOfDim(loop) && byLoop))
        access.strides[loop] = *stride++;
    return access;
  };
  if (unpack.getDirect())
    direct = findPanels(unpack.getDirect(), /*byLoop=*/true);
  Access access = findPanels(unpack.getSource(), !unpack.getDirect());
  panelStride =
      std::exchange(access.strides[nest.numParallel - 1], 0).getConstant();
  access.offset = access.at(tensors.getBox(op.getResult(0)).starts);
  nest.reduction.reads.emplace_back(Value(), access);
}
