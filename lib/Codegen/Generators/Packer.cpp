//===- Packer.cpp - Replacing weights by their packed form ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Codegen/Generators/Packer.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace onnxcc;

ElementsAttr Packer::getPanels(const void *origin, RankedTensorType type,
                               ArrayRef<int64_t> order, FillFn fill) {
  ElementsAttr &panels =
      packed[{origin, type, DenseI64ArrayAttr::get(type.getContext(), order)}];
  if (!panels)
    panels = arena.create(type, fill);
  return panels;
}

void Packer::replace(OpOperand &weights, kernel::PackingAttr packing,
                     ElementsAttr panels, ElementsAttr direct) {
  Operation *original = weights.get().getDefiningOp();
  Operation *outermost = weights.getOwner()->getParentOp();
  if (isa<kernel::ChainOp>(outermost->getParentOp()))
    outermost = outermost->getParentOp();
  OpBuilder b(outermost);
  auto materialize = [&](ElementsAttr attr) -> Value {
    if (!attr)
      return {};
    return arith::ConstantOp::create(b, original->getLoc(),
                                     cast<TypedAttr>(attr));
  };
  Value untransformed = materialize(direct), source = materialize(panels);
  b.setInsertionPoint(weights.getOwner());
  weights.set(kernel::UnpackOp::create(b, original->getLoc(),
                                       weights.get().getType(), source,
                                       untransformed, packing));

  SetVector<Operation *> originals;
  originals.insert(original);
  while (!originals.empty()) {
    Operation *op = originals.pop_back_val();
    if (!op->use_empty())
      continue;
    for (Value part : op->getOperands())
      originals.insert(part.getDefiningOp());
    blobs.release(op);
    op->erase();
  }
}
