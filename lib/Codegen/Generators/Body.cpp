//===- Body.cpp - The scalar ops of a generic, on vectors -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What is the same in every lane stays scalar, and indices that step evenly
// stay polynomials, so that a lookup along a row is one load and no gather.
//
//===----------------------------------------------------------------------===//

#include "Body.h"
#include "Sums.h"

#include "onnxcc/Dialect/Kernel/Structure.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace onnxcc;

namespace {
/// An index that is `start + step * lane`.
struct Progression {
  Poly start;
  Poly step;
};

class BodyEmitter {
public:
  BodyEmitter(KernelBuilder &b, const TensorMap &tensors, const Site &site)
      : b(b), tensors(tensors), site(site) {}
  Value emit(const Body &body, Value carried);

private:
  Value get(Value original);
  std::optional<Progression> getProgression(Value original);
  bool continueProgression(Operation &op);
  Value emitExtract(tensor::ExtractOp op);
  Value emitMultiplyAdd(Operation &op, Value accumulator);
  Value emitLanewise(Operation &op);

  KernelBuilder &b;
  const TensorMap &tensors;
  const Site &site;
  IRMapping values;
  DenseMap<Value, Progression> progressions;
};
} // namespace

static bool isVector(Value value) { return isa<VectorType>(value.getType()); }

Value BodyEmitter::get(Value original) {
  auto entry = progressions.find(original);
  if (entry != progressions.end() && !values.contains(original)) {
    const auto &[start, step] = entry->second;
    values.map(original,
               step == 0 ? b.index(start) : b.ramp(start, step, site.lanes));
  }
  return values.lookupOrDefault(original);
}

std::optional<Progression> BodyEmitter::getProgression(Value original) {
  if (auto entry = progressions.find(original); entry != progressions.end())
    return entry->second;
  Value value = get(original);
  if (isVector(value))
    return std::nullopt;
  return Progression{Poly::of(value), 0};
}

bool BodyEmitter::continueProgression(Operation &op) {
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) ||
      !op.getResult(0).getType().isIndex())
    return false;
  std::optional<Progression> x = getProgression(op.getOperand(0));
  std::optional<Progression> y = getProgression(op.getOperand(1));
  if (!x || !y || (x->step == 0 && y->step == 0))
    return false;
  Progression result;
  if (isa<arith::AddIOp>(op))
    result = {x->start + y->start, x->step + y->step};
  else if (isa<arith::SubIOp>(op))
    result = {x->start - y->start, x->step - y->step};
  else if (x->step == 0 || y->step == 0)
    result = {x->start * y->start, x->step * y->start + y->step * x->start};
  else
    return false;
  progressions[op.getResult(0)] = result;
  return true;
}

Value BodyEmitter::emitExtract(tensor::ExtractOp op) {
  const Access &place = tensors.lookup(op.getTensor());
  Progression even{place.offset, 0};
  Value offsets;
  for (auto [index, stride] : llvm::zip_equal(op.getIndices(), place.strides)) {
    if (std::optional<Progression> part = getProgression(index)) {
      even.start += part->start * stride;
      even.step += part->step * stride;
      continue;
    }
    Value term = get(index);
    if (stride != 1)
      term =
          arith::MulIOp::create(b, term, b.splat(b.index(stride), site.lanes));
    offsets = offsets ? arith::AddIOp::create(b, offsets, term) : term;
  }
  auto load = [&](const Poly &step) {
    return b.load(place.buffer, even.start, step, site.lanes);
  };
  if (!offsets && even.step.getConstant())
    return load(even.step);
  // An axis that may be broadcast mostly is not.
  if (!offsets)
    return b.ifLess(
        b.distance(even.step, 1), 1, [&] { return Values{load(1)}; },
        [&] { return Values{load(even.step)}; })[0];
  if (even.step != 0)
    offsets =
        arith::AddIOp::create(b, offsets, b.ramp(0, even.step, site.lanes));
  return b.gather(place.buffer, even.start, offsets, site.lanes);
}

