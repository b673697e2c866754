//===- Structure.cpp - What kind of kernel a linalg op needs --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Kernel/Structure.h"

#include "onnxcc/Dialect/Kernel/Kernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

static bool accumulateForm(AffineExpr expr, int64_t scale, LinearForm &form) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr)) {
    form.coefficients[dim.getPosition()] += scale;
    return true;
  }
  if (auto constant = dyn_cast<AffineConstantExpr>(expr)) {
    form.constant += scale * constant.getValue();
    return true;
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (expr.getKind() == AffineExprKind::Add)
    return accumulateForm(binary.getLHS(), scale, form) &&
           accumulateForm(binary.getRHS(), scale, form);
  if (expr.getKind() == AffineExprKind::Mul)
    if (auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS()))
      return accumulateForm(binary.getLHS(), scale * factor.getValue(), form);
  return false;
}

std::optional<LinearForm> onnxcc::getLinearForm(AffineExpr expr,
                                                unsigned numLoops) {
  LinearForm form;
  form.coefficients.resize(numLoops);
  return accumulateForm(expr, 1, form) ? std::optional(form) : std::nullopt;
}

std::pair<Value, unsigned> onnxcc::getLoopSource(GenericOp op, unsigned loop) {
  AffineExpr dim = getAffineDimExpr(loop, op.getContext());
  std::pair<Value, unsigned> source;
  for (OpOperand &operand : llvm::reverse(op->getOpOperands())) {
    std::optional<unsigned> axis =
        op.getMatchingIndexingMap(&operand).getResultPosition(dim);
    if (!axis)
      continue;
    if (!cast<ShapedType>(operand.get().getType()).isDynamicDim(*axis))
      return {operand.get(), *axis};
    if (!source.first)
      source = {operand.get(), *axis};
  }
  assert(source.first && "the verifier finds an extent for each loop");
  return source;
}

SmallVector<int64_t> onnxcc::getLoopExtents(GenericOp op) {
  SmallVector<int64_t> extents(op.getNumLoops(), ShapedType::kDynamic);
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    for (auto [loop, extent] :
         llvm::zip(map.getResults(), op.getShape(&operand)))
      if (auto dim = dyn_cast<AffineDimExpr>(loop);
          dim && ShapedType::isStatic(extent))
        extents[dim.getPosition()] = extent;
  }
  return extents;
}

bool onnxcc::hasPackableWeights(GenericOp op) {
  unsigned input = getVectorInput(op);
  AffineMap map = op.getIndexingMapsArray()[input];
  return isa_and_nonnull<arith::ConstantOp, kernel::DequantizeOp,
                         kernel::UnpackOp>(
             op.getInputs()[input].getDefiningOp()) &&
         map.isProjectedPermutation() &&
         llvm::all_of(llvm::seq(op.getNumParallelLoops(), op.getNumLoops()),
                      [&](unsigned loop) { return map.isFunctionOfDim(loop); });
}

Operation *onnxcc::getCombiner(GenericOp op) {
  Value sum = op.getBody()->getArguments().back();
  Value next = op.getBody()->getTerminator()->getOperand(0);
  Operation *combiner = next.getDefiningOp();
  if (!sum.hasOneUse() || *sum.user_begin() != combiner || !next.hasOneUse())
    return nullptr;
  return isa<arith::AddFOp, arith::MulFOp, arith::MaximumFOp, arith::MinimumFOp,
             arith::MaxNumFOp, arith::MinNumFOp, arith::AddIOp, arith::MulIOp,
             arith::MaxSIOp, arith::MinSIOp, arith::MaxUIOp, arith::MinUIOp,
             arith::AndIOp, arith::OrIOp, arith::XOrIOp>(combiner) &&
                 next.getType().isIntOrFloat()
             ? combiner
             : nullptr;
}

bool onnxcc::isFloatSum(GenericOp op) {
  auto add = dyn_cast_or_null<arith::AddFOp>(getCombiner(op));
  return add && add.getType().isF32();
}

