//===- Scalar.h - Arithmetic on single elements -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A `Scalar` keeps its ONNX type, so one formula serves floats, signed and
// unsigned integers, and indices. No operation traps or is undefined.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_TOLINALG_SCALAR_H
#define ONNXCC_LIB_FRONTEND_TOLINALG_SCALAR_H

#include "mlir/IR/ImplicitLocOpBuilder.h"

#include <variant>

namespace onnxcc::to_linalg {

/// The signless type that holds an element. Floats of at most 8 bits and
/// integers of 2 or 4 bits are the low bits of an `i8`. A string is its number.
/// Complex numbers are only moved and taken apart, so an integer holds their
/// bits.
mlir::Type getStorageType(mlir::Type type);

/// The type in which arithmetic is done: `f32` for narrower floats.
mlir::Type getComputeType(mlir::Type type);

/// A value, or a literal that takes the type of what it is combined with.
class Scalar {
public:
  Scalar() = default;
  Scalar(int number) : literal(int64_t{number}) {}
  Scalar(int64_t number) : literal(number) {}
  Scalar(double number) : literal(number) {}
  Scalar(mlir::ImplicitLocOpBuilder &builder, mlir::Value value,
         mlir::Type type)
      : builder(&builder), value(value), type(type) {}

  /// `number`, which may be a literal, as a value of type `type`.
  static Scalar get(mlir::ImplicitLocOpBuilder &builder, const Scalar &number,
                    mlir::Type type);

  mlir::Value getValue() const { return value; }
  mlir::Type getType() const { return type; }
  mlir::ImplicitLocOpBuilder &getBuilder() const { return *builder; }
  bool isLiteral() const { return !value; }
  bool isFloat() const { return mlir::isa<mlir::FloatType>(type); }
  bool isUnsigned() const {
    return type.isUnsignedInteger() || type.isInteger(1);
  }
  /// The number, if it is known.
  std::optional<double> getConstant() const;

  /// `number` in the type of this scalar.
  Scalar like(const Scalar &number) const {
    return get(*builder, number, type);
  }
  /// The least and the greatest value of the type; for floats, infinities.
  Scalar lowest() const;
  Scalar highest() const;

  /// Converts as Cast does.
  Scalar to(mlir::Type target) const;
  Scalar toIndex() const { return to(builder->getIndexType()); }
  Scalar widen() const { return to(getComputeType(type)); }
  /// The same bits, as a type of the same width.
  Scalar bitcast(mlir::Type target) const;

  /// The result of an op whose operands and result have one type.
  template <typename Op, typename... Others>
  Scalar apply(const Others &...others) const {
    return {*builder, builder->createOrFold<Op>(value, like(others).value...),
            type};
  }

private:
  mlir::ImplicitLocOpBuilder *builder = nullptr;
  mlir::Value value;
  mlir::Type type;
  std::variant<int64_t, double> literal;
};

using Scalars = llvm::ArrayRef<Scalar>;

// The second operand is converted to the type of the first, unless that is a
// literal.
Scalar operator+(Scalar a, Scalar b);
Scalar operator-(Scalar a, Scalar b);
Scalar operator*(Scalar a, Scalar b);
/// Integers round toward zero, and give 0 for a divisor of 0.
Scalar operator/(Scalar a, Scalar b);
/// Has the sign of `a`. Integers give 0 for a divisor of 0.
Scalar operator%(Scalar a, Scalar b);
Scalar operator&(Scalar a, Scalar b);
Scalar operator|(Scalar a, Scalar b);
Scalar operator^(Scalar a, Scalar b);
/// Shifts are logical, and give 0 for an amount beyond the width.
Scalar operator<<(Scalar a, Scalar b);
Scalar operator>>(Scalar a, Scalar b);
Scalar operator==(Scalar a, Scalar b);
Scalar operator!=(Scalar a, Scalar b);
Scalar operator<(Scalar a, Scalar b);
Scalar operator<=(Scalar a, Scalar b);
Scalar operator>(Scalar a, Scalar b);
Scalar operator>=(Scalar a, Scalar b);
Scalar operator-(Scalar x);
Scalar operator~(Scalar x);

/// These propagate NaN.
Scalar min(Scalar a, Scalar b);
Scalar max(Scalar a, Scalar b);
Scalar clamp(Scalar x, Scalar low, Scalar high);
/// One of `a` and `b` is not a literal.
Scalar select(Scalar condition, Scalar a, Scalar b);
/// The remainder that has the sign of `b`.
Scalar floorMod(Scalar a, Scalar b);
Scalar abs(Scalar x);
Scalar isNaN(Scalar x);
Scalar pow(Scalar x, Scalar exponent);
/// `x` rounded to the nearest integer of type `target`, within its range.
Scalar saturate(Scalar x, mlir::Type target);

// For floats.
Scalar exp(Scalar x);
Scalar log(Scalar x);
Scalar sqrt(Scalar x);
Scalar tanh(Scalar x);
Scalar floor(Scalar x);
Scalar ceil(Scalar x);
Scalar roundEven(Scalar x);
Scalar sigmoid(Scalar x);
Scalar softplus(Scalar x);

} // namespace onnxcc::to_linalg

#endif // ONNXCC_LIB_FRONTEND_TOLINALG_SCALAR_H