/// Only a reduction's own sum is fused, so other results keep their rounding.
Value BodyEmitter::emitMultiplyAdd(Operation &op, Value accumulator) {
  if (!accumulator || !isa<arith::AddFOp>(op) || site.lanes.width == 0 ||
      !llvm::is_contained(op.getOperands(), accumulator))
    return {};
  auto product = op.getOperand(op.getOperand(0) == accumulator)
                     .getDefiningOp<arith::MulFOp>();
  if (!product)
    return {};
  Value x = b.splat(get(product.getLhs()), site.lanes);
  Value y = b.splat(get(product.getRhs()), site.lanes);
  return vector::FMAOp::create(b, x, y, b.splat(get(accumulator), site.lanes));
}

Value BodyEmitter::emitLanewise(Operation &op) {
  Values operands;
  for (Value operand : op.getOperands())
    operands.push_back(get(operand));
  Type type = op.getResult(0).getType();
  if (llvm::any_of(operands, isVector)) {
    type = VectorType::get(site.lanes.width, type);
    for (Value &operand : operands)
      operand = b.splat(operand, site.lanes);
  }
  Operation *copy = b.insert(op.cloneWithoutRegions());
  copy->setOperands(operands);
  copy->getResult(0).setType(type);
  return copy->getResult(0);
}

Value BodyEmitter::emit(const Body &body, Value carried) {
  for (auto [argument, value] : site.loaded)
    values.map(argument, value);
  for (const auto &[value, access] : body.reads) {
    if (values.contains(value))
      continue;
    Poly start = access.at(site.point);
    Poly step = site.lanes.width == 0 ? 0 : access.strides[site.loop];
    if (access.buffer.memref)
      values.map(value, b.load(access.buffer, start, step, site.lanes));
    else
      progressions[value] = {start, step};
  }
  for (Value argument : body.carried)
    values.map(argument, carried);
  Value accumulator = body.block->getArguments().back();
  if (!llvm::is_contained(body.carried, accumulator))
    accumulator = {};

  for (Operation &op : body.block->without_terminator()) {
    if (isa<linalg::IndexOp>(op) || continueProgression(op))
      continue;
    auto extract = dyn_cast<tensor::ExtractOp>(op);
    Value result =
        extract ? emitExtract(extract) : emitMultiplyAdd(op, accumulator);
    values.map(op.getResult(0), result ? result : emitLanewise(op));
  }
  return b.splat(get(body.block->getTerminator()->getOperand(0)), site.lanes);
}

Value onnxcc::emitReductionStep(KernelBuilder &b, const Nest &nest,
                                const Site &site, Value accumulator) {
  return BodyEmitter(b, nest.tensors, site).emit(nest.reduction, accumulator);
}

void onnxcc::forEachReductionBox(
    KernelBuilder &b, const Nest &nest, int64_t lanes, Values &sums,
    function_ref<void(ArrayRef<Poly>, ArrayRef<Poly>)> body) {
  ArrayRef<Poly> extents = nest.getReductionExtents();
  if (isFloatSum(cast<linalg::GenericOp>(nest.reduction.block->getParentOp())))
    sumInBlocks(b, extents, lanes, sums, body);
  else
    body(Polys(extents.size()), extents);
}

Value onnxcc::evaluateEpilogue(KernelBuilder &b, const Nest &nest,
                               const Site &site, Value reduced) {
  return nest.epilogue.block
             ? BodyEmitter(b, nest.tensors, site).emit(nest.epilogue, reduced)
             : reduced;
}

void onnxcc::emitEpilogue(KernelBuilder &b, const Nest &nest, const Site &site,
                          Value reduced) {
  storeResult(b, nest, site, evaluateEpilogue(b, nest, site, reduced));
}

void onnxcc::storeResult(KernelBuilder &b, const Nest &nest, const Site &site,
                         Value result) {
  b.store(result, nest.output.buffer, nest.output.at(site.point),
          site.lanes.width == 0 ? 0 : nest.output.strides[site.loop],
          site.lanes);
}
