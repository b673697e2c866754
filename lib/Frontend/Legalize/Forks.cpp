//===- Forks.cpp - Ranks that depend on a call ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Every typed op has ranked operands. Where a rank depends on a call, the sweep
// forks: it tries what follows for each choice, until the ranks agree again. A
// choice that leads to an error becomes a check with that error's message. The
// others become the branches of an If, whose results are unranked if their
// ranks still differ where the block ends.
//
//===----------------------------------------------------------------------===//

#include "Legalizer.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace onnxcc::legalize {

/// The most copies that are made of any op.
static constexpr int64_t maxCopies = 32;

//===----------------------------------------------------------------------===//
// Attempts
//===----------------------------------------------------------------------===//

Legalizer::Attempt::Attempt(Legalizer &legalizer)
    : legalizer(legalizer), assumed(legalizer.analysis.dims),
      handler(legalizer.builder.getContext(),
              [this](Diagnostic &diagnostic) {
                if (!error)
                  error.emplace(diagnostic.getLocation(), diagnostic.str());
              }),
      outer(std::exchange(legalizer.attempt, this)),
      hadErrors(std::exchange(legalizer.hasErrors, false)),
      hadMetLimit(std::exchange(legalizer.hasMetLimit, false)),
      block(legalizer.builder.getInsertionBlock()),
      last(block->empty() ? nullptr : &block->back()) {}

void Legalizer::Attempt::keep() {
  isKept = true;
  assumed.keep();
}

Legalizer::Attempt::~Attempt() {
  legalizer.attempt = outer;
  legalizer.hasErrors = hadErrors;
  legalizer.hasMetLimit = hadMetLimit;
  if (isKept)
    return;
  Block &dump = legalizer.discarded.emplaceBlock();
  dump.getOperations().splice(dump.end(), block->getOperations(),
                              last ? ++last->getIterator() : block->begin(),
                              block->end());
}

bool Node::attempt(function_ref<bool()> body) {
  if (failed)
    return false;
  Legalizer::Attempt attempt(legalizer);
  bool succeeds = body() && !failed && !attempt.error && !attempt.isUnsupported;
  if (succeeds)
    attempt.keep();
  failed = false;
  return succeeds;
}

//===----------------------------------------------------------------------===//
// Where forks start
//===----------------------------------------------------------------------===//

bool Node::canFork() const {
  return legalizer.current == this && !isOurs() &&
         (type != "Squeeze" || legalizer.limits.forksOnSqueeze);
}

Exprs Node::fork(ArrayRef<Choice> choices) {
  if (std::exchange(failed, true))
    return {};
  Legalizer::Fork fork = {Legalizer::Fork::Results, {}, {}};
  for (const Choice &choice : choices)
    fork.choices.emplace_back(choice.label, choice.condition.getValue());
  legalizer.pendingFork = fork;
  return {};
}

Expr Node::settleRank(Expr x, std::optional<int64_t> usual) {
  if (!x || !isa<UnrankedTensorType>(x.getType()))
    return x;
  int64_t rank = 0;
  for (RankedTensorType type : getRankedTypes(x.getValue(), usual.value_or(1)))
    if (rank = type.getRank(); rank == usual)
      break;
  return emit("Ranked", {x}, {{"rank", rank}});
}

std::optional<Legalizer::Fork> Legalizer::forkOnRank(Operation *op,
                                                     Frame &frame) {
  auto generic = dyn_cast<onnx::NodeOp>(op);
  if ((generic && functions.lookup(generic)) ||
      takesAnyRank(generic ? generic.getOpType()
                           : op->getName().stripDialect()))
    return std::nullopt;
  for (Value operand : op->getOperands()) {
    Value tensor = frame.values.lookup(operand);
    if (!isa<UnrankedTensorType>(tensor.getType()))
      continue;
    Node node(*this, frame.locate(op));
    Expr rank = node.emit("Rank", {node.get(tensor)});
    Fork fork = {Fork::Rank, operand, {}};
    for (RankedTensorType type :
         getRankedTypes(tensor, isa<BlockArgument>(tensor) ? limits.maxInputRank
                                                           : maxTriedRank))
      fork.choices.emplace_back(type.getRank(),
                                equal(rank, type.getRank()).getValue());
    return fork;
  }
  return std::nullopt;
}

