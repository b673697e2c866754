//===- FoldConstants.cpp - Decides what to fold, and frees what dies ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Evaluate.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Support/Constants.h"
#include "onnxcc/Transforms/Passes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/SetVector.h"

namespace onnxcc {
#define GEN_PASS_DEF_FOLDCONSTANTS
#include "onnxcc/Transforms/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::fold;

/// A result of this many elements may come from constants of any size.
static constexpr int64_t smallElements = 1 << 16;
/// All constants together may double, and then grow by this much.
static constexpr int64_t spareBytes = int64_t(256) << 20;

namespace {
class Folder {
public:
  explicit Folder(ModuleOp module);
  void sweep(Block &block);

private:
  bool isAffordable(Operation *op, ShapedType type) const;
  TypedAttr evaluate(Operation *op) const;
  void erase(Operation *op);

  LiveBlobs blobs;
  int64_t maxBytes;
  /// What quantized weights are packed from must be constant, at any size.
  SetVector<Value> parameters;
};

struct FoldConstantsPass : onnxcc::impl::FoldConstantsBase<FoldConstantsPass> {
  void runOnOperation() override {
    if (failed(expectStage(getOperation(), Stage::Linalg, Stage::Linalg)))
      return signalPassFailure();
    Folder(getOperation()).sweep(*getOperation().getBody());
  }
};
} // namespace

Folder::Folder(ModuleOp module) : blobs(module) {
  maxBytes = 2 * blobs.getBytes() + spareBytes;

  module.walk([&](kernel::DequantizeOp op) {
    parameters.insert_range(op->getOperands());
  });
  for (size_t i = 0; i < parameters.size(); ++i)
    if (Operation *producer = parameters[i].getDefiningOp())
      producer->walk([&](Operation *user) {
        parameters.insert_range(user->getOperands());
      });
}

static bool isNumeric(Type type) {
  return type.isIntOrIndexOrFloat() || isa<ComplexType>(type);
}

static uint64_t getBytes(ShapedType type) {
  uint64_t bytes = getElementBytes(type.getElementType());
  for (int64_t extent : type.getShape())
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, extent);
  return bytes;
}

/// Whether storing the result of `op` beats computing it in each call. A large
/// broadcast, or a conversion of weights to a wider type, would make the
/// library bigger and its kernels wait for memory.
bool Folder::isAffordable(Operation *op, ShapedType type) const {
  uint64_t bytes = getBytes(type);
  if (bytes > static_cast<uint64_t>(maxBytes - blobs.getBytes()))
    return false;
  if (type.getNumElements() <= smallElements ||
      parameters.contains(op->getResult(0)))
    return true;
  DenseSet<Attribute> sources;
  uint64_t sourceBytes = 0;
  op->walk([&](Operation *user) {
    for (Value operand : user->getOperands())
      if (ElementsAttr source = getConstant(operand))
        if (isNumeric(source.getElementType()) && sources.insert(source).second)
          sourceBytes = llvm::SaturatingAdd(sourceBytes,
                                            getBytes(source.getShapedType()));
  });
  return bytes * 2 / 3 <= sourceBytes;
}

/// Whether another op overwrites `value`, which must then have a buffer.
static bool isInit(Value value) {
  return llvm::any_of(value.getUses(), [](OpOperand &use) {
    if (auto loops = dyn_cast<kernel::LoopsOp>(use.getOwner()))
      return use.getOperandNumber() >= loops.getInputs().size();
    auto structured = dyn_cast<linalg::LinalgOp>(use.getOwner());
    return structured && structured.isDpsInit(&use);
  });
}

/// Scalars lead from an extracted element to the next tensor op.
static TypedAttr evaluateScalar(Operation *op) {
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return evaluateExtract(extract);
  if (!isa_and_present<arith::ArithDialect, math::MathDialect>(
          op->getDialect()))
    return {};
  SmallVector<Attribute> operands;
  for (Value operand : op->getOperands())
    operands.push_back(getScalar(operand));
  SmallVector<OpFoldResult> results;
  if (operands.empty() || llvm::is_contained(operands, nullptr) ||
      failed(op->fold(operands, results)) || results.empty())
    return {};
  if (auto value = dyn_cast<Value>(results.front()))
    return getScalar(value);
  auto attr = cast<Attribute>(results.front());
  return isa<IntegerAttr, FloatAttr>(attr) ? cast<TypedAttr>(attr) : nullptr;
}

TypedAttr Folder::evaluate(Operation *op) const {
  if (op->getNumResults() != 1)
    return {};
  Value result = op->getResult(0);
  auto type = dyn_cast<RankedTensorType>(result.getType());
  if (!type)
    return evaluateScalar(op);
  if (!type.hasStaticShape() || !isNumeric(type.getElementType()) ||
      isa<arith::ConstantOp>(op) || isInit(result))
    return {};
  if (isa<tensor::CollapseShapeOp, tensor::ExpandShapeOp, tensor::CastOp>(op))
    return evaluateReshape(op);
  if (!isAffordable(op, type))
    return {};
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return evaluateGeneric(generic);
  return evaluateMovement(op);
}

/// Erases `op`, and then the earlier ops that only it needed.
void Folder::erase(Operation *op) {
  SmallVector<Operation *> dead = {op};
  while (!dead.empty()) {
    Operation *next = dead.pop_back_val();
    SetVector<Operation *> producers;
    next->walk([&](Operation *user) {
      blobs.release(user);
      for (Value operand : user->getOperands())
        if (Operation *producer = operand.getDefiningOp())
          if (!next->isAncestor(producer))
            producers.insert(producer);
    });
    next->erase();
    llvm::copy_if(producers, std::back_inserter(dead), isOpTriviallyDead);
  }
}

void Folder::sweep(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (op.getNumResults() > 0 && isOpTriviallyDead(&op)) {
      erase(&op);
    } else if (TypedAttr value = evaluate(&op)) {
      OpBuilder builder(&op);
      Operation *constant =
          arith::ConstantOp::create(builder, op.getLoc(), value);
      blobs.retain(constant);
      op.replaceAllUsesWith(constant);
      erase(&op);
    } else if (!isa<kernel::GroupOp>(op)) {
      for (Region &region : op.getRegions())
        for (Block &nested : region)
          sweep(nested);
    }
  }
}
