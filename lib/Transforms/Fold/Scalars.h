//===- Scalars.h - What each scalar op computes ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_TRANSFORMS_FOLD_SCALARS_H
#define ONNXCC_LIB_TRANSFORMS_FOLD_SCALARS_H

#include "mlir/IR/Operation.h"

#include <optional>

namespace onnxcc::fold {

/// The bits of a scalar of any type, extended with zeros.
using Bits = uint64_t;

/// The width of an integer, index or float of at most 64 bits, or else 0.
unsigned getWidth(mlir::Type type);

/// Converts between the bits of f16, bf16, f32 or f64 and doubles.
class FloatFormat {
public:
  static std::optional<FloatFormat> get(mlir::Type type);

  double decode(Bits bits) const;
  /// Rounds to the nearest value, and ties to even.
  Bits encode(double value) const;
  /// Rounds once, though a double may not hold `magnitude`.
  Bits encodeInteger(uint64_t magnitude, bool negative) const;

private:
  FloatFormat(int width, int fractionBits)
      : width(width), fractionBits(fractionBits) {}

  int width;
  int fractionBits;
};

/// The operands of an integer op, read as unsigned and as signed.
struct Integers {
  uint64_t a, b;
  int64_t signedA, signedB;
  unsigned width;
};

/// Gives nothing where the result is undefined. The caller drops excess bits.
using IntegerFunction = std::optional<Bits> (*)(const Integers &);
/// The caller rounds the result. A predicate gives 0 or 1.
using FloatFunction = double (*)(double, double);

/// What `op` computes from one or two operands of one type, or null.
IntegerFunction getIntegerFunction(mlir::Operation *op);
FloatFunction getFloatFunction(mlir::Operation *op);

} // namespace onnxcc::fold

#endif // ONNXCC_LIB_TRANSFORMS_FOLD_SCALARS_H
