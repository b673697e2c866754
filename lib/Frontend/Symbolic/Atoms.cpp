//===- Atoms.cpp - Divisions, comparisons and their bounds ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Frontend/Symbolic/Dim.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace mlir;
using namespace onnxcc;

//===----------------------------------------------------------------------===//
// Bounds
//===----------------------------------------------------------------------===//

using Wide = __int128;

static int64_t saturate(Wide value) {
  return static_cast<int64_t>(std::clamp<Wide>(value, INT64_MIN, INT64_MAX));
}

static Bounds intersect(Bounds a, Bounds b) {
  return {std::max(a.low, b.low), std::min(a.high, b.high)};
}

static Bounds unite(Bounds a, Bounds b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

static Bounds multiply(Bounds a, Bounds b) {
  auto [low, high] = std::minmax({Wide(a.low) * b.low, Wide(a.low) * b.high,
                                  Wide(a.high) * b.low, Wide(a.high) * b.high});
  return {saturate(low), saturate(high)};
}

Bounds Dim::getBounds() const {
  if (isConstant())
    return {offset, offset};
  if (!isValid())
    return {};
  Wide low = 0, high = 0;
  for (const Term &term : sum->terms) {
    Bounds bounds = {term.coefficient, term.coefficient};
    for (const Atom *atom : term.factors) {
      Bounds assumed = sum->context->getAssumedBounds(atom->self.getSum());
      bounds = multiply(bounds, intersect(atom->bounds, assumed));
    }
    low += bounds.low;
    high += bounds.high;
  }
  Bounds total = intersect({saturate(low), saturate(high)},
                           sum->context->getAssumedBounds(sum));
  // An end that has saturated bounds nothing, so the offset does not move it.
  return {total.low == INT64_MIN ? INT64_MIN
                                 : saturate(Wide(total.low) + offset),
          total.high == INT64_MAX ? INT64_MAX
                                  : saturate(Wide(total.high) + offset)};
}

//===----------------------------------------------------------------------===//
// Operations
//===----------------------------------------------------------------------===//

/// At least one operand is not a constant.
static Dim getAtom(Atom::Kind kind, ArrayRef<Dim> operands, Bounds bounds) {
  DimContext *context = nullptr;
  for (Dim operand : operands) {
    if (!operand.isValid())
      return Dim::invalid();
    if (!operand.isConstant())
      context = operand.getSum()->context;
  }
  return context->getAtom(kind, operands, bounds);
}

static const Atom *match(Dim dim, Atom::Kind kind) {
  const Atom *atom = dim.getAtom();
  return atom && atom->kind == kind ? atom : nullptr;
}

/// Sorts the operands of a commutative atom, constants last.
static Dims sorted(Dims operands) {
  auto key = [](Dim dim) {
    return std::pair(dim.isConstant() ? ~0U : dim.getSum()->id,
                     dim.getOffset());
  };
  llvm::sort(operands, [&](Dim a, Dim b) { return key(a) < key(b); });
  operands.erase(llvm::unique(operands, std::mem_fn(&Dim::isSame)),
                 operands.end());
  return operands;
}

/// True if `dim` is a `kind` atom with `operand` among its operands.
static bool hasOperand(Dim dim, Atom::Kind kind, Dim operand) {
  const Atom *atom = match(dim, kind);
  return atom && llvm::any_of(atom->operands,
                              [&](Dim other) { return other.isSame(operand); });
}

static bool provesLessOrEqual(Dim a, Dim b) {
  return a.isValid() && b.isValid() &&
         (a.getBounds().high <= b.getBounds().low ||
          (b - a).getBounds().low >= 0 || hasOperand(a, Atom::Min, b) ||
          hasOperand(b, Atom::Max, a));
}

static bool provesLess(Dim a, Dim b) {
  return a.getBounds().high < b.getBounds().low || (b - a).getBounds().low > 0;
}

static Dim floorDivByConstant(Dim a, int64_t divisor) {
  if (a.isConstant())
    return llvm::divideFloorSigned(a.getConstant(), divisor);

  // Whole multiples of the divisor move out, and common factors cancel.
  SmallVector<Term> whole, rest;
  int64_t common = divisor;
  for (const Term &term : a.getSum()->terms) {
    if (term.coefficient % divisor == 0) {
      whole.push_back({term.coefficient / divisor, term.factors});
      continue;
    }
    common = std::gcd(common, term.coefficient % divisor);
    rest.push_back(term);
  }
  for (Term &term : rest)
    term.coefficient /= common;
  DimContext &context = *a.getSum()->context;
  Dim outside = context.getPolynomial(
      whole, llvm::divideFloorSigned(a.getOffset(), divisor));
  Dim inside =
      context.getPolynomial(rest, llvm::mod(a.getOffset(), divisor) / common);
  divisor /= common;
  if (inside.isConstant())
    return outside;

  const Atom *inner = match(Dim(inside.getSum(), 0), Atom::FloorDiv);
  if (inner && inner->operands[1].isConstant()) {
    Dim first = inner->operands[1];
    Dim nested = floorDiv(inner->operands[0] + first * inside.getOffset(),
                          first * divisor);
    if (nested.isValid())
      return outside + nested;
  }
  Bounds bounds = inside.getBounds();
  return outside + getAtom(Atom::FloorDiv, {inside, divisor},
                           {llvm::divideFloorSigned(bounds.low, divisor),
                            llvm::divideFloorSigned(bounds.high, divisor)});
}

Dim onnxcc::floorDiv(Dim a, Dim b) {
  if (!a.isValid() || !b.isValid())
    return Dim::invalid();
  if (b.isConstant())
    return b.getConstant() > 0 ? floorDivByConstant(a, b.getConstant()) : 0;
  if (std::optional<Dim> quotient = exactDiv(a, b))
    return *quotient;
  return getAtom(Atom::FloorDiv, {a, b}, unite(a.getBounds(), {0, 0}));
}

Dim onnxcc::ceilDiv(Dim a, Dim b) { return floorDiv(a + b - 1, b); }

Dim onnxcc::min(Dim a, Dim b) {
  if (provesLessOrEqual(a, b))
    return a;
  if (provesLessOrEqual(b, a))
    return b;
  Bounds x = a.getBounds(), y = b.getBounds();
  return getAtom(Atom::Min, sorted({a, b}),
                 {std::min(x.low, y.low), std::min(x.high, y.high)});
}

Dim onnxcc::max(Dim a, Dim b) {
  if (provesLessOrEqual(b, a))
    return a;
  if (provesLessOrEqual(a, b))
    return b;
  Bounds x = a.getBounds(), y = b.getBounds();
  return getAtom(Atom::Max, sorted({a, b}),
                 {std::max(x.low, y.low), std::max(x.high, y.high)});
}

Dim onnxcc::clamp(Dim value, Dim low, Dim high) {
  return min(max(value, low), high);
}

Dim onnxcc::select(Condition condition, Dim ifTrue, Dim ifFalse) {
  if (condition.isFalse())
    return ifFalse;
  if (condition.isTrue() || ifTrue.isSame(ifFalse))
    return ifTrue;
  return getAtom(Atom::Select, {condition.value, ifTrue, ifFalse},
                 unite(ifTrue.getBounds(), ifFalse.getBounds()));
}

Dim onnxcc::broadcast(Dim a, Dim b) {
  if (a.is(1) || b.is(1))
    return a.is(1) ? b : a;
  if (b.isConstant() || (!a.isConstant() && (b == 1).isFalse()))
    return b;
  if (a.isSame(b) || (a == 1).isFalse())
    return a;
  // As a set of operands, the result does not depend on the order of the ops.
  Dims operands;
  for (Dim dim : {a, b}) {
    if (const Atom *atom = match(dim, Atom::Broadcast))
      llvm::append_range(operands, atom->operands);
    else
      operands.push_back(dim);
  }
  return getAtom(Atom::Broadcast, sorted(operands),
                 unite(a.getBounds(), b.getBounds()));
}

Condition onnxcc::operator==(Dim a, Dim b) {
  if (provesLess(a, b) || provesLess(b, a))
    return Condition::of(false);
  if (provesLessOrEqual(a, b) && provesLessOrEqual(b, a))
    return Condition::of(true);
  return {getAtom(Atom::Equal, sorted({a, b}), {0, 1})};
}

Condition onnxcc::operator<(Dim a, Dim b) {
  if (provesLess(a, b))
    return Condition::of(true);
  if (provesLessOrEqual(b, a))
    return Condition::of(false);
  return {getAtom(Atom::Less, {a, b}, {0, 1})};
}

Condition onnxcc::operator!=(Dim a, Dim b) { return !(a == b); }
Condition onnxcc::operator<=(Dim a, Dim b) { return !(b < a); }
Condition onnxcc::operator>(Dim a, Dim b) { return b < a; }
Condition onnxcc::operator>=(Dim a, Dim b) { return !(a < b); }
Condition onnxcc::operator!(Condition a) { return {1 - a.value}; }

Condition onnxcc::operator&&(Condition a, Condition b) {
  return {a.isFalse() || b.isFalse() ? 0 : min(a.value, b.value)};
}

Condition onnxcc::operator||(Condition a, Condition b) {
  return {a.isTrue() || b.isTrue() ? 1 : max(a.value, b.value)};
}

//===----------------------------------------------------------------------===//
// DimContext
//===----------------------------------------------------------------------===//

Dim DimContext::addAtom(Atom atom) {
  atom.id = atoms.size();
  Atom *added = atoms.emplace_back(new Atom(std::move(atom))).get();
  added->self = getPolynomial({Term{1, {added}}}, 0);
  return added->self;
}

static Atom makeAtom(Atom::Kind kind, Bounds bounds, Value tensor = {},
                     int64_t index = 0) {
  Atom atom{};
  atom.kind = kind;
  atom.bounds = bounds;
  atom.tensor = tensor;
  atom.index = index;
  return atom;
}

Dim DimContext::createSize(Value tensor, int64_t axis, StringRef name) {
  Atom atom = makeAtom(Atom::Size, {0, maxExtent}, tensor, axis);
  atom.name = name;
  return addAtom(std::move(atom));
}

Dim DimContext::createOpaque() {
  return addAtom(makeAtom(Atom::Opaque, {0, maxExtent}));
}

Dim DimContext::getElement(Value tensor, int64_t position) {
  auto address = reinterpret_cast<intptr_t>(tensor.getAsOpaquePointer());
  auto [entry, isNew] =
      atomsByKey.try_emplace({Atom::Element, address, position});
  if (isNew) {
    bool isBool =
        cast<ShapedType>(tensor.getType()).getElementType().isInteger(1);
    entry->second = addAtom(makeAtom(
        Atom::Element, isBool ? Bounds{0, 1} : Bounds(), tensor, position));
  }
  return entry->second;
}

Dim DimContext::getAtom(Atom::Kind kind, ArrayRef<Dim> operands,
                        Bounds bounds) {
  Key key = {kind};
  for (Dim operand : operands) {
    key.push_back(operand.isConstant() ? 0 : operand.getSum()->id);
    key.push_back(operand.getOffset());
  }
  auto [entry, isNew] = atomsByKey.try_emplace(std::move(key));
  if (isNew) {
    // Truth values are 0 or 1 always. Other bounds may rest on assumptions,
    // so they are kept with those.
    bool isTruth = kind == Atom::Equal || kind == Atom::Less;
    Atom atom = makeAtom(kind, isTruth ? bounds : Bounds());
    atom.operands = Dims(operands);
    entry->second = addAtom(std::move(atom));
  }
  narrow(entry->second.getSum(), bounds);
  Bounds known = getAssumedBounds(entry->second.getSum());
  return known.low == known.high ? Dim(known.low) : entry->second;
}

Bounds DimContext::getAssumedBounds(const Sum *sum) const {
  return assumedBounds.lookup(sum);
}

void DimContext::narrow(const Sum *sum, Bounds bounds) {
  Bounds &known = assumedBounds[sum];
  if (bounds.low <= known.low && bounds.high >= known.high)
    return;
  earlierBounds.emplace_back(sum, known);
  known = intersect(known, bounds);
}

DimContext::Scope::Scope(DimContext &context)
    : context(context), numBounds(context.earlierBounds.size()),
      numReplacements(context.replacements.size()) {}

void DimContext::Scope::keep() {
  numBounds = context.earlierBounds.size();
  numReplacements = context.replacements.size();
}

DimContext::Scope::~Scope() {
  for (; context.earlierBounds.size() > numBounds;
       context.earlierBounds.pop_back()) {
    auto [sum, bounds] = context.earlierBounds.back();
    context.assumedBounds[sum] = bounds;
  }
  while (context.replacements.size() > numReplacements)
    context.replacements.pop_back();
  context.simplified.clear();
}

void DimContext::assumeAtLeast(Dim dim, int64_t low) {
  Dim limit = Dim(low) - dim.getOffset(), negated = -Dim(dim.getSum(), 0);
  if (dim.isConstant() || !negated.isValid() || !(-limit).isValid())
    return;
  narrow(dim.getSum(), {limit.getConstant(), INT64_MAX});
  narrow(negated.getSum(), {INT64_MIN, -limit.getConstant()});
}

void DimContext::assumeEqual(Dim a, Dim b) {
  Dim difference = simplify(a) - simplify(b);
  if (difference.isConstant() || !difference.isValid())
    return;
  assumeAtLeast(difference, 0);
  assumeAtLeast(-difference, 0);

  // Solve for the newest atom, so that replacements lead to older ones.
  const Term *newest = nullptr;
  bool isAlone = false;
  for (const Term &term : difference.getSum()->terms) {
    if (newest && term.factors.back()->id < newest->factors.back()->id)
      continue;
    isAlone = !newest || term.factors.back() != newest->factors.back();
    newest = &term;
  }
  if (!isAlone || newest->factors.size() != 1)
    return;
  const Atom *atom = newest->factors.front();
  if (std::optional<Dim> solution = exactDiv(
          atom->self * newest->coefficient - difference, newest->coefficient)) {
    replacements.try_emplace(atom, *solution);
    simplified.clear();
  }
}

void DimContext::assume(Condition condition) {
  assumeAtLeast(condition.value, 1);
  if (const Atom *both = match(condition.value, Atom::Min)) {
    for (Dim operand : both->operands)
      assume({operand});
  } else if (const Atom *equal = match(condition.value, Atom::Equal)) {
    assumeEqual(equal->operands[0], equal->operands[1]);
  } else if (const Atom *less = match(condition.value, Atom::Less)) {
    assumeAtLeast(less->operands[1] - less->operands[0], 1);
  } else if (const Atom *notLess = match((!condition).value, Atom::Less)) {
    assumeAtLeast(notLess->operands[0] - notLess->operands[1], 0);
  }
}

Dim DimContext::simplify(const Atom *atom) {
  // The early entry ends any cycle among the replacements.
  auto [entry, isNew] = simplified.try_emplace(atom, atom->self);
  if (!isNew)
    return entry->second;

  auto rebuild = [&]() -> Dim {
    if (auto *found = replacements.find(atom); found != replacements.end())
      return simplify(Dim(found->second));
    if (atom->self.getSum()->depth > maxDepth)
      return atom->self;
    Dims x;
    for (Dim operand : atom->operands)
      x.push_back(simplify(operand));
    if (llvm::all_of_zip(x, atom->operands, std::mem_fn(&Dim::isSame)))
      return atom->self;
    switch (atom->kind) {
    case Atom::FloorDiv:
      return floorDiv(x[0], x[1]);
    case Atom::Product:
      return x[0] * x[1];
    case Atom::Min:
      return min(x[0], x[1]);
    case Atom::Max:
      return max(x[0], x[1]);
    case Atom::Select:
      return select({x[0]}, x[1], x[2]);
    case Atom::Broadcast:
      return std::accumulate(x.begin(), x.end(), Dim(1), onnxcc::broadcast);
    case Atom::Equal:
      return (x[0] == x[1]).value;
    case Atom::Less:
      return (x[0] < x[1]).value;
    default:
      llvm_unreachable("the atom has no operands");
    }
  };
  Dim result = rebuild();
  if (result.isValid() && !result.isSame(atom->self))
    return simplified[atom] = simplify(result);
  return atom->self;
}

Dim DimContext::simplify(Dim dim) {
  if (dim.isConstant() || !dim.isValid() || replacements.empty())
    return dim;
  Dim result = dim.getOffset();
  for (const Term &term : dim.getSum()->terms) {
    Dim part = term.coefficient;
    for (const Atom *atom : term.factors)
      part = part * simplify(atom);
    result = result + part;
  }
  return result.isValid() ? result : dim;
}
