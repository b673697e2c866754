//===- Polynomial.cpp - The ring of symbolic integers ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Frontend/Symbolic/Dim.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace onnxcc;

/// Larger products are kept as atoms, so that no graph can blow them up.
static constexpr size_t maxTerms = 64;
static constexpr size_t maxDegree = 16;

static const Sum *getInvalidSum() {
  static const Sum sum;
  return &sum;
}

Dim Dim::invalid() { return {getInvalidSum(), 0}; }

bool Dim::isValid() const { return sum != getInvalidSum(); }

const Atom *Dim::getAtom() const {
  if (!sum || offset != 0 || sum->terms.size() != 1)
    return nullptr;
  const Term &term = sum->terms.front();
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors[0]
                                                           : nullptr;
}

bool Dim::dependsOnData() const { return sum && sum->dependsOnData; }

static bool isOlder(const Atom *a, const Atom *b) { return a->id < b->id; }

/// A monomial order: by degree, then by atoms. The leading term comes first.
static bool leads(const Term &a, const Term &b) {
  if (a.factors.size() != b.factors.size())
    return a.factors.size() > b.factors.size();
  return std::lexicographical_compare(a.factors.begin(), a.factors.end(),
                                      b.factors.begin(), b.factors.end(),
                                      isOlder);
}

/// All terms, with the constant one last unless it is zero.
static SmallVector<Term> getTerms(Dim dim) {
  SmallVector<Term> terms;
  if (dim.getSum())
    llvm::append_range(terms, dim.getSum()->terms);
  if (dim.getOffset() != 0)
    terms.push_back({dim.getOffset(), {}});
  return terms;
}

static DimContext &getContext(Dim a, Dim b) {
  return *(a.isConstant() ? b : a).getSum()->context;
}

Dim DimContext::getPolynomial(SmallVector<Term> terms, int64_t offset) {
  llvm::sort(terms, leads);
  Sum sum;
  for (Term &term : terms) {
    bool merges =
        !sum.terms.empty() && sum.terms.back().factors == term.factors;
    if (!merges && !term.factors.empty()) {
      sum.terms.push_back(std::move(term));
      continue;
    }
    int64_t &total = merges ? sum.terms.back().coefficient : offset;
    if (llvm::AddOverflow(total, term.coefficient, total))
      return Dim::invalid();
  }
  llvm::erase_if(sum.terms, [](Term &term) { return term.coefficient == 0; });
  if (sum.terms.empty())
    return offset;

  Key key;
  for (const Term &term : sum.terms) {
    key.push_back(term.coefficient);
    key.push_back(static_cast<int64_t>(term.factors.size()));
    for (const Atom *atom : term.factors) {
      key.push_back(atom->id);
      if (const Sum *self = atom->self.getSum()) {
        sum.depth = std::max(sum.depth, self->depth);
        sum.dependsOnData |= self->dependsOnData;
        continue;
      }
      // The atom is new, and this polynomial will stand for it.
      sum.dependsOnData = atom->kind == Atom::Element;
      for (Dim operand : atom->operands) {
        sum.dependsOnData |= operand.dependsOnData();
        if (!operand.isConstant())
          sum.depth = std::max(sum.depth, operand.getSum()->depth + 1);
      }
    }
  }
  sum.context = this;
  sum.id = sums.size() + 1;
  return {&sums.try_emplace(std::move(key), std::move(sum)).first->second,
          offset};
}

Dim onnxcc::operator+(Dim a, Dim b) {
  int64_t offset = 0;
  if (!a.isValid() || !b.isValid() ||
      llvm::AddOverflow(a.getOffset(), b.getOffset(), offset))
    return Dim::invalid();
  if (a.isConstant() || b.isConstant())
    return {a.isConstant() ? b.getSum() : a.getSum(), offset};
  SmallVector<Term> terms(a.getSum()->terms);
  llvm::append_range(terms, b.getSum()->terms);
  return getContext(a, b).getPolynomial(std::move(terms), offset);
}

