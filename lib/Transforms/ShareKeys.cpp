//===- ShareKeys.cpp - Read the keys and values of a cache in place -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Exporters repeat each head of a cache for the queries that share it. The
// heads of the queries are split into groups instead, from the last product of
// an attention back to its first, so that a group's heads are rows of one
// product.
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Kernel/Extents.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"

namespace onnxcc {
#define GEN_PASS_DEF_SHAREKEYS
#include "onnxcc/Transforms/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;
using tensor::CollapseShapeOp;
using tensor::ExpandShapeOp;
using tensor::ExtractSliceOp;

static RankedTensorType getType(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

static Value getYielded(GenericOp op) {
  return op.getBody()->getTerminator()->getOperand(0);
}

/// Whether `op` computes each element from one of a single input.
static bool isUnary(GenericOp op) {
  return op && op.getNumDpsInputs() == 1 && op.getNumResults() == 1 &&
         op.getIndexingMapsArray().back().isIdentity() &&
         op.getOutputs()[0].getDefiningOp<tensor::EmptyOp>() &&
         isa<TensorType>(op.getInputs()[0].getType()) &&
         !op.hasIndexSemantics();
}

/// Whether `op` is a product of two tensors that a call computes.
static bool multipliesActivations(GenericOp op) {
  return op.getNumResults() == 1 && op.getNumDpsInputs() == 2 &&
         op.getNumReductionLoops() != 0 && isSumOfProducts(op) &&
         llvm::none_of(op.getInputs(), [](Value input) {
           return isa_and_present<arith::ConstantOp, kernel::DequantizeOp>(
               input.getDefiningOp());
         });
}

//===----------------------------------------------------------------------===//
// Scales
//===----------------------------------------------------------------------===//

/// What `tensor` only rearranges, or null.
static Value getMoved(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  auto generic = dyn_cast_or_null<GenericOp>(op);
  bool moves = isUnary(generic)
                   ? getYielded(generic) == generic.getBody()->getArgument(0)
                   : isa_and_present<CollapseShapeOp, ExpandShapeOp,
                                     ExtractSliceOp, tensor::CastOp>(op);
  return moves ? op->getOperand(0) : Value();
}

/// Scaling a cache is a pass over all of it, so the queries take its factor.
static void moveScale(GenericOp product) {
  Value keys = product.getInputs()[1];
  while (keys.hasOneUse() && getMoved(keys))
    keys = getMoved(keys);
  auto scale = keys.getDefiningOp<GenericOp>();
  if (!isUnary(scale) || !keys.hasOneUse() ||
      getElementTypeOrSelf(keys) !=
          getElementTypeOrSelf(product.getInputs()[0]) ||
      getElementTypeOrSelf(keys).getIntOrFloatBitWidth() < 32)
    return;
  auto times = getYielded(scale).getDefiningOp<arith::MulFOp>();
  FloatAttr factor;
  // No query then overflows, and only tiny ones lose a few bits.
  constexpr double least = 1.0 / 256;
  if (!times || times.getLhs() != scale.getBody()->getArgument(0) ||
      !matchPattern(times.getRhs(), m_Constant(&factor)) ||
      !(factor.getValueAsDouble() >= least && factor.getValueAsDouble() <= 1))
    return;
  Value cache = scale.getInputs()[0];
  while (getMoved(cache))
    cache = getMoved(cache);
  if (!isa<BlockArgument>(cache) && !cache.getDefiningOp<tensor::ConcatOp>())
    return;

  times.replaceAllUsesWith(times.getLhs());
  ImplicitLocOpBuilder b(scale.getLoc(), product);
  Value queries = product.getInputs()[0];
  Value empty = tensor::EmptyOp::create(b, createExtents(b, queries),
                                        getElementTypeOrSelf(queries));
  int64_t rank = getType(queries).getRank();
  auto scaled = GenericOp::create(
      b, empty.getType(), queries, empty,
      SmallVector(2, b.getMultiDimIdentityMap(rank)),
      SmallVector(rank, utils::IteratorType::parallel),
      [&](OpBuilder &, Location, ValueRange x) {
        linalg::YieldOp::create(
            b, Value(arith::MulFOp::create(
                   b, x[0], arith::ConstantOp::create(b, factor))));
      });
  product->setOperand(0, scaled.getResult(0));
}

//===----------------------------------------------------------------------===//
// Heads
//===----------------------------------------------------------------------===//

/// Whether `op` takes all of `axis`.
static bool keepsAxis(ExtractSliceOp op, unsigned axis) {
  return op && op.getSourceType().getRank() == op.getType().getRank() &&
         !op.getType().isDynamicDim(axis) &&
         op.getType().getDimSize(axis) == op.getSourceType().getDimSize(axis) &&
         isOneInteger(op.getMixedStrides()[axis]);
}

/// The axis of its input that `axis` of the unary `op` follows.
static std::optional<unsigned> getInputAxis(GenericOp op, unsigned axis) {
  AffineMap map = op.getIndexingMapsArray().front();
  if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
    return std::nullopt;
  return map.getResultPosition(getAffineDimExpr(axis, op.getContext()));
}

/// How many neighbours along `axis` are known to be copies of each other.
static int64_t countCopies(Value tensor, unsigned axis) {
  if (getType(tensor).isDynamicDim(axis))
    return 1;
  if (auto slice = tensor.getDefiningOp<ExtractSliceOp>())
    return keepsAxis(slice, axis) ? countCopies(slice.getSource(), axis) : 1;
  if (auto map = tensor.getDefiningOp<GenericOp>()) {
    std::optional<unsigned> source =
        isUnary(map) ? getInputAxis(map, axis) : std::nullopt;
    return source ? countCopies(map.getInputs()[0], *source) : 1;
  }
  auto merge = tensor.getDefiningOp<CollapseShapeOp>();
  if (!merge || merge.getReassociationIndices()[axis].size() != 2)
    return 1;
  unsigned inner = merge.getReassociationIndices()[axis].back();
  auto repeat = merge.getSrc().getDefiningOp<GenericOp>();
  return isUnary(repeat) &&
                 !repeat.getIndexingMapsArray().front().isFunctionOfDim(inner)
             ? std::max<int64_t>(merge.getSrcType().getDimSize(inner), 1)
             : 1;
}

namespace {

/// An axis as groups of `members`.
struct Split {
  unsigned axis;
  int64_t members;

  Split along(unsigned other) const { return {other, members}; }
  bool operator==(const Split &other) const {
    return axis == other.axis && members == other.members;
  }
};

class HeadSplitter {
public:
  explicit HeadSplitter(MLIRContext *context)
      : b(UnknownLoc::get(context), context) {}

  /// Splits the result of a product whose second operand has copies.
  void start(GenericOp op);
  /// Splits `op` too, if all its users split its result alike.
  void hoist(GenericOp op);

private:
  SmallVector<ReassociationIndices> getGroups(Value tensor, Split split);
  SmallVector<OpFoldResult> getSizes(Value tensor, Split split);
  Value expand(Value tensor, Split split);
  Value dropCopies(Value tensor, Split split);
  Value rebuild(GenericOp op, Split split);

  ImplicitLocOpBuilder b;
  DenseMap<Operation *, Split> splits;
};

struct ShareKeysPass : onnxcc::impl::ShareKeysBase<ShareKeysPass> {
  void runOnOperation() override;
};

} // namespace

SmallVector<ReassociationIndices> HeadSplitter::getGroups(Value tensor,
                                                          Split split) {
  SmallVector<ReassociationIndices> groups;
  for (int64_t axis : llvm::seq(getType(tensor).getRank()))
    groups.push_back({axis + (axis > split.axis)});
  groups[split.axis].push_back(split.axis + 1);
  return groups;
}

SmallVector<OpFoldResult> HeadSplitter::getSizes(Value tensor, Split split) {
  SmallVector<OpFoldResult> sizes = createExtents(b, tensor);
  sizes[split.axis] = b.getIndexAttr(split.members);
  sizes.insert(
      &sizes[split.axis],
      b.getIndexAttr(getType(tensor).getDimSize(split.axis) / split.members));
  return sizes;
}

Value HeadSplitter::expand(Value tensor, Split split) {
  if (tensor.getDefiningOp<tensor::EmptyOp>())
    return tensor::EmptyOp::create(b, getSizes(tensor, split),
                                   getElementTypeOrSelf(tensor));
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>())
    return linalg::FillOp::create(b, fill.value(), expand(fill.output(), split))
        .getResult(0);
  SmallVector<int64_t> shape(getType(tensor).getShape());
  shape[split.axis] /= split.members;
  shape.insert(shape.begin() + split.axis + 1, split.members);
  auto op =
      ExpandShapeOp::create(b, getType(tensor).clone(shape), tensor,
                            getGroups(tensor, split), getSizes(tensor, split));
  splits.try_emplace(op, split);
  return op;
}

/// `tensor` with one of each run of copies, as `countCopies` finds them.
Value HeadSplitter::dropCopies(Value tensor, Split split) {
  SmallVector<int64_t> shape(getType(tensor).getShape());
  int64_t extent = shape[split.axis] /= split.members;
  RankedTensorType type = getType(tensor).clone(shape);
  if (auto slice = tensor.getDefiningOp<ExtractSliceOp>()) {
    SmallVector<OpFoldResult> sizes = slice.getMixedSizes();
    sizes[split.axis] = b.getIndexAttr(extent);
    return ExtractSliceOp::create(b, type, dropCopies(slice.getSource(), split),
                                  slice.getMixedOffsets(), sizes,
                                  slice.getMixedStrides());
  }
  auto cloneFor = [&](GenericOp op, Value input, unsigned axis, int64_t size) {
    SmallVector<OpFoldResult> sizes = createExtents(b, op.getResult(0));
    sizes[axis] = b.getIndexAttr(size);
    Value empty = tensor::EmptyOp::create(b, sizes, type.getElementType());
    Operation *copy = b.clone(*op);
    copy->setOperands({input, empty});
    copy->getResult(0).setType(empty.getType());
    return copy->getResult(0);
  };
  if (auto map = tensor.getDefiningOp<GenericOp>())
    return cloneFor(map,
                    dropCopies(map.getInputs()[0],
                               split.along(*getInputAxis(map, split.axis))),
                    split.axis, extent);
  auto merge = tensor.getDefiningOp<CollapseShapeOp>();
  auto repeat = merge.getSrc().getDefiningOp<GenericOp>();
  SmallVector<ReassociationIndices> groups = merge.getReassociationIndices();
  return CollapseShapeOp::create(
      b, type,
      cloneFor(repeat, repeat.getInputs()[0], groups[split.axis].back(), 1),
      groups);
}

/// `op` with one loop for the groups and one for their members, or null.
Value HeadSplitter::rebuild(GenericOp op, Split split) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (op.getNumResults() != 1 || !llvm::all_of(maps, [](AffineMap map) {
        return map.isProjectedPermutation(/*allowZeroInResults=*/true);
      }))
    return {};
  auto loop = dyn_cast<AffineDimExpr>(maps.back().getResult(split.axis));
  if (!loop)
    return {};
  for (auto [operand, map] : llvm::zip_equal(op->getOperands(), maps))
    if (std::optional<unsigned> axis = map.getResultPosition(loop);
        axis && getType(operand).isDynamicDim(*axis))
      return {};

