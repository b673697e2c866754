//===- Sizes.cpp - Symbolic sizes as index values -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each polynomial is computed once, so that equal extents are one SSA value.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::to_linalg;

static std::pair<const Sum *, int64_t> getKey(Dim dim) {
  return {dim.getSum(), dim.getOffset()};
}

Scalar Lowering::compute(const Atom &atom) {
  if (Value known = sizes.lookup(getKey(atom.self)))
    return {b, known, b.getIndexType()};
  auto x = [&](size_t i) { return compute(atom.operands[i]); };
  auto build = [&]() -> Scalar {
    switch (atom.kind) {
    case Atom::Size:
      return {b,
              tensor::DimOp::create(b, b.getLoc(), values.lookup(atom.tensor),
                                    atom.index),
              b.getIndexType()};
    case Atom::Element:
      return getElement(atom.tensor, atom.index).toIndex();
    case Atom::Opaque:
      break;
    case Atom::FloorDiv: {
      Scalar dividend = x(0);
      return dividend.apply<arith::FloorDivSIOp>(max(x(1), 1));
    }
    case Atom::Product:
      return x(0) * x(1);
    case Atom::Min:
      return min(x(0), x(1));
    case Atom::Max:
      return max(x(0), x(1));
    case Atom::Select:
      return select(computeTruth(atom.operands[0]), x(1), x(2));
    case Atom::Broadcast: {
      Scalar result = x(0);
      for (size_t i = 1; i < atom.operands.size(); ++i)
        result = select(result == 1, x(i), result);
      return result;
    }
    case Atom::Equal:
    case Atom::Less:
      return computeTruth(atom.self).toIndex();
    }
    llvm::report_fatal_error("an extent is used before it is defined");
  };
  Scalar result = build();
  sizes.insert(getKey(atom.self), result.getValue());
  return result;
}

Scalar Lowering::compute(Dim dim) {
  if (dim.isConstant())
    return constant(dim.getConstant(), b.getIndexType());
  if (!dim.isValid()) {
    error() << "a size overflows 64 bits";
    return compute(0);
  }
  if (Value known = sizes.lookup(getKey(dim)))
    return {b, known, b.getIndexType()};
  Scalar result = dim.getOffset();
  if (dim.getOffset() != 0) {
    result = compute(Dim(dim.getSum(), 0)) + result;
  } else {
    for (const Term &term : dim.getSum()->terms) {
      Scalar part = compute(*term.factors.front());
      for (const Atom *atom : llvm::drop_begin(term.factors))
        part = part * compute(*atom);
      result = result + part * term.coefficient;
    }
  }
  sizes.insert(getKey(dim), result.getValue());
  return result;
}

Scalar Lowering::computeTruth(Dim dim) {
  const Atom *atom = dim.getAtom();
  if (const Atom *opposite = dim.getOffset() == 1 ? (1 - dim).getAtom() : atom;
      opposite != atom && opposite)
    return ~computeTruth(opposite->self);
  if (atom && atom->kind == Atom::Equal)
    return compute(atom->operands[0]) == compute(atom->operands[1]);
  if (atom && atom->kind == Atom::Less)
    return compute(atom->operands[0]) < compute(atom->operands[1]);
  return compute(dim) != 0;
}

Scalar Lowering::index(Dim dim) {
  dim = analysis.dims.simplify(dim);
  if (dim.isConstant())
    return compute(dim);
  Hoisted hoisted(*this);
  return compute(dim);
}

Scalar Lowering::truth(Condition condition) {
  Hoisted hoisted(*this);
  return computeTruth(analysis.dims.simplify(condition.value));
}

bool Lowering::isDefined(Dim dim, DenseSet<const Atom *> &visited) {
  if (dim.isConstant() || sizes.count(getKey(dim)))
    return true;
  for (const Term &term : dim.getSum()->terms) {
    for (const Atom *atom : term.factors) {
      if (sizes.count(getKey(atom->self)) || !visited.insert(atom).second)
        continue;
      if (atom->kind == Atom::Opaque ||
          (atom->kind == Atom::Size && !values.count(atom->tensor)) ||
          !llvm::all_of(atom->operands,
                        [&](Dim x) { return isDefined(x, visited); }))
        return false;
    }
  }
  return true;
}

void Lowering::define(Dim extent, Scalar value) {
  const Atom *atom = extent.getAtom();
  if (!atom || atom->kind != Atom::Opaque || sizes.count(getKey(extent)))
    return;
  sizes.insert(getKey(extent), value.toIndex().getValue());
  checkRequirements();
}

Dim Lowering::createExtent(Scalar value) {
  if (std::optional<int64_t> known = getConstantIntValue(value.getValue()))
    return *known;
  Dim extent = analysis.dims.createOpaque();
  define(extent, value);
  return extent;
}

bool Lowering::isSame(Dim x, Dim y) {
  return (analysis.dims.simplify(x) == analysis.dims.simplify(y)).isTrue();
}

SmallVector<OpFoldResult> Lowering::getMixed(ArrayRef<Dim> dims) {
  return llvm::map_to_vector(dims, [&](Dim dim) -> OpFoldResult {
    if (dim.isConstant())
      return b.getIndexAttr(dim.getConstant());
    return index(dim).getValue();
  });
}
