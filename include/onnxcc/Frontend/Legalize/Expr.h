//===- Expr.h - The values from which expansions are written ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each function here emits standard operators in their newest form, which are
// legalized at once. After an error they emit nothing and give a scalar, so an
// expansion need not check each step.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_FRONTEND_LEGALIZE_EXPR_H
#define ONNXCC_FRONTEND_LEGALIZE_EXPR_H

#include "onnxcc/Frontend/Shapes/Inference.h"

#include <variant>

namespace onnxcc::legalize {

class Expr;
class Node;
class Operand;

using Exprs = llvm::SmallVector<Expr, 4>;
using Ints = llvm::SmallVector<int64_t>;
using IntsRef = llvm::ArrayRef<int64_t>;

/// An attribute as an expansion writes it: `{"axis", 1}`.
struct Attr {
  template <typename T, typename = std::enable_if_t<std::is_integral_v<T>>>
  Attr(llvm::StringRef name, T value)
      : name(name), value(static_cast<int64_t>(value)) {}
  Attr(llvm::StringRef name, double value) : name(name), value(value) {}
  Attr(llvm::StringRef name, llvm::StringRef value)
      : name(name), value(value) {}
  Attr(llvm::StringRef name, IntsRef value) : name(name), value(Ints(value)) {}
  /// A null `value` leaves the attribute out.
  Attr(llvm::StringRef name, mlir::Attribute value)
      : name(name), value(value) {}

  mlir::Attribute get(mlir::MLIRContext *context) const;

  llvm::StringRef name;
  std::variant<int64_t, double, llvm::StringRef, Ints, mlir::Attribute> value;
};
using Attrs = llvm::ArrayRef<Attr>;

/// A typed value, or an absent one.
class Expr {
public:
  Expr() = default;
  Expr(Node &node, mlir::Value value) : node(&node), value(value) {}

  explicit operator bool() const { return value && isPresent(value); }
  /// All that looks at the value goes through this, which counts as reading it.
  mlir::Value getValue() const;
  Node &getNode() const { return *node; }

  mlir::Type getType() const { return getValue().getType(); }
  Facts getFacts() const;
  /// The value of a tensor of one integer, if that is a constant.
  std::optional<int64_t> getConstant() const;
  mlir::Type getElementType() const { return getFacts().elementType; }
  int64_t rank() const { return getFacts().rank(); }
  /// Axes may count from the back, here and below.
  Dim dim(int64_t axis) const;

  /// The operator `type` of this and `others`. A number among them takes this
  /// one's element type.
  Expr apply(llvm::StringRef type, llvm::ArrayRef<Operand> others = {},
             Attrs attrs = {}) const;
  /// A scalar of this element type.
  Expr like(Operand number) const;
  /// A 16-bit float keeps the precision of `float`, unless `round` gives it.
  Expr cast(mlir::Type elementType) const;
  Expr round(mlir::Type elementType) const;
  Expr castLike(Expr other) const { return cast(other.getElementType()); }
  Expr toInt64() const;
  Expr toFloat() const;
  Expr toDouble() const;
  /// As `float`, if this is a narrower kind of float.
  Expr widen() const;

  /// The extent at `axis`, as a scalar.
  Expr size(int64_t axis) const;
  /// The list of the extents from `start` up to `end`.
  Expr sizes(int64_t start = 0, int64_t end = INT64_MAX) const;

  /// A shape is given as numbers, scalars and lists, which are joined.
  Expr reshape(llvm::ArrayRef<Operand> shape) const;
  Expr expand(llvm::ArrayRef<Operand> shape) const;
  /// This tensor, which must have `extent` at `axis`. A run checks that.
  Expr withExtent(int64_t axis, Operand extent) const;
  Expr flatten() const;
  /// Makes one axis of those from `start` up to `end`.
  Expr merge(int64_t start, int64_t end) const;
  Expr transpose(IntsRef permutation) const;
  Expr moveAxis(int64_t from, int64_t to) const;
  Expr unsqueeze(IntsRef axes) const;
  Expr squeeze(IntsRef axes) const;
  /// This vector, lying along `axis` of a tensor of rank `rank`.
  Expr along(int64_t axis, int64_t rank) const;
  Expr slice(int64_t axis, Operand start, Operand end, Operand step) const;
  Expr slice(int64_t axis, Operand start, Operand end) const;
  Expr reverse(int64_t axis) const;
  /// Pads one axis with `fill`, or with zeros if that is absent.
  Expr pad(int64_t axis, Operand before, Operand after, Expr fill) const;
  Expr gather(int64_t axis, Operand indices) const;
  /// `type` is a Reduce operator. With no axes, nothing is reduced.
  Expr reduce(llvm::StringRef type, IntsRef axes, bool keepDims = true) const;
  Expr clip(Operand low, Operand high) const;

private:
  Node *node = nullptr;
  mlir::Value value;
};

/// A value, or a number that takes its type from the values beside it.
class Operand {
public:
  Operand(Expr expr) : value(expr) {}
  Operand(double number) : value(number) {}
  template <typename T, typename = std::enable_if_t<std::is_integral_v<T>>>
  Operand(T number) : value(static_cast<int64_t>(number)) {}

  std::variant<Expr, int64_t, double> value;
};

/// At least one of the two is a value.
Expr combine(llvm::StringRef type, Operand a, Operand b);
Expr where(Expr condition, Operand ifTrue, Operand ifFalse);
Expr concat(llvm::ArrayRef<Expr> parts, int64_t axis);
/// Joins `parts` along a new axis.
Expr stack(llvm::ArrayRef<Expr> parts, int64_t axis);

inline Expr operator+(Operand a, Operand b) { return combine("Add", a, b); }
inline Expr operator-(Operand a, Operand b) { return combine("Sub", a, b); }
inline Expr operator*(Operand a, Operand b) { return combine("Mul", a, b); }
inline Expr operator/(Operand a, Operand b) { return combine("Div", a, b); }
inline Expr operator%(Operand a, Operand b) { return combine("Mod", a, b); }
inline Expr operator&(Expr a, Expr b) { return combine("And", a, b); }
inline Expr operator|(Expr a, Expr b) { return combine("Or", a, b); }
inline Expr operator~(Expr a) { return a.apply("Not"); }
inline Expr operator-(Expr a) { return a.apply("Neg"); }
inline Expr operator<(Operand a, Operand b) { return combine("Less", a, b); }
inline Expr operator>(Operand a, Operand b) { return combine("Greater", a, b); }
inline Expr operator<=(Operand a, Operand b) {
  return combine("LessOrEqual", a, b);
}
inline Expr operator>=(Operand a, Operand b) {
  return combine("GreaterOrEqual", a, b);
}
inline Expr equal(Operand a, Operand b) { return combine("Equal", a, b); }
inline Expr minimum(Operand a, Operand b) { return combine("Min", a, b); }
inline Expr maximum(Operand a, Operand b) { return combine("Max", a, b); }
inline Expr matmul(Expr a, Expr b) { return combine("MatMul", a, b); }

/// The numbers from `begin` up to `end`.
Ints getRange(int64_t begin, int64_t end);

} // namespace onnxcc::legalize

#endif // ONNXCC_FRONTEND_LEGALIZE_EXPR_H