  unsigned position = loop.getPosition(), numLoops = op.getNumLoops();
  SmallVector<Value> operands(op->getOperands());
  for (auto [operand, map] : llvm::zip_equal(operands, maps)) {
    std::optional<unsigned> axis = map.getResultPosition(loop);
    map = map.shiftDims(1, position + 1);
    map = AffineMap::get(numLoops + 1, 0, map.getResults(), b.getContext());
    if (!axis)
      continue;
    if (multipliesActivations(op) &&
        countCopies(operand, *axis) == split.members) {
      operand = dropCopies(operand, split.along(*axis));
      continue;
    }
    operand = expand(operand, split.along(*axis));
    map = map.insertResult(b.getAffineDimExpr(position + 1), *axis + 1);
  }
  SmallVector<utils::IteratorType> iterators = op.getIteratorTypesArray();
  iterators.insert(iterators.begin() + position, utils::IteratorType::parallel);
  Value init = operands.pop_back_val();
  auto copy =
      GenericOp::create(b, init.getType(), operands, init, maps, iterators);
  copy.getRegion().takeBody(op.getRegion());

  for (linalg::IndexOp index :
       llvm::to_vector(copy.getBody()->getOps<linalg::IndexOp>())) {
    if (index.getDim() > position)
      index.setDim(index.getDim() + 1);
    if (index.getDim() != position)
      continue;
    b.setInsertionPoint(index);
    Value first = arith::MulIOp::create(
        b, linalg::IndexOp::create(b, position),
        arith::ConstantOp::create(b, b.getIndexAttr(split.members)));
    index.replaceAllUsesWith(Value(arith::AddIOp::create(
        b, first, linalg::IndexOp::create(b, position + 1))));
    index.erase();
  }
  return copy.getResult(0);
}