bool Legalizer::forkOnLength(Value tensor) {
  auto [op, frame] = origin;
  if (!current || pendingFork)
    return false;
  // An expansion may have converted the operand, or added to it.
  Dim length = analysis.get(tensor).shape.back();
  Value operand;
  for (Value candidate : op->getOperands()) {
    Value given = frame->values.lookup(candidate);
    auto type = dyn_cast<RankedTensorType>(given.getType());
    if (type && type.getRank() > 0 &&
        (analysis.get(given).shape.back() - length).isConstant() &&
        (!operand || frame->values.lookup(operand) != tensor))
      operand = candidate;
  }
  if (!operand)
    return false;
  Node node(*this, current->loc);
  Expr size = node.get(frame->values.lookup(operand)).size(-1);
  Fork fork = {Fork::Length, operand, {}};
  // Pad has two numbers for each axis.
  for (int64_t count = 0;
       count <= maxTriedRank * (current->type == "Pad" ? 2 : 1); ++count)
    fork.choices.emplace_back(count, equal(size, count).getValue());
  pendingFork = fork;
  return true;
}

//===----------------------------------------------------------------------===//
// Following a fork
//===----------------------------------------------------------------------===//

/// Follows the forks of one run of ops. What it tells the frame about their
/// choices holds while it lasts.
class Legalizer::Forker {
public:
  Forker(Legalizer &legalizer, Frame &frame)
      : legalizer(legalizer), frame(frame) {}
  ~Forker();

  /// The first of `ops` has forked. Gives how many of them are done with, which
  /// is none if only one choice is left.
  size_t follow(const Fork &fork, Ops ops);

private:
  /// What came of one choice.
  struct Path {
    int64_t label;
    Value condition;
    std::optional<std::pair<Location, std::string>> error = {};
    /// Whether we cannot tell what it gives, and so must refuse the model.
    bool isUnsupported = false;
    /// Whether a result has another rank than the model declares.
    bool contradictsHints = false;
    /// The type of each result, unless that lies within another fork.
    DenseMap<Value, Type> types = DenseMap<Value, Type>();
  };

  void enter(const Fork &fork, const Path &path, Operation *op);
  void tryOut(const Fork &fork, Path &path, Ops ops);
  void dropContradictions(SmallVectorImpl<Path> &paths, Location loc);
  void emitCopies(const Fork &fork, ArrayRef<Path> paths, Ops ops);
  static std::optional<size_t> findAgreement(ArrayRef<Path> paths, Ops ops);

  Legalizer &legalizer;
  Frame &frame;
  /// What the frame had before.
  SmallVector<std::pair<Value, Value>> replaced;
  SmallVector<Operation *> chosen;
};

Legalizer::Forker::~Forker() {
  for (auto [operand, value] : llvm::reverse(replaced))
    frame.values.map(operand, value);
  for (Operation *op : chosen)
    frame.choices.erase(op);
}

/// Checks that the choice holds, so that the ops after it can rely on that.
void Legalizer::Forker::enter(const Fork &fork, const Path &path,
                              Operation *op) {
  Node node(legalizer, frame.locate(op));
  Expr x = fork.operand ? node.get(frame.values.lookup(fork.operand)) : Expr();
  if (fork.kind == Fork::Results) {
    node.require(node.get(path.condition), "no branch is left", {});
    frame.choices[op] = path.label;
    chosen.push_back(op);
    return;
  }
  replaced.emplace_back(fork.operand, x.getValue());
  bool isRank = fork.kind == Fork::Rank;
  node.require(node.get(path.condition),
               isRank ? "an input has rank {0}, which is not compiled for"
                      : "a list has {0} elements, which is not compiled for",
               isRank ? node.emit("Rank", {x}) : x.size(-1));
  x = isRank ? node.emit("Ranked", {x}, {{"rank", path.label}})
             : x.withExtent(-1, path.label);
  frame.values.map(fork.operand, x.getValue());
}

static bool contradicts(Operation *op, unsigned result, Type type) {
  auto hints = op->getAttrOfType<ArrayAttr>("onnx.hints");
  auto hint = hints && result < hints.size() ? dyn_cast<TypeAttr>(hints[result])
                                             : nullptr;
  auto declared = hint ? dyn_cast<RankedTensorType>(hint.getValue()) : nullptr;
  auto found = dyn_cast<RankedTensorType>(type);
  return declared && found && declared.getRank() != found.getRank();
}

