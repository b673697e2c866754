//===- ControlFlow.cpp - Shape rules for If and Loop ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A rule gives the arguments of a block their facts, and then has the running
// pass go through the block. What a block yields may have a more precise type
// than the result or the argument that it becomes.
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Dialect/ONNX/Ops/ControlFlow.h"
#include "onnxcc/Support/Text.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

/// For each value that a loop carries, the axes whose extents may change.
static constexpr StringLiteral varyingName = "onnx.varying";

/// The outermost region may belong to no op.
static bool isWithin(Value value, Region &region) {
  Region *around = value.getParentRegion();
  while (around != &region && around->getParentOp())
    if (around = around->getParentRegion(); !around)
      return false;
  return around == &region;
}

namespace {
/// What a block yields. Only a tensor has facts.
struct Yielded {
  Type type;
  std::optional<Facts> facts;
};

/// Tells which extents can be computed outside the regions of an op.
class Outside {
public:
  Outside(Operation *op, Inference &s)
      : op(op), firstInside(s.getAnalysis().dims.getNextId()) {}

  bool knows(Dim dim) {
    return dim.isConstant() ||
           llvm::all_of(dim.getSum()->terms, [&](const Term &term) {
             return llvm::all_of(term.factors,
                                 [&](const Atom *atom) { return knows(atom); });
           });
  }

private:
  bool knows(const Atom *atom) {
    if (atom->kind == Atom::Opaque)
      return atom->id < firstInside;
    if (Value tensor = atom->tensor)
      return llvm::none_of(op->getRegions(), [&](Region &region) {
        return isWithin(tensor, region);
      });
    if (auto found = verdicts.find(atom); found != verdicts.end())
      return found->second;
    bool verdict =
        llvm::all_of(atom->operands, [&](Dim dim) { return knows(dim); });
    return verdicts[atom] = verdict;
  }

  Operation *op;
  unsigned firstInside;
  DenseMap<const Atom *, bool> verdicts;
};
} // namespace

static FailureOr<SmallVector<Yielded>>
inferBlock(Block &block, size_t count, Inference &s,
           Condition holds = Condition::of(true)) {
  DimContext::Scope scope(s.getAnalysis().dims);
  s.getAnalysis().dims.assume(holds);
  if (failed(s.getAnalysis().inferBlock(block)))
    return failure();
  SmallVector<Yielded> results;
  for (Value value : block.getTerminator()->getOperands()) {
    if (!isPresent(value))
      return s.error() << "an output of the subgraph has no value";
    results.push_back({value.getType(), std::nullopt});
    if (isa<RankedTensorType>(value.getType()))
      results.back().facts = s.get(value);
  }
  if (results.size() != count)
    return s.error() << "the subgraph has " << results.size()
                     << " outputs, expected " << count;
  return results;
}

/// The type that holds both `a` and `b`.
static FailureOr<Type> join(Inference &s, Type a, Type b, const Twine &what,
                            StringRef first, StringRef second) {
  Type type = joinTypes(a, b);
  if (!type)
    return s.error() << what << " has type " << describeType(a) << " " << first
                     << ", but " << describeType(b) << " " << second;
  return type;
}

/// Whether `general` is `special` where `holds` does.
static bool becomes(Dim general, Dim special, Condition holds, Inference &s) {
  DimContext &dims = s.getAnalysis().dims;
  DimContext::Scope scope(dims);
  dims.assume(holds);
  return dims.simplify(general).isSame(special);
}

static LogicalResult inferIf(IfOp op, Inference &s) {
  Condition holds = s.getInteger(op.getCond(), "cond") != 0;
  s.setPlan(holds);
  Outside outside(op, s);
  size_t count = op.getNumResults();
  auto yes = inferBlock(op.getThenBranch().front(), count, s, holds);
  auto no = inferBlock(op.getElseBranch().front(), count, s, !holds);
  if (failed(yes) || failed(no))
    return failure();
  for (auto [index, a, b] : llvm::enumerate(*yes, *no)) {
    FailureOr<Type> type = join(s, a.type, b.type, "output " + Twine(index),
                                "in then_branch", "in else_branch");
    if (failed(type))
      return failure();
    auto unranked = dyn_cast<UnrankedTensorType>(*type);
    if (failed(unranked ? s.setUnranked(unranked.getElementType(), index)
                        : s.setResultType(*type, index)))
      return failure();
    if (unranked || !a.facts || !b.facts || !isPresent(op.getResult(index)))
      continue;
    Shape shape = s.get(op.getResult(index)).shape;
    for (auto [dim, x, y] : llvm::zip(shape, a.facts->shape, b.facts->shape)) {
      if (outside.knows(y) && (x.isSame(y) || becomes(y, x, holds, s)))
        dim = y;
      else if (outside.knows(x) && becomes(x, y, !holds, s))
        dim = x;
    }
    (void)s.setResult(shape, a.facts->elementType, index);
  }
  return success();
}

