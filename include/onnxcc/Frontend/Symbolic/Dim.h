//===- Dim.h - Symbolic integers ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A `Dim` is a polynomial over atoms, kept in a canonical form so that equal
// extents compare equal. Operations fold whatever the ranges of their operands
// decide, so one formula serves static and dynamic sizes.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_FRONTEND_SYMBOLIC_DIM_H
#define ONNXCC_FRONTEND_SYMBOLIC_DIM_H

#include "onnxcc/Support/Shapes.h"

#include "mlir/IR/Value.h"
#include "llvm/ADT/MapVector.h"

#include <map>

namespace onnxcc {

struct Atom;
struct Sum;
class DimContext;

/// The values from `low` to `high`, both included.
struct Bounds {
  int64_t low = INT64_MIN;
  int64_t high = INT64_MAX;
};

/// A 64-bit integer that may be known only at run time.
class Dim {
public:
  Dim(int64_t constant = 0) : offset(constant) {}
  Dim(const Sum *sum, int64_t offset) : sum(sum), offset(offset) {}

  /// What an overflow gives. It spreads to all that is computed from it.
  static Dim invalid();
  bool isValid() const;

  bool isConstant() const { return !sum; }
  bool is(int64_t constant) const { return !sum && offset == constant; }
  int64_t getConstant() const {
    assert(isConstant());
    return offset;
  }
  /// True if the two are the same formula.
  bool isSame(Dim other) const {
    return sum == other.sum && offset == other.offset;
  }
  /// The atom, if this is nothing more.
  const Atom *getAtom() const;
  /// True if this depends on the elements of a tensor and not only on sizes.
  bool dependsOnData() const;
  Bounds getBounds() const;

  const Sum *getSum() const { return sum; }
  int64_t getOffset() const { return offset; }
  std::string str() const;

private:
  const Sum *sum = nullptr;
  int64_t offset;
};

using Dims = llvm::SmallVector<Dim, 4>;
using Shape = Dims;

/// A truth value that may be known only at run time.
struct Condition {
  /// Zero or one.
  Dim value;

  static Condition of(bool known) { return {known}; }
  bool isTrue() const { return value.is(1); }
  bool isFalse() const { return value.is(0); }
};

Dim operator+(Dim a, Dim b);
Dim operator-(Dim a, Dim b);
Dim operator-(Dim a);
Dim operator*(Dim a, Dim b);
/// Divisors are positive. One that is not gives an unspecified result.
Dim floorDiv(Dim a, Dim b);
Dim ceilDiv(Dim a, Dim b);
/// `a / b` if the polynomials divide without a remainder.
std::optional<Dim> exactDiv(Dim a, Dim b);
Dim min(Dim a, Dim b);
Dim max(Dim a, Dim b);
Dim clamp(Dim value, Dim low, Dim high);
Dim select(Condition condition, Dim ifTrue, Dim ifFalse);
Dim product(llvm::ArrayRef<Dim> factors);
/// Of two extents that are equal unless one is 1, the other one.
Dim broadcast(Dim a, Dim b);

Condition operator==(Dim a, Dim b);
Condition operator!=(Dim a, Dim b);
Condition operator<(Dim a, Dim b);
Condition operator<=(Dim a, Dim b);
Condition operator>(Dim a, Dim b);
Condition operator>=(Dim a, Dim b);
Condition operator!(Condition a);
Condition operator&&(Condition a, Condition b);
Condition operator||(Condition a, Condition b);

/// What polynomials are made of.
struct Atom {
  enum Kind : uint8_t {
    /// The extent of `tensor` at axis `index`.
    Size,
    /// The element of `tensor` at row-major position `index`.
    Element,
    /// An extent that the lowering of an operator computes.
    Opaque,
    FloorDiv,
    /// A product that is too large to multiply out.
    Product,
    Min,
    Max,
    Select,
    Broadcast,
    Equal,
    Less,
  };

  Kind kind;
  Dims operands;
  mlir::Value tensor;
  int64_t index = 0;
  std::string name;

  /// Larger than the id of every atom within this one.
  unsigned id = 0;
  Bounds bounds;
  /// This atom as a polynomial.
  Dim self;
};

struct Term {
  int64_t coefficient;
  /// Sorted by id.
  llvm::SmallVector<const Atom *, 2> factors;
};

/// A polynomial without its constant term.
struct Sum {
  DimContext *context = nullptr;
  llvm::SmallVector<Term, 1> terms;
  unsigned id = 0;
  /// How deeply its atoms nest.
  unsigned depth = 0;
  bool dependsOnData = false;
};

/// Owns the polynomials, and remembers what run-time checks have established.
class DimContext {
public:
  /// Formulas that nest more deeply are not looked into.
  static constexpr unsigned maxDepth = 48;

  /// Forgets, when it ends, what was assumed since it began: a check within a
  /// region says nothing about the code after it.
  class Scope {
  public:
    explicit Scope(DimContext &context);
    ~Scope();
    /// Lets what has been assumed so far outlast it.
    void keep();

  private:
    DimContext &context;
    size_t numBounds, numReplacements;
  };

  Dim createSize(mlir::Value tensor, int64_t axis, llvm::StringRef name = {});
  Dim getElement(mlir::Value tensor, int64_t position);
  Dim createOpaque();
  /// The id that the next atom will have.
  unsigned getNextId() const { return atoms.size(); }

  /// Takes `condition` as true from here on.
  void assume(Condition condition);
  /// Rewrites `dim` with the equalities assumed so far.
  Dim simplify(Dim dim);

  /// The canonical form of `terms` plus `offset`.
  Dim getPolynomial(llvm::SmallVector<Term> terms, int64_t offset);
  /// The atom as given, with no folding but by its assumed bounds.
  Dim getAtom(Atom::Kind kind, llvm::ArrayRef<Dim> operands, Bounds bounds);
  Bounds getAssumedBounds(const Sum *sum) const;

private:
  using Key = std::vector<int64_t>;

  Dim addAtom(Atom atom);
  void narrow(const Sum *sum, Bounds bounds);
  void assumeAtLeast(Dim dim, int64_t low);
  void assumeEqual(Dim a, Dim b);
  Dim simplify(const Atom *atom);

  std::vector<std::unique_ptr<Atom>> atoms;
  std::map<Key, Dim> atomsByKey;
  std::map<Key, Sum> sums;

  llvm::DenseMap<const Sum *, Bounds> assumedBounds;
  /// What each change to `assumedBounds` overwrote.
  std::vector<std::pair<const Sum *, Bounds>> earlierBounds;
  llvm::MapVector<const Atom *, Dim> replacements;
  llvm::DenseMap<const Atom *, Dim> simplified;
};

} // namespace onnxcc

#endif // ONNXCC_FRONTEND_SYMBOLIC_DIM_H