void Legalizer::Forker::tryOut(const Fork &fork, Path &path, Ops ops) {
  OpBuilder::InsertionGuard guard(legalizer.builder);
  legalizer.builder.setInsertionPointToEnd(&legalizer.discarded.emplaceBlock());
  llvm::SaveAndRestore trials(legalizer.numTrials, legalizer.numTrials + 1);
  Attempt attempt(legalizer);
  Forker inner(legalizer, frame);
  inner.enter(fork, path, ops.front());
  legalizer.sweep(ops, frame);
  path.error = attempt.error;
  // A branch that is valid as far as we know may be the one that is taken.
  path.isUnsupported =
      attempt.isUnsupported ||
      (legalizer.hasMetLimit && ops.front()->getNumRegions() != 0 &&
       llvm::any_of(ops.front()->getResults(), [&](Value result) {
         return isUnknown(frame.values.lookupOrNull(result));
       }));
  path.types.clear();
  for (Operation *op : ops)
    for (OpResult result : op->getResults())
      if (Value value = frame.values.lookupOrNull(result)) {
        path.types[result] = value.getType();
        path.contradictsHints |=
            contradicts(op, result.getResultNumber(), value.getType());
      }
}

/// Lists of different lengths would only lead to another fork.
static bool agree(Type a, Type b) {
  if (!a || !b || isa<UnrankedTensorType>(a) || isa<UnrankedTensorType>(b))
    return false;
  auto x = dyn_cast<RankedTensorType>(a), y = dyn_cast<RankedTensorType>(b);
  if (!x || !y)
    return true;
  bool areLists = x.getRank() == 1 && x.getElementType().isInteger(64) &&
                  x.hasStaticShape() && y.hasStaticShape();
  return areLists ? x == y : x.getRank() == y.getRank();
}

/// The place among `ops` of the last one that uses `value`, or else their
/// number if some other op does.
static size_t findLastUse(Value value,
                          const DenseMap<Operation *, size_t> &places) {
  size_t last = 0;
  for (Operation *user : value.getUsers())
    last = std::max(
        last,
        places.lookup_or(value.getParentBlock()->findAncestorOpInBlock(*user),
                         places.size()));
  return last;
}

static DenseMap<Operation *, size_t> getPlaces(ArrayRef<Operation *> ops) {
  DenseMap<Operation *, size_t> places;
  for (auto [place, op] : llvm::enumerate(ops))
    places[op] = place;
  return places;
}

/// The fewest of `ops` after which all that is still needed has one rank.
std::optional<size_t> Legalizer::Forker::findAgreement(ArrayRef<Path> paths,
                                                       Ops ops) {
  DenseMap<Operation *, size_t> places = getPlaces(ops);
  size_t last = 0;
  for (auto [place, op] : llvm::enumerate(ops)) {
    for (Value result : op->getResults())
      if (!llvm::all_of(paths, [&](const Path &path) {
            return agree(paths[0].types.lookup(result),
                         path.types.lookup(result));
          }))
        last = std::max(last, findLastUse(result, places));
    if (last <= place)
      return place + 1;
  }
  return std::nullopt;
}

/// Any length might do, so the declared ranks tell the usual ones.
void Legalizer::Forker::dropContradictions(SmallVectorImpl<Path> &paths,
                                           Location loc) {
  if (legalizer.analysis.isGeneral ||
      llvm::all_of(paths, std::mem_fn(&Path::contradictsHints)))
    return;
  llvm::erase_if(paths, [&](const Path &path) {
    if (!path.contradictsHints)
      return false;
    Node node(legalizer, loc);
    node.require(~node.get(path.condition),
                 ("a list has " + Twine(path.label) +
                  " elements, which the declared ranks rule out" +
                  generalAdvice)
                     .str(),
                 {});
    legalizer.assuming.insert(&legalizer.builder.getInsertionBlock()->back());
    return true;
  });
}

