//===- ControlFlow.cpp - If and Loop --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/ONNX/Ops/ControlFlow.h"
#include "Families.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

/// The type in which control flow carries a value of the ONNX dialect.
static Type getCarriedType(Lowering &l, Value value) {
  Facts facts = l.getFacts(value);
  return getTensorType(facts.shape, getStorageType(facts.elementType));
}

/// `value`, lowered, as the carried type `type`.
static Value carry(Lowering &l, Value value, Type type) {
  auto carried = cast<ShapedType>(type);
  Tensor tensor = l.getStored(value);
  if (carried.getElementType().isF32())
    tensor = l.convert(tensor, carried.getElementType());
  return l.castTo(tensor.value, carried.getShape());
}

static Value carryUnranked(Lowering &l, Value value) {
  Tensor tensor = l.getStored(value);
  auto ranked = dyn_cast<RankedTensorType>(value.getType());
  if (ranked)
    tensor = l.fill({}, box(l, l.convert(tensor, ranked.getElementType())));
  return tensor.value;
}

/// Lowers the ops of `block`, and gives what it yields.
static FailureOr<OperandRange> lowerBody(Lowering &l, Block &block) {
  if (failed(l.lowerBlock(block))) {
    // The op within the block has reported the cause.
    l.error().abandon();
    return failure();
  }
  l.b.setLoc(block.getParentOp()->getLoc());
  return block.getTerminator()->getOperands();
}

namespace {
/// While it lasts, ops go into a new block. What is lowered or checked there
/// says nothing about the code after it.
class NewBlock {
public:
  NewBlock(Lowering &l, Region &region, TypeRange types = {})
      : guard(l.b), lowered(l), assumed(l.analysis.dims),
        block(l.b.createBlock(&region, {}, types,
                              SmallVector(types.size(), l.b.getLoc()))) {}

  ValueRange getArguments() const { return block->getArguments(); }

private:
  OpBuilder::InsertionGuard guard;
  Lowering::Scope lowered;
  DimContext::Scope assumed;
  Block *block;
};
} // namespace

static void lowerIf(IfOp op, Lowering &l) {
  auto results = llvm::filter_to_vector(ValueRange(op.getResults()), isPresent);
  SmallVector<Type> types = llvm::map_to_vector(
      results, [&](Value result) { return getCarriedType(l, result); });
  Value condition = l.getScalar(op.getCond()).getValue();
  Condition holds = l.getPlan<Condition>();
  auto branch =
      scf::IfOp::create(l.b, l.b.getLoc(), types, condition,
                        /*addThenBlock=*/false, /*addElseBlock=*/false);
  for (auto [from, to] :
       {std::pair(&op.getThenBranch(), &branch.getThenRegion()),
        std::pair(&op.getElseBranch(), &branch.getElseRegion())}) {
    NewBlock block(l, *to);
    l.analysis.dims.assume(from == &op.getThenBranch() ? holds : !holds);
    FailureOr<OperandRange> yielded = lowerBody(l, from->front());
    if (failed(yielded))
      return;
    SmallVector<Value> passed;
    for (auto [value, result] : llvm::zip_equal(*yielded, op.getResults()))
      if (isPresent(result))
        passed.push_back(isa<UnrankedTensorType>(result.getType())
                             ? carryUnranked(l, value)
                             : carry(l, value, types[passed.size()]));
    scf::YieldOp::create(l.b, l.b.getLoc(), passed);
  }
  for (auto [result, lowered] : llvm::zip_equal(results, branch.getResults()))
    l.bind(result, lowered);
}

//===----------------------------------------------------------------------===//
// Loop
//===----------------------------------------------------------------------===//

namespace {
/// A scan output. The loop carries its elements as a vector that grows, and
/// then the extents of an item.
class Stack {
public:
  Stack(Lowering &l, unsigned result)
      : l(l), result(result), shape(l.getResultShape(result)) {}

