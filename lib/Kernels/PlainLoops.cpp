//===- PlainLoops.cpp - Scalar loops for any generic ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Generators.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

static void buildLoops(KernelBuilder &b, ArrayRef<Poly> extents,
                       function_ref<void(ValueRange)> body) {
  Values upper;
  for (const Poly &extent : extents)
    upper.push_back(b.index(extent));
  affine::buildAffineLoopNest(
      b, b.getLoc(), Values(upper.size(), b.index(0)), upper,
      SmallVector<int64_t>(upper.size(), 1),
      [&](OpBuilder &inner, Location, ValueRange indices) {
        OpBuilder::InsertionGuard guard(b);
        b.restoreInsertionPoint(inner.saveInsertionPoint());
        body(indices);
      });
}

/// The one value of a filled tensor. Any value will do for an empty one.
static Value getUniformElement(KernelBuilder &b, Value tensor) {
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>())
    return fill.value();
  return arith::ConstantOp::create(b,
                                   b.getZeroAttr(getElementTypeOrSelf(tensor)));
}

static Value loadElement(KernelBuilder &b, Value tensor, AffineMap map,
                         ValueRange indices) {
  if (!isa<TensorType>(tensor.getType()))
    return tensor;
  if (Value buffer = findMemRef(tensor))
    return affine::AffineLoadOp::create(b, buffer, map, indices);
  return getUniformElement(b, tensor);
}

static void resolveInBody(KernelBuilder &b, Operation *op, ValueRange indices) {
  Value replacement;
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(op);
  if (auto index = dyn_cast<linalg::IndexOp>(op)) {
    replacement = indices[index.getDim()];
  } else if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    Value buffer = findMemRef(extract.getTensor());
    replacement = buffer
                      ? memref::LoadOp::create(b, buffer, extract.getIndices())
                      : getUniformElement(b, extract.getTensor());
  } else {
    return;
  }
  op->getResult(0).replaceAllUsesWith(replacement);
  op->erase();
}

LogicalResult onnxcc::emitPlainLoops(KernelBuilder &b, GenericOp op) {
  if (op.getNumResults() != 1 || !findMemRef(op.getResult(0)))
    return op.emitOpError("must have one result, stored in a buffer");
  Value result = op.getResult(0), init = op.getOutputs()[0];
  Value output = findMemRef(result);
  Polys extents = readLoopExtents(op);
  if (llvm::is_contained(readExtents(result), 0))
    return success();
  if (!init.getDefiningOp<tensor::EmptyOp>())
    buildLoops(b, readExtents(result), [&](ValueRange indices) {
      AffineMap map = b.getMultiDimIdentityMap(indices.size());
      affine::AffineStoreOp::create(b, loadElement(b, init, map, indices),
                                    output, map, indices);
    });

  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  buildLoops(b, extents, [&](ValueRange indices) {
    IRMapping mapping;
    for (auto [operand, argument, map] : llvm::zip_equal(
             op->getOpOperands(), op.getBody()->getArguments(), maps))
      if (!argument.use_empty())
        mapping.map(argument,
                    loadElement(b,
                                op.isDpsInit(&operand) ? result : operand.get(),
                                map, indices));
    SmallVector<Operation *> copies;
    for (Operation &inner : op.getBody()->without_terminator())
      copies.push_back(b.clone(inner, mapping));
    affine::AffineStoreOp::create(
        b, mapping.lookupOrDefault(op.getBody()->back().getOperand(0)), output,
        maps.back(), indices);
    for (Operation *copy : copies)
      copy->walk([&](Operation *inner) { resolveInBody(b, inner, indices); });
  });
  return success();
}