static void addRankedTypes(Value tensor, int64_t highest,
                           std::map<int64_t, Type> &types,
                           DenseSet<Value> &visited) {
  auto add = [&](RankedTensorType type) {
    Type &known = types[type.getRank()];
    known = known ? joinTypes(known, type) : type;
  };
  if (!visited.insert(tensor).second)
    return;
  if (auto ranked = dyn_cast<RankedTensorType>(tensor.getType()))
    return add(ranked);
  if (auto branch = tensor.getDefiningOp<IfOp>()) {
    for (Region &region : branch->getRegions())
      addRankedTypes(region.front().back().getOperand(
                         cast<OpResult>(tensor).getResultNumber()),
                     highest, types, visited);
    return;
  }
  for (int64_t rank = 0; rank <= highest; ++rank)
    add(cast<TensorType>(tensor.getType())
            .clone(SmallVector<int64_t>(rank, ShapedType::kDynamic)));
}

SmallVector<RankedTensorType> onnxcc::getRankedTypes(Value tensor,
                                                     int64_t highest) {
  std::map<int64_t, Type> types;
  DenseSet<Value> visited;
  addRankedTypes(tensor, highest, types, visited);
  return llvm::map_to_vector(llvm::make_second_range(types), [](Type type) {
    return cast<RankedTensorType>(type);
  });
}

static LogicalResult inferRank(RankOp op, Inference &s) {
  LogicalResult result = s.setResult({}, Builder(op).getI64Type());
  if (auto type = dyn_cast<RankedTensorType>(op.getInput().getType()))
    s.setContents(Dims{type.getRank()});
  return result;
}

static LogicalResult inferRanked(RankedOp op, Inference &s) {
  int64_t rank = op.getRankAttr().getInt();
  if (rank < 0 || rank > static_cast<int64_t>(maxRank))
    return s.error() << "rank is " << rank << ", expected 0 to " << maxRank;
  if (isa<RankedTensorType>(op.getInput().getType())) {
    Facts x = s.get(op.getInput());
    return failed(s.checkRank(x, "a tensor", rank, rank))
               ? failure()
               : s.setResult(x.shape, x.elementType);
  }
  for (RankedTensorType type : getRankedTypes(op.getInput(), rank))
    if (type.getRank() == rank)
      return s.setResultType(type);
  return s.error() << "a tensor never has rank " << rank;
}

namespace {
/// A value that a loop carries, as it is in any iteration.
struct Carried {
  Type type;
  /// As it enters the loop.
  std::optional<Facts> facts;
  SmallVector<int64_t> varying;

  void describe(Value value, Inference &s) const {
    if (!facts)
      return value.setType(type);
    Shape shape = facts->shape;
    for (int64_t axis : varying)
      shape[axis] = s.getAnalysis().dims.createSize(value, axis);
    value.setType(getTensorType(shape, facts->elementType));
    s.getAnalysis().set(value, {shape, facts->elementType, std::nullopt});
  }

  /// Makes room for `next`. Gives whether that changed anything.
  bool widen(const Yielded &next, size_t index, Inference &s) {
    FailureOr<Type> joined =
        join(s, type, next.type, "carried value " + Twine(index),
             "before an iteration", "after it");
    if (failed(joined))
      return false;
    if (isa<UnrankedTensorType>(*joined)) {
      s.error() << "carried value " << index << " changes its rank";
      return false;
    }
    if (!facts || !next.facts)
      return std::exchange(type, *joined) != *joined;
    size_t before = varying.size();
    ShapeAnalysis &analysis = s.getAnalysis();
    for (int64_t axis = 0; axis < facts->rank(); ++axis) {
      if (llvm::is_contained(varying, axis))
        continue;
      Dim first = facts->shape[axis], later = next.facts->shape[axis];
      analysis.meet(first, later);
      if (!(analysis.dims.simplify(first) == analysis.dims.simplify(later))
               .isTrue())
        varying.push_back(axis);
    }
    return varying.size() != before;
  }
};
} // namespace

/// What an earlier pass found out holds from the start.
static SmallVector<Carried> getCarried(LoopOp op, Inference &s) {
  auto known = op->getAttrOfType<ArrayAttr>(varyingName);
  SmallVector<Carried> carried;
  for (auto [index, initial] : llvm::enumerate(op.getVInitial())) {
    Carried &value = carried.emplace_back();
    value.type = s.getAnalysis().rebuildsBlocks
                     ? initial.getType()
                     : op.getBody().getArgument(index + 2).getType();
    if (!isa<RankedTensorType>(initial.getType()))
      continue;
    value.facts = s.get(initial);
    if (known && index < known.size())
      if (auto axes = dyn_cast<DenseI64ArrayAttr>(known[index]))
        for (int64_t axis = 0; axis < value.facts->rank(); ++axis)
          if (llvm::is_contained(axes.asArrayRef(), axis))
            value.varying.push_back(axis);
  }
  return carried;
}