bool onnxcc::isSumOfProducts(GenericOp op) {
  if (op.getNumDpsInputs() != 2 || op.getNumReductionLoops() == 0)
    return false;
  Block *body = op.getBody();
  Value sum = body->getArgument(2);
  Operation *add = getCombiner(op);
  if (!isa_and_nonnull<arith::AddFOp, arith::AddIOp>(add))
    return false;
  Operation *multiply =
      add->getOperand(add->getOperand(0) == sum).getDefiningOp();
  if (!isa_and_nonnull<arith::MulFOp, arith::MulIOp>(multiply))
    return false;

  SmallVector<Value, 2> factors;
  int64_t signs = 0;
  for (Value factor : multiply->getOperands()) {
    Operation *widen = factor.getDefiningOp();
    bool isWidened =
        isa_and_nonnull<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(widen);
    factors.push_back(isWidened ? widen->getOperand(0) : factor);
    signs += isa_and_nonnull<arith::ExtSIOp>(widen);
  }
  auto inputs = body->getArguments().drop_back();
  auto count = [&](unsigned bits) {
    return llvm::count_if(
        inputs, [&](Value input) { return input.getType().isInteger(bits); });
  };
  bool areNarrow = (count(8) == 2 && signs == 1) ||
                   (count(8) + count(16) == 2 && count(16) > 0 && signs == 2);
  return llvm::all_of(inputs, [&](Value input) {
    return llvm::is_contained(factors, input) &&
           (sum.getType().isF32()
                ? isa<Float32Type, Float16Type, BFloat16Type>(input.getType())
            : sum.getType().isF64() ? input.getType().isF64()
                                    : sum.getType().isInteger(32) && areNarrow);
  });
}

GroupKind onnxcc::getGroupKind(GenericOp op) {
  auto types = op.getBody()->getArgumentTypes();
  if (types[0].isInteger())
    return types[0].isInteger(8) && types[1].isInteger(8) ? GroupKind::Bytes
                                                          : GroupKind::Words;
  if (!types[0].isBF16() || !types[1].isBF16() || !hasPackableWeights(op))
    return GroupKind::Float;
  // A loop whose last group is not full is not cut into blocks.
  int64_t depth = getLoopExtents(op).back();
  return depth % 2 == 0 || depth <= sumBlockTerms ? GroupKind::BF16
                                                  : GroupKind::Float;
}

unsigned onnxcc::getVectorInput(GenericOp op) {
  return op.getIndexingMapsArray()[1].isFunctionOfDim(op.getNumParallelLoops() -
                                                      1);
}

/// Whether the body means the same on vectors.
static bool hasLanewiseBody(GenericOp op) {
  auto isLane = [](Type type) { return type.isIntOrIndexOrFloat(); };
  return llvm::all_of(op.getBody()->getArgumentTypes(), isLane) &&
         llvm::all_of(op.getBody()->without_terminator(), [&](Operation
                                                                  &inner) {
           return inner.getNumResults() == 1 &&
                  isLane(inner.getResult(0).getType()) &&
                  (isa<arith::ConstantOp, linalg::IndexOp, tensor::ExtractOp>(
                       inner) ||
                   (OpTrait::hasElementwiseMappableTraits(&inner) &&
                    llvm::all_of(inner.getOperandTypes(), isLane)));
         });
}

/// Whether `op` reads elements of a tensor that has no buffer.
static bool readsUnstoredTensor(GenericOp op) {
  auto isUnstored = [](Value tensor) {
    return !isa<TensorType>(tensor.getType()) ||
           isa_and_nonnull<tensor::EmptyOp, linalg::FillOp>(
               tensor.getDefiningOp());
  };
  return llvm::any_of(op.getDpsInputOperands(),
                      [&](OpOperand *input) {
                        return op.payloadUsesValueFromOperand(input) &&
                               isUnstored(input->get());
                      }) ||
         llvm::any_of(op.getBody()->getOps<tensor::ExtractOp>(),
                      [&](tensor::ExtractOp extract) {
                        return isUnstored(extract.getTensor());
                      });
}

/// Whether the maps are linear, the parallel loops come first in the order of
/// the result's axes, and the init is what a kernel can start from.
static bool isInNormalForm(GenericOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  for (AffineMap map : maps)
    for (AffineExpr expr : map.getResults())
      if (!getLinearForm(expr, op.getNumLoops()))
        return false;
  AffineMap leading =
      AffineMap::getMultiDimIdentityMap(op.getNumLoops(), op.getContext())
          .getMajorSubMap(op.getNumParallelLoops());
  if (op.getNumParallelLoops() == 0 ? maps.back().getNumResults() != 0
                                    : maps.back() != leading)
    return false;
  if (op.getNumReductionLoops() == 0)
    return op.getBody()->getArguments().back().use_empty();
  return op.getOutputs()[0].getDefiningOp<linalg::FillOp>() != nullptr;
}

static bool isReusingContraction(GenericOp op) {
  unsigned numParallel = op.getNumParallelLoops();
  if (!isSumOfProducts(op) || numParallel == 0 ||
      (getGroupKind(op) != GroupKind::Float &&
       ShapedType::isDynamic(getLoopExtents(op).back())))
    return false;
  unsigned input = getVectorInput(op);
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  AffineMap vectors = maps[input], scalars = maps[1 - input];
  if (scalars.isFunctionOfDim(numParallel - 1) ||
      !vectors.isFunctionOfDim(numParallel - 1))
    return false;
  if (getGroupKind(op) == GroupKind::Words)
    return hasPackableWeights(op) &&
           op.getBody()->getArgument(1 - input).getType().isInteger(16);
  // With one row, packing at run time would cost as much as the product.
  return hasPackableWeights(op) ||
         llvm::any_of(llvm::seq(numParallel), [&](unsigned loop) {
           return !vectors.isFunctionOfDim(loop);
         });
}