void HeadSplitter::start(GenericOp op) {
  Value keys = op.getInputs()[1], result = op.getResult(0);
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  for (auto [position, loop] : llvm::enumerate(maps[1].getResults())) {
    std::optional<unsigned> axis = maps.back().getResultPosition(loop);
    Split split{axis.value_or(0), countCopies(keys, position)};
    if (!axis || split.members == 1 || getType(result).isDynamicDim(*axis))
      continue;
    b.setLoc(op.getLoc());
    b.setInsertionPoint(op);
    Value grouped = rebuild(op, split);
    if (!grouped)
      return;
    b.setInsertionPoint(op);
    result.replaceAllUsesWith(CollapseShapeOp::create(
        b, result.getType(), grouped, getGroups(result, split)));
    return op.erase();
  }
}

void HeadSplitter::hoist(GenericOp op) {
  SmallVector<Operation *> users(op->getUsers());
  auto isAlike = [&](Operation *user) {
    return splits.contains(user) && user->getBlock() == op->getBlock() &&
           splits.at(user) == splits.at(users.front());
  };
  bool isProduct = op.getNumReductionLoops() != 0 && isSumOfProducts(op);
  if (users.empty() || !llvm::all_of(users, isAlike))
    return multipliesActivations(op) ? start(op) : void();
  if (isProduct && !multipliesActivations(op))
    return;
  b.setLoc(op.getLoc());
  b.setInsertionPoint(op);
  Value grouped = rebuild(op, splits.at(users.front()));
  if (!grouped)
    return;
  for (Operation *user : users) {
    user->getResult(0).replaceAllUsesWith(grouped);
    splits.erase(user);
    user->erase();
  }
  op.erase();
}

void ShareKeysPass::runOnOperation() {
  if (failed(expectStage(getOperation(), Stage::Linalg, Stage::Linalg)))
    return signalPassFailure();
  // What nothing uses would count as a use.
  SmallVector<GenericOp> ops;
  getOperation().walk<WalkOrder::PostOrder, ReverseIterator>(
      [&](Operation *op) {
        if (isOpTriviallyDead(op) && !op->getParentOfType<GenericOp>() &&
            (op->getNumRegions() == 0 || isa<GenericOp>(op)))
          op->erase();
        else if (auto generic = dyn_cast<GenericOp>(op))
          ops.push_back(generic);
      });
  for (GenericOp op : ops)
    if (multipliesActivations(op))
      moveScale(op);
  ops.clear();
  getOperation().walk<WalkOrder::PostOrder, ReverseIterator>(
      [&](GenericOp op) { ops.push_back(op); });
  HeadSplitter splitter(&getContext());
  for (GenericOp op : ops)
    splitter.hoist(op);
}