Dim onnxcc::operator-(Dim a) { return a * -1; }

Dim onnxcc::operator-(Dim a, Dim b) { return a + -b; }

Dim onnxcc::operator*(Dim a, Dim b) {
  if (!a.isValid() || !b.isValid())
    return Dim::invalid();
  if (a.is(1) || b.is(1))
    return a.is(1) ? b : a;
  int64_t constant = 0;
  if (a.isConstant() && b.isConstant())
    return llvm::MulOverflow(a.getOffset(), b.getOffset(), constant)
               ? Dim::invalid()
               : constant;

  SmallVector<Term> left = getTerms(a), right = getTerms(b), terms;
  if (!a.isConstant() && !b.isConstant() &&
      (left.size() * right.size() > maxTerms ||
       left[0].factors.size() + right[0].factors.size() > maxDegree))
    return getContext(a, b).getAtom(Atom::Product, {a, b}, Bounds());
  for (const Term &x : left) {
    for (const Term &y : right) {
      Term &term = terms.emplace_back();
      if (llvm::MulOverflow(x.coefficient, y.coefficient, term.coefficient))
        return Dim::invalid();
      std::merge(x.factors.begin(), x.factors.end(), y.factors.begin(),
                 y.factors.end(), std::back_inserter(term.factors), isOlder);
    }
  }
  return getContext(a, b).getPolynomial(std::move(terms), 0);
}

Dim onnxcc::product(ArrayRef<Dim> factors) {
  // An empty tensor has no elements, however large its other extents are.
  if (llvm::any_of(factors, [](Dim factor) { return factor.is(0); }))
    return 0;
  Dim result = 1;
  for (Dim factor : factors)
    result = result * factor;
  return result;
}

std::optional<Dim> onnxcc::exactDiv(Dim a, Dim b) {
  if (!a.isValid() || !b.isValid() || b.is(0))
    return std::nullopt;
  Term divisor = getTerms(b).front();
  Dim quotient = 0;
  // Long division. Each step removes the leading term of what is left.
  for (size_t step = 0; step <= maxTerms && a.isValid(); ++step) {
    if (a.is(0))
      return quotient;
    Term leader = getTerms(a).front();
    if (leader.coefficient == INT64_MIN ||
        leader.coefficient % divisor.coefficient != 0)
      return std::nullopt;
    for (const Atom *atom : divisor.factors) {
      auto *found = llvm::find(leader.factors, atom);
      if (found == leader.factors.end())
        return std::nullopt;
      leader.factors.erase(found);
    }
    Dim part = leader.coefficient / divisor.coefficient;
    for (const Atom *atom : leader.factors)
      part = part * atom->self;
    quotient = quotient + part;
    a = a - part * b;
  }
  return std::nullopt;
}

/// Prints the outer `levels` of `dim`.
static std::string print(Dim dim, unsigned levels) {
  static constexpr const char *kinds[] = {
      "size", "element", "extent",    "floordiv", "product", "min",
      "max",  "select",  "broadcast", "equal",    "less"};
  if (dim.isConstant())
    return std::to_string(dim.getConstant());
  if (levels == 0 || !dim.isValid())
    return "?";
  std::string text;
  for (const Term &term : getTerms(dim)) {
    SmallVector<std::string> parts;
    if (term.coefficient != 1 || term.factors.empty())
      parts.push_back(std::to_string(term.coefficient));
    for (const Atom *atom : term.factors) {
      SmallVector<std::string> operands;
      for (Dim operand : atom->operands)
        operands.push_back(print(operand, levels - 1));
      if (operands.empty())
        parts.push_back(atom->name.empty() ? "?" : atom->name);
      else
        parts.push_back(kinds[atom->kind] + ("(" + llvm::join(operands, ", ")) +
                        ")");
    }
    text += text.empty() || term.coefficient < 0 ? "" : "+";
    text += llvm::join(parts, "*");
  }
  return text;
}

std::string Dim::str() const { return print(*this, 3); }