bool onnxcc::extractsRows(GenericOp op) {
  return llvm::any_of(
      op.getBody()->getOps<tensor::ExtractOp>(),
      [&](tensor::ExtractOp extract) {
        auto index =
            extract.getIndices().empty()
                ? nullptr
                : extract.getIndices().back().getDefiningOp<linalg::IndexOp>();
        return index && index.getDim() + 1 == op.getNumParallelLoops();
      });
}

static bool reducesAlongMemory(GenericOp op) {
  if (extractsRows(op))
    return false;
  AffineExpr last = getAffineDimExpr(op.getNumLoops() - 1, op.getContext());
  bool contiguous = false;
  for (OpOperand *input : op.getDpsInputOperands()) {
    AffineMap map = op.getMatchingIndexingMap(input);
    if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
      return false;
    if (!map.getResultPosition(last))
      continue;
    if (map.getResults().back() == last)
      contiguous = true;
    else if (op.payloadUsesValueFromOperand(input))
      return false;
  }
  return contiguous;
}

StringRef onnxcc::explainPlain(GenericOp op) {
  if (op.getNumResults() != 1)
    return "it has several results";
  if (!hasLanewiseBody(op))
    return "its body has an op or a type with no vector form";
  if (!isInNormalForm(op))
    return "its maps are not linear, its loops not in its result's order, or "
           "its init not one value";
  if (readsUnstoredTensor(op))
    return "it reads a scalar operand, or a tensor that is only filled";
  if (llvm::is_contained(getLoopExtents(op), 0))
    return "one of its loops is empty";
  if (op.getNumParallelLoops() == 0 && op.getNumReductionLoops() != 0 &&
      !getCombiner(op))
    return "it has no parallel loop, and its steps cannot be reordered";
  return {};
}

Structure onnxcc::getStructure(GenericOp op) {
  if (!explainPlain(op).empty())
    return Structure::Plain;
  if (op.getNumReductionLoops() == 0)
    return Structure::Map;
  if (isReusingContraction(op))
    return Structure::Contraction;
  if (getCombiner(op) &&
      (op.getNumParallelLoops() == 0 || reducesAlongMemory(op)))
    return Structure::Row;
  return Structure::Window;
}

bool onnxcc::isEpilogueOf(GenericOp reduction, GenericOp op) {
  if (getStructure(op) != Structure::Map || op.getNumLoops() == 0)
    return false;
  AffineMap common;
  for (OpOperand &use : reduction->getUses()) {
    if (use.getOwner() != op)
      return false;
    AffineMap map = op.getMatchingIndexingMap(&use);
    if (common && common != map)
      return false;
    common = map;
  }
  unsigned last = op.getNumLoops() - 1;
  return common && common.isPermutation() &&
         common.getDimPosition(last) == last;
}

bool onnxcc::continuesRows(ArrayRef<GenericOp> earlier, GenericOp op) {
  unsigned outer = GenericOp(earlier.front()).getNumParallelLoops();
  Structure structure = getStructure(op);
  if (!(structure == Structure::Row
            ? op.getNumParallelLoops() == outer
            : structure == Structure::Map && op.getNumLoops() >= outer))
    return false;
  auto isEarlier = [&](Value value) {
    return llvm::is_contained(earlier, value.getDefiningOp());
  };
  for (Operation &inner : *op.getBody())
    if (llvm::any_of(inner.getOperands(), isEarlier))
      return false;
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isEarlier(operand.get()))
      continue;
    AffineMap map = op.getMatchingIndexingMap(&operand);
    for (unsigned loop = 0; loop < outer; ++loop)
      if (map.getResult(loop) != getAffineDimExpr(loop, op.getContext()))
        return false;
  }
  return llvm::any_of(op->getOperands(), isEarlier);
}

bool onnxcc::isOneWithEpilogue(ArrayRef<GenericOp> ops) {
  if (ops.size() != 2)
    return ops.size() == 1;
  Structure first = getStructure(ops[0]);
  return first != Structure::Map && first != Structure::Plain &&
         isEpilogueOf(ops[0], ops[1]);
}

bool onnxcc::formsRows(ArrayRef<GenericOp> ops) {
  return getStructure(ops.front()) == Structure::Row &&
         llvm::all_of(llvm::seq<size_t>(1, ops.size()), [&](size_t i) {
           return continuesRows(ops.take_front(i), ops[i]);
         });
}