  unsigned getResult() const { return result; }
  /// The state before the first iteration.
  SmallVector<Value> start() const;
  /// Takes the state from the front of `values`, and gives the next one.
  SmallVector<Value> append(ValueRange &values, const Tensor &item,
                            Scalar isFirst) const;
  /// Takes the last state likewise, and sets the result.
  void finish(ValueRange &values) const;

private:
  ValueRange take(ValueRange &values) const {
    ValueRange state = values.take_front(shape.size());
    values = values.drop_front(shape.size());
    return state;
  }

  Lowering &l;
  unsigned result;
  Shape shape;
};
} // namespace

SmallVector<Value> Stack::start() const {
  // If the size is known, the vector starts in memory that will hold it all.
  Dim size = product(shape);
  Value zero = l.index(0).getValue();
  OpFoldResult origin = l.b.getIndexAttr(0), step = l.b.getIndexAttr(1);
  OpFoldResult capacity = l.index(l.isDefined(size) ? size : 0).getValue();
  Value room = tensor::EmptyOp::create(l.b, l.b.getLoc(), capacity,
                                       getStorageType(l.getResultType(result)));
  SmallVector<Value> state(shape.size(), zero);
  state[0] = tensor::ExtractSliceOp::create(l.b, l.b.getLoc(), room, origin,
                                            OpFoldResult(zero), step);
  return state;
}

SmallVector<Value> Stack::append(ValueRange &values, const Tensor &item,
                                 Scalar isFirst) const {
  ValueRange state = take(values);
  SmallVector<Value> next(state);
  for (auto [axis, extent] : llvm::enumerate(item.shape)) {
    if (l.isDefined(shape[axis + 1]))
      continue;
    Scalar now = l.index(extent), before(l.b, state[axis + 1], now.getType());
    l.check(isFirst | (now == before),
            "output " + Twine(result) + " stacks items whose extent at axis " +
                Twine(axis) + " changes from {0} to {1}",
            {before, now});
    next[axis + 1] = now.getValue();
  }
  Tensor flat = l.reshape(item, {product(item.shape)});
  next[0] = tensor::ConcatOp::create(l.b, l.b.getLoc(), 0,
                                     ValueRange{state[0], flat.value});
  return next;
}

void Stack::finish(ValueRange &values) const {
  ValueRange state = take(values);
  for (auto [extent, value] : llvm::drop_begin(llvm::zip_equal(shape, state)))
    l.define(extent, {l.b, value, value.getType()});
  Dim size = product(shape);
  Type type = l.getResultType(result);
  Value flat = l.castTo(state[0], getTensorType({size}, type).getShape());
  l.setResult({flat, {size}, type}, result);
}

static bool isBox(Value value) {
  return isPresent(value) && !isa<RankedTensorType>(value.getType());
}

