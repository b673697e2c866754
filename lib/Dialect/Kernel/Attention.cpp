//===- Attention.cpp - Stages that skip masked keys -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Kernel/Attention.h"

#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Kernel/Structure.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

static Value getYielded(GenericOp op) {
  return op.getBody()->getTerminator()->getOperand(0);
}

static Operation *getProducer(Value tensor) {
  if (auto group = tensor.getDefiningOp<kernel::GroupOp>())
    tensor = group.getBody()->getTerminator()->getOperand(0);
  return tensor.getDefiningOp();
}

/// The generic from which the body's argument `element` of `op` is read, each
/// element at its own position.
static Operation *getSource(GenericOp op, Value element) {
  auto argument = dyn_cast<BlockArgument>(element);
  if (!argument || argument.getOwner() != op.getBody())
    return nullptr;
  OpOperand *operand = op.getMatchingOpOperand(argument);
  AffineMap map = op.getMatchingIndexingMap(operand);
  if (map !=
      AffineMap::getMultiDimIdentityMap(op.getNumLoops(), op.getContext())
          .getMajorSubMap(map.getNumResults()))
    return nullptr;
  return getProducer(operand->get());
}

/// How the result of `op` follows its operands, whose directions are given. A
/// value that does not depend on the score has 0.
static std::optional<int> followDirections(Operation &op,
                                           ArrayRef<int> directions) {
  int first = directions.front(), last = directions.back();
  APFloat factor(0.0);
  if (isa<math::TanhOp, arith::ExtFOp, arith::TruncFOp>(op))
    return first;
  if (isa<arith::SubFOp>(op))
    last = -last;
  if (isa<arith::SelectOp>(op) && std::exchange(first, directions[1]) != 0)
    return std::nullopt;
  if (isa<arith::AddFOp, arith::SubFOp, arith::MaximumFOp, arith::MinimumFOp,
          arith::SelectOp>(op) &&
      first * last >= 0)
    return first != 0 ? first : last;
  if ((isa<arith::MulFOp>(op) || (isa<arith::DivFOp>(op) && last == 0)) &&
      matchPattern(op.getOperand(last == 0), m_ConstantFloat(&factor)))
    return (first + last) * (factor.isNegative() ? -1 : 1);
  return std::nullopt;
}

/// As `Attention::direction`, or 0 if it is not known.
static int findDirection(GenericOp scores, GenericOp mask) {
  DenseMap<Value, int> directions;
  for (OpOperand &use : scores->getUses()) {
    Value argument = mask.getMatchingBlockArgument(&use);
    if (getSource(mask, argument) != scores)
      return 0;
    directions[argument] = 1;
  }
  for (Operation &op : mask.getBody()->without_terminator()) {
    SmallVector<int> given = llvm::map_to_vector(
        op.getOperands(), [&](Value x) { return directions.lookup(x); });
    if (llvm::all_of(given, [](int direction) { return direction == 0; }))
      continue;
    std::optional<int> direction = followDirections(op, given);
    if (!direction)
      return 0;
    directions[op.getResult(0)] = *direction;
  }
  return directions.lookup(getYielded(mask));
}

static bool variesWithKeys(GenericOp mask) {
  unsigned key = mask.getNumLoops() - 1;
  return mask.hasIndexSemantics() ||
         llvm::count_if(mask.getIndexingMapsArray(), [&](AffineMap map) {
           return map.isFunctionOfDim(key);
         }) > 2;
}

/// Whether `op` combines the rows of `source` by `Combiner`.
template <typename Combiner>
static bool combinesRows(GenericOp op, GenericOp source) {
  return op.getNumReductionLoops() == 1 &&
         op.getBody()->getOperations().size() == 2 &&
         isa_and_nonnull<Combiner>(getCombiner(op)) &&
         op.getNumDpsInputs() == 1 &&
         !op.getBody()->getArgument(0).use_empty() &&
         getSource(op, op.getBody()->getArgument(0)) == source;
}

/// Whether `value` is zero where `powers` is. They are divided by their total,
/// or multiplied by its inverse: `norm` is the one that `Scale` takes.
template <typename Scale>
static bool keepsZero(GenericOp op, Value value, GenericOp powers,
                      GenericOp norm, int depth = 4) {
  Operation *last = value.getDefiningOp();
  if (isa_and_nonnull<Scale>(last))
    return getSource(op, last->getOperand(0)) == powers &&
           getSource(op, last->getOperand(1)) == norm;
  if (depth == 0 ||
      !isa_and_nonnull<arith::ExtFOp, arith::SelectOp, arith::TruncFOp>(last))
    return matchPattern(value, m_AnyZeroFloat());
  return llvm::all_of(last->getOperands().take_back(2), [&](Value operand) {
    return keepsZero<Scale>(op, operand, powers, norm, depth - 1);
  });
}

static bool isSoftmax(ArrayRef<GenericOp> ops, GenericOp scores) {
  if (ops.size() != 4 && ops.size() != 5)
    return false;
  GenericOp most = ops[0], powers = ops[1], total = ops[2], last = ops.back();
  auto exp = getYielded(powers).getDefiningOp<math::ExpOp>();
  auto below = exp ? exp.getOperand().getDefiningOp<arith::SubFOp>() : nullptr;
  if (!below || !combinesRows<arith::MaximumFOp>(most, scores) ||
      getSource(powers, below.getLhs()) != scores ||
      getSource(powers, below.getRhs()) != most ||
      !combinesRows<arith::AddFOp>(total, powers))
    return false;
  if (ops.size() == 4)
    return keepsZero<arith::DivFOp>(last, getYielded(last), powers, total);
  GenericOp scale = ops[3];
  auto inverse = getYielded(scale).getDefiningOp<arith::DivFOp>();
  return inverse && matchPattern(inverse.getLhs(), m_OneFloat()) &&
         getSource(scale, inverse.getRhs()) == total &&
         keepsZero<arith::MulFOp>(last, getYielded(last), powers, scale);
}

static bool multipliesFloats(GenericOp op) {
  return getStructure(op) == Structure::Contraction && isFloatSum(op) &&
         !hasPackableWeights(op) && op.getNumReductionLoops() == 1;
}

/// Whether `op` sums along the last axis of `weights`.
static bool sumsOverKeys(GenericOp op, GenericOp weights) {
  OpOperand &scalars = op->getOpOperand(1 - getVectorInput(op));
  AffineMap map = op.getMatchingIndexingMap(&scalars);
  return getProducer(scalars.get()) == weights &&
         map.isProjectedPermutation() &&
         map.getDimPosition(map.getNumResults() - 1) + 1 == op.getNumLoops() &&
         scalars.get().hasOneUse();
}

std::optional<Attention> Attention::find(ArrayRef<ArrayRef<GenericOp>> stages) {
  for (size_t i = 0; i + 2 < stages.size(); ++i) {
    if (stages[i].size() != 2)
      continue;
    Attention found{i,
                    stages[i][0],
                    stages[i][1],
                    stages[i + 1],
                    stages[i + 2].front(),
                    stages[i + 2].size() > 1 ? stages[i + 2][1] : GenericOp(),
                    0};
    if (!multipliesFloats(found.scores) || !multipliesFloats(found.sums) ||
        !getYielded(found.mask).getType().isF32() ||
        !variesWithKeys(found.mask) || !isSoftmax(found.softmax, found.mask) ||
        !sumsOverKeys(found.sums, found.softmax.back()))
      continue;
    found.direction = findDirection(found.scores, found.mask);
    if (found.direction != 0)
      return found;
  }
  return std::nullopt;
}
