//===- Ties.cpp - Sizes of the inputs that share a name -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalizer.h"

#include "onnxcc/Support/Locations.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace onnxcc::legalize {

using Atoms = llvm::SmallSetVector<const Atom *, 8>;

/// Adds the atoms of `dim`, and those within them.
static void collectAtoms(Dim dim, Atoms &atoms) {
  if (dim.isConstant() || !dim.isValid() ||
      dim.getSum()->depth > DimContext::maxDepth)
    return;
  for (const Term &term : dim.getSum()->terms)
    for (const Atom *atom : term.factors)
      if (atoms.insert(atom))
        for (Dim operand : atom->operands)
          collectAtoms(operand, atoms);
}

/// The check stands first in its block, so that all ops there rely on it.
void Ties::check(const Atom &size, const Atom &expected) {
  OpBuilder::InsertionGuard guard(legalizer.builder);
  Block *block = legalizer.builder.getInsertionBlock();
  legalizer.builder.setInsertionPointToStart(block);
  Node node(legalizer, size.tensor.getLoc());
  Exprs sizes;
  for (const Atom *atom : {&size, &expected})
    sizes.push_back(node.get(atom->tensor)
                        .sizes(atom->index, atom->index + 1)
                        .squeeze({0}));
  node.require(
      equal(sizes[0], sizes[1]),
      llvm::formatv("has \"{0}\" = {{0} on axis {1}, expected {{1} as on axis "
                    "{2} of {3}{4}",
                    size.name, size.index, expected.index,
                    describeLocation(expected.tensor.getLoc()), generalAdvice)
          .str(),
      sizes);
  legalizer.assuming.insert(&*std::prev(legalizer.builder.getInsertionPoint()));
}

void Ties::tieIfNamedAlike(Dim a, Dim b) {
  DimContext &dims = legalizer.analysis.dims;
  a = dims.simplify(a);
  b = dims.simplify(b);
  if (!bindsPlainSizes && a.getAtom() && a.getAtom()->kind == Atom::Size)
    return;
  Atoms left, right;
  collectAtoms(a, left);
  collectAtoms(b, right);
  SmallVector<std::pair<const Atom *, const Atom *>> pairs;
  for (const Atom *x : left)
    for (const Atom *y : right)
      if (!x->name.empty() && x->name == y->name && !right.contains(x) &&
          !left.contains(y))
        pairs.emplace_back(x->id > y->id ? x : y, x->id > y->id ? y : x);
  if (pairs.empty())
    return;
  {
    DimContext::Scope scope(dims);
    for (auto [x, y] : pairs)
      dims.assume(x->self == y->self);
    if (!dims.simplify(a).isSame(dims.simplify(b)))
      return;
  }
  for (auto [x, y] : pairs)
    if (!(dims.simplify(x->self) == dims.simplify(y->self)).isFalse())
      check(*x, *y);
}

void Ties::meet(Dim a, Dim b) {
  if (a.isConstant() || b.isConstant() || a.isSame(b))
    return;
  // Each layer of a decoder broadcasts the mask against a cache of its own.
  Dims members;
  for (Dim dim : {a, b}) {
    const Atom *atom = dim.getAtom();
    llvm::append_range(members, atom && atom->kind == Atom::Broadcast
                                    ? ArrayRef(atom->operands)
                                    : ArrayRef(dim));
  }
  Dims all = members;
  auto getPartners = [&](Dim dim) -> Dims & {
    return partners[{dim.getSum(), dim.getOffset()}];
  };
  for (Dim member : members)
    llvm::append_range(all, getPartners(member));
  for (Dim member : members)
    for (Dim other : all)
      tieIfNamedAlike(member, other);
  constexpr size_t maxPartners = 8;
  for (Dim member : members)
    for (Dim given : members) {
      Dims &known = getPartners(member);
      Dim other = legalizer.analysis.dims.simplify(given);
      if (known.size() < maxPartners &&
          llvm::none_of(known, [&](Dim dim) { return dim.isSame(other); }))
        known.push_back(other);
    }
}

} // namespace onnxcc::legalize