static bool makesBoxes(Block &body) {
  return body
      .walk([](Operation *op) {
        return llvm::any_of(op->getResults(), isBox) ? WalkResult::interrupt()
                                                     : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Lets the runtime free what the loop has boxed, but for `carried`, which
/// move.
static void keepBoxes(Lowering &l, Scalar mark, ArrayRef<Value *> carried) {
  Type i64 = l.b.getI64Type();
  auto count = static_cast<int64_t>(carried.size());
  SmallVector<Tensor> boxes = {l.empty({0}, i64)};
  for (Value *value : carried)
    boxes.push_back(l.reshape({*value, {}, i64}, {1}));
  Tensor kept = l.empty({count}, i64);
  l.call("onnxccKeepBoxes", l.concat(boxes, 0), kept, {count, mark});
  for (auto [index, value] : llvm::enumerate(carried))
    *value =
        l.fill({}, l.extract(kept, l.index(static_cast<int64_t>(index)))).value;
}

/// The state of the `scf.while` is the number of the iteration, the condition,
/// the carried values that change, and then that of each stack.
static void lowerLoop(LoopOp op, Lowering &l) {
  const auto &plan = l.getPlan<LoopPlan>();
  Block &body = op.getBody().front();
  auto carried = body.getArguments().drop_front(2);
  auto scalar = [&](Value value) {
    return Scalar(l.b, value, value.getType());
  };

  SmallVector<Value> initial = getValues({l.index(0), l.truth(plan.starts)});
  // What the body only hands on stays outside, where weights can be packed.
  SmallVector<unsigned> changing;
  for (auto [index, value, argument] :
       llvm::enumerate(op.getVInitial(), carried)) {
    Value start = carry(l, value, getCarriedType(l, argument));
    if (body.getTerminator()->getOperand(index + 1) == argument) {
      l.bind(argument, start);
      l.bind(op.getResult(index), start);
    } else {
      changing.push_back(index);
      initial.push_back(start);
    }
  }
  SmallVector<Stack, 2> stacks;
  for (unsigned result = carried.size(); result < op.getNumResults(); ++result)
    if (l.hasResult(result))
      initial.append(stacks.emplace_back(l, result).start());
  Scalar limit = l.index(plan.limit.value_or(INT64_MAX));

  std::optional<Scalar> mark;
  if (makesBoxes(body))
    mark = l.call("onnxccMarkBoxes", Scalars());
  auto loop = scf::WhileOp::create(l.b, l.b.getLoc(),
                                   ValueRange(initial).getTypes(), initial);
  {
    NewBlock block(l, loop.getBefore(), loop.getResultTypes());
    ValueRange state = block.getArguments();
    Scalar goesOn = scalar(state[1]) & (scalar(state[0]) < limit);
    scf::ConditionOp::create(l.b, l.b.getLoc(), goesOn.getValue(), state);
  }
  {
    NewBlock block(l, loop.getAfter(), loop.getResultTypes());
    ValueRange state = block.getArguments();
    Scalar iteration = scalar(state[0]);
    l.define(plan.iteration, iteration);
    for (auto [index, lowered] : llvm::zip(changing, state.drop_front(2)))
      l.bind(carried[index], lowered);
    FailureOr<OperandRange> yielded = lowerBody(l, body);
    if (failed(yielded))
      return;

    SmallVector<Value> next =
        getValues({iteration + 1, l.getScalar(yielded->front())});
    for (unsigned index : changing)
      next.push_back(
          carry(l, (*yielded)[index + 1], state[next.size()].getType()));
    state = state.drop_front(next.size());
    for (const Stack &stack : stacks)
      next.append(stack.append(state,
                               l.getStored((*yielded)[stack.getResult() + 1]),
                               iteration == 0));
    if (mark) {
      SmallVector<Value *> boxes;
      for (auto [index, value] : llvm::zip(changing, llvm::drop_begin(next, 2)))
        if (isBox(carried[index]))
          boxes.push_back(&value);
      keepBoxes(l, *mark, boxes);
    }
    scf::YieldOp::create(l.b, l.b.getLoc(), next);
  }

  ValueRange state = loop.getResults().drop_front(2);
  for (auto [index, lowered] : llvm::zip(changing, state))
    l.bind(op.getResult(index), lowered);
  l.define(plan.count, scalar(loop.getResult(0)));
  state = state.drop_front(changing.size());
  for (const Stack &stack : stacks)
    stack.finish(state);
}

static void lowerRank(RankOp op, Lowering &l) {
  l.setResult(l.fill({}, l.call("onnxccRankOf", l.getScalar(op.getInput()))));
}

static void lowerRanked(RankedOp op, Lowering &l) {
  if (isa<RankedTensorType>(op.getInput().getType()))
    return l.setResult(l.get(op.getInput()));
  setUnboxed(op, l, l.getScalar(op.getInput()));
}

void onnxcc::to_linalg::populateControlFlowLowerings(Lowerings &table) {
  table.add(lowerIf);
  table.add(lowerLoop);
  table.add(lowerRank);
  table.add(lowerRanked);
}
