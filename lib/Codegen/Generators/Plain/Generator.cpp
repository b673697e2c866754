//===- Generator.cpp - Scalar loops for any generic -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// They share no code with the other generators, so that `-O0` is an independent
// check of those.
//
//===----------------------------------------------------------------------===//

#include "../Nest.h"
#include "../Parameters.h"

#include "onnxcc/Dialect/Kernel/Structure.h"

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

/// What an op of the body gives, if it reads a position or a tensor.
static Value resolve(KernelBuilder &b, Operation &op, const IRMapping &mapping,
                     ValueRange indices) {
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    return indices[index.getDim()];
  auto extract = dyn_cast<tensor::ExtractOp>(op);
  if (!extract)
    return {};
  Value buffer = findMemRef(extract.getTensor());
  if (!buffer)
    return getUniformElement(b, extract.getTensor());
  Values position;
  for (Value index : extract.getIndices())
    position.push_back(mapping.lookupOrDefault(index));
  return memref::LoadOp::create(b, buffer, position);
}

/// Adds a `term` to `total` at each point of the loops that `indices` lacks.
static Value addUp(KernelBuilder &b, ArrayRef<Poly> extents, Values &indices,
                   Value total, function_ref<Value()> term) {
  Value *missing = llvm::find(indices, Value());
  if (missing == indices.end())
    return b.add(total, term());
  auto loop = affine::AffineForOp::create(
      b, ValueRange(), b.getConstantAffineMap(0),
      b.index(extents[missing - indices.begin()]), b.getSymbolIdentityMap(), 1,
      total, [](OpBuilder &, Location, Value, ValueRange) {});
  b.buildIn(loop.getBody(), [&] {
    *missing = loop.getInductionVar();
    affine::AffineYieldOp::create(
        b, addUp(b, extents, indices, loop.getRegionIterArgs()[0], term));
  });
  return loop.getResult(0);
}

static void emitPlainLoops(KernelBuilder &b, GenericOp op) {
  Value result = op.getResult(0), init = op.getOutputs()[0];
  Value output = findMemRef(result);
  Polys extents = readLoopExtents(op);
  if (llvm::is_contained(readExtents(result), 0))
    return;
  if (!init.getDefiningOp<tensor::EmptyOp>())
    buildLoops(b, readExtents(result), [&](ValueRange indices) {
      AffineMap map = b.getMultiDimIdentityMap(indices.size());
      affine::AffineStoreOp::create(b, loadElement(b, init, map, indices),
                                    output, map, indices);
    });

  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  // Gives what the body yields, if `current` is the result's element.
  auto runBody = [&](ValueRange indices, Value current) {
    IRMapping mapping;
    mapping.map(op.getBody()->getArguments().back(), current);
    for (auto [input, argument, map] :
         llvm::zip(op.getInputs(), op.getBody()->getArguments(), maps))
      if (!argument.use_empty())
        mapping.map(argument, loadElement(b, input, map, indices));
    for (Operation &inner : op.getBody()->without_terminator()) {
      if (Value known = resolve(b, inner, mapping, indices)) {
        mapping.map(inner.getResult(0), known);
        continue;
      }
      b.clone(inner, mapping)->walk([&](Operation *nested) {
        OpBuilder::InsertionGuard guard(b);
        b.setInsertionPoint(nested);
        if (Value known = resolve(b, *nested, IRMapping(), indices)) {
          nested->getResult(0).replaceAllUsesWith(known);
          nested->erase();
        }
      });
    }
    return mapping.lookupOrDefault(op.getBody()->back().getOperand(0));
  };

  unsigned numParallel = maps.back().getNumResults();
  if (!isFloatSum(op) || numParallel == extents.size() ||
      !maps.back().isProjectedPermutation()) {
    buildLoops(b, extents, [&](ValueRange indices) {
      Value current = op.getBody()->getArguments().back().use_empty()
                          ? Value()
                          : loadElement(b, result, maps.back(), indices);
      affine::AffineStoreOp::create(b, runBody(indices, current), output,
                                    maps.back(), indices);
    });
    return;
  }

  // The bounds of affine loops are computed outside them.
  for (const Poly &extent : extents)
    b.index(extent);
  // A sum is kept in a double, to which each run of the body adds one term.
  buildLoops(b, readExtents(result), [&](ValueRange position) {
    Values indices(extents.size());
    for (auto [axis, index] : llvm::enumerate(position))
      indices[maps.back().getDimPosition(axis)] = index;
    Value start = affine::AffineLoadOp::create(b, output, position);
    Value total = addUp(b, extents, indices, b.toDouble(start), [&] {
      return b.toDouble(runBody(indices, b.constantLike(start, -0.0)));
    });
    affine::AffineStoreOp::create(
        b, arith::TruncFOp::create(b, start.getType(), total), output,
        position);
  });
}

namespace {

struct PlainSchedule {
  void map(Parameters &) {}
};

struct PlainGenerator : GeneratorOf<PlainSchedule> {
  PlainGenerator()
      : GeneratorOf("plain", {/*fuses=*/false, /*canBeChained=*/false}) {}

  bool matches(const Workload &work) const override {
    return !work.getUnpack();
  }
  bool isPreferred(const Workload &, const Preferences &) const override {
    return true;
  }
  PlainSchedule chooseSchedule(const Workload &) const override { return {}; }
  void emitLoops(KernelBuilder &b, TensorMap &, const Workload &work,
                 const PlainSchedule &) const override {
    emitPlainLoops(b, work.getLeader());
  }
};

} // namespace

const Generator &onnxcc::getPlainGenerator() {
  static const PlainGenerator generator;
  return generator;
}