void Legalizer::Forker::emitCopies(const Fork &fork, ArrayRef<Path> paths,
                                   Ops ops) {
  // What does not depend on the choice is needed once, and may be a constant.
  DenseSet<Operation *> dependent = {ops.front()};
  auto addUsers = [&](ValueRange values) {
    for (Value value : values)
      for (Operation *user : value.getUsers())
        dependent.insert(ops.front()->getBlock()->findAncestorOpInBlock(*user));
  };
  if (fork.operand)
    addUsers(fork.operand);
  SmallVector<Operation *> copied, shared;
  for (Operation *op : ops) {
    if (dependent.contains(op))
      addUsers(op->getResults());
    (dependent.contains(op) ? copied : shared).push_back(op);
  }
  legalizer.sweep(shared, frame);

  DenseMap<Operation *, size_t> places = getPlaces(copied);
  SmallVector<Value> needed;
  for (Operation *op : copied)
    for (Value result : op->getResults())
      if (findLastUse(result, places) == copied.size())
        needed.push_back(result);

  Node node(legalizer, frame.locate(ops.front()));
  llvm::SaveAndRestore copies(legalizer.numCopies,
                              legalizer.numCopies *
                                  static_cast<int64_t>(paths.size()));
  if (legalizer.numCopies > maxCopies && !legalizer.overflow)
    legalizer.overflow = node.loc;
  // An If needs an output, even if its ops only check something.
  size_t count = needed.size() + 1;
  std::function<Exprs(ArrayRef<Path>)> emit = [&](ArrayRef<Path> rest) {
    auto getBranch = [&](ArrayRef<Path> part) {
      return node.makeGraph(
          0, count, [&emit, part](ArrayRef<Expr>) { return emit(part); });
    };
    if (rest.size() > 1)
      return node.emit(count, "If", {node.get(rest[0].condition)}, {},
                       {{"then_branch", getBranch(rest.take_front())},
                        {"else_branch", getBranch(rest.drop_front())}});
    Forker inner(legalizer, frame);
    inner.enter(fork, rest[0], ops.front());
    legalizer.sweep(copied, frame);
    Exprs results;
    for (Value value : needed) {
      results.push_back(node.get(frame.values.lookup(value)));
      if (isUnknown(results.back().getValue()))
        node.setFailed();
    }
    results.push_back(node.integer(0));
    return results;
  };
  Exprs results = emit(paths);
  for (Operation *op : copied) {
    if (node.hasFailed()) {
      legalizer.skip(op, frame);
      continue;
    }
    for (Value result : op->getResults())
      frame.values.erase(result);
  }
  if (!node.hasFailed())
    for (auto [value, result] : llvm::zip(needed, results))
      frame.values.map(value, result.getValue());
}

size_t Legalizer::Forker::follow(const Fork &fork, Ops ops) {
  Location loc = frame.locate(ops.front());
  SmallVector<Path> paths, dead;
  for (auto [label, condition] : fork.choices)
    if (std::optional<Dims> known = legalizer.analysis.get(condition).contents;
        !known || !known->front().is(0))
      paths.push_back({label, condition});
  if (paths.empty()) {
    Node(legalizer, loc).error()
        << "a list has more than " << fork.choices.back().first
        << " elements, and how many is known only at run time";
    legalizer.skip(ops.front(), frame);
    return 1;
  }

  // Each round looks further ahead, for errors and for ranks that agree.
  std::optional<size_t> count;
  for (size_t ahead = 16; !count && paths.size() > 1; ahead *= 8) {
    Ops window = ops.take_front(ahead);
    for (Path &path : paths)
      tryOut(fork, path, window);
    if (legalizer.stepsLeft < 0 && !legalizer.overflow)
      legalizer.overflow = loc;
    auto isAlive = [](const Path &path) { return !path.error; };
    const Path *refused =
        llvm::find_if(paths, std::mem_fn(&Path::isUnsupported));
    if (legalizer.overflow || (refused != paths.end() && !refused->error)) {
      legalizer.skip(ops.front(), frame);
      return 1;
    }
    // The path that is left reports its error.
    if (refused != paths.end() || llvm::none_of(paths, isAlive)) {
      enter(fork, refused == paths.end() ? paths.front() : *refused,
            ops.front());
      return 0;
    }
    llvm::copy_if(paths, std::back_inserter(dead), std::not_fn(isAlive));
    llvm::erase_if(paths, std::not_fn(isAlive));
    if (fork.kind == Fork::Length)
      dropContradictions(paths, loc);
    count = findAgreement(paths, window);
    if (!count && window.size() == ops.size())
      count = ops.size();
  }

  for (const Path &path : dead) {
    Node node(legalizer, path.error->first);
    node.require(~node.get(path.condition), path.error->second, {});
  }
  if (paths.size() == 1) {
    enter(fork, paths.front(), ops.front());
    return 0;
  }
  emitCopies(fork, paths, ops.take_front(*count));
  return *count;
}

void Legalizer::sweep(Ops ops, Frame &frame) {
  Forker forker(*this, frame);
  while (!ops.empty()) {
    stepsLeft -= numTrials != 0;
    std::optional<Fork> fork = step(ops.front(), frame);
    ops = ops.drop_front(fork ? forker.follow(*fork, ops) : 1);
  }
}

} // namespace onnxcc::legalize