/// Infers the body until what it yields fits what it was given.
static FailureOr<SmallVector<Yielded>>
inferBody(LoopOp op, MutableArrayRef<Carried> carried, Dim iteration,
          Inference &s) {
  Block &body = op.getBody().front();
  auto describe = [&](Value argument, unsigned bits, Dim value) {
    Type type = IntegerType::get(op.getContext(), bits);
    argument.setType(getTensorType({}, type));
    s.getAnalysis().set(argument, {{}, type, Dims{value}});
  };
  describe(body.getArgument(0), 64, iteration);
  // The body runs only while the condition holds.
  describe(body.getArgument(1), 1, 1);
  while (true) {
    for (auto [value, argument] :
         llvm::zip(carried, body.getArguments().drop_front(2)))
      value.describe(argument, s);
    auto results = inferBlock(body, op.getNumResults() + 1, s);
    if (failed(results))
      return failure();
    bool changed = false;
    for (auto [index, value] : llvm::enumerate(carried))
      changed |= value.widen((*results)[index + 1], index, s);
    if (changed && !s.getAnalysis().rebuildsBlocks)
      s.error() << "a carried value changes more extents than " << varyingName
                << " says";
    if (s.hasFailed())
      return failure();
    if (!changed)
      return results;
  }
}

/// The number of iterations, unless the body decides it.
static std::optional<Dim> getCount(const LoopPlan &plan, const Facts &goesOn) {
  if (!plan.limit || !goesOn.contents || !goesOn.contents->front().is(1))
    return std::nullopt;
  return select(plan.starts, *plan.limit, 0);
}

static LogicalResult inferLoop(LoopOp op, Inference &s) {
  size_t numCarried = op.getVInitial().size();
  if (op.getBody().getNumArguments() != numCarried + 2)
    return s.error() << "body has " << op.getBody().getNumArguments()
                     << " inputs, expected " << numCarried + 2;
  if (op.getNumResults() < numCarried)
    return s.error() << "has " << op.getNumResults()
                     << " outputs, expected at least " << numCarried;
  SmallVector<Carried> carried = getCarried(op, s);
  Outside outside(op, s);
  LoopPlan plan = {s.createExtent(), Condition::of(true), std::nullopt, 0};
  if (isPresent(op.getCond()))
    plan.starts = s.getInteger(op.getCond(), "cond") != 0;
  if (isPresent(op.getM()))
    plan.limit = max(s.getInteger(op.getM(), "M"), 0);
  auto results = inferBody(op, carried, plan.iteration, s);
  if (failed(results))
    return failure();
  std::optional<Facts> goesOn = results->front().facts;
  if (!goesOn || goesOn->rank() != 0 || !goesOn->elementType.isInteger(1))
    return s.error() << "the body's first output has type "
                     << describeType(results->front().type)
                     << ", expected one bool";

  Builder builder(op);
  SmallVector<Attribute> varying;
  for (auto [value, result] : llvm::zip(carried, op.getResults())) {
    value.describe(result, s);
    varying.push_back(builder.getDenseI64ArrayAttr(value.varying));
  }
  if (llvm::any_of(carried, [](Carried &x) { return !x.varying.empty(); }))
    op->setAttr(varyingName, builder.getArrayAttr(varying));

  plan.count = getCount(plan, *goesOn).value_or(s.createExtent());
  s.setPlan(plan);
  for (size_t index = numCarried; index < op.getNumResults(); ++index) {
    const Yielded &item = (*results)[index + 1];
    if (!item.facts)
      return s.error() << "scan output " << index - numCarried << " has type "
                       << describeType(item.type) << ", expected a tensor";
    Shape shape = {plan.count};
    for (Dim dim : item.facts->shape)
      shape.push_back(outside.knows(dim) ? dim : s.createExtent());
    (void)s.setResult(shape, item.facts->elementType, index);
  }
  return success();
}

static LogicalResult inferCheck(CheckOp op, Inference &s) {
  Dims values;
  for (Value value : op.getValues())
    values.push_back(s.getInteger(value, "a value"));
  std::string message = llvm::join(
      llvm::map_to_vector(llvm::split(op.getMessage(), '"'),
                          [](StringRef part) { return escapeText(part); }),
      "\"");
  // Any other brace would be taken for a placeholder too.
  for (auto [position, c] : llvm::enumerate(message)) {
    StringRef rest = StringRef(message).drop_front(position + 1);
    size_t index = 0;
    if (c == '{' && (rest.consumeInteger(10, index) || index >= values.size() ||
                     !rest.starts_with('}')))
      c = '(';
  }
  // In the first form, what the condition says is known from here on.
  Dim holds = s.getInteger(op.getCondition(), "the condition");
  s.require((holds >= 0 && holds <= 1).isTrue() ? Condition{holds} : holds != 0,
            message, values);
  return success();
}

void onnxcc::populateControlFlowRules(ShapeRules &rules) {
  rules.add<CheckOp, inferCheck>();
  rules.add<IfOp, inferIf>();
  rules.add<LoopOp, inferLoop>();
  rules.add<RankOp, inferRank>();
  rules.add<RankedOp, inferRanked>();
}
