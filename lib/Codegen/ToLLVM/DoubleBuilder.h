//===- DoubleBuilder.h - Arithmetic on vectors of doubles -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_TOLLVM_DOUBLEBUILDER_H
#define ONNXCC_LIB_CODEGEN_TOLLVM_DOUBLEBUILDER_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace onnxcc::to_llvm {

/// Builds the replacement for an op on a vector of floats or of doubles.
class DoubleBuilder {
public:
  DoubleBuilder(mlir::Operation *op, bool hasFMA)
      : op(op), b(op->getLoc(), op), hasFMA(hasFMA),
        type(mlir::cast<mlir::VectorType>(op->getResult(0).getType())),
        doubles(type.clone(b.getF64Type())),
        integers(type.clone(b.getI64Type())) {}

protected:
  using Value = mlir::Value;
  using Predicate = mlir::arith::CmpFPredicate;

  /// A sum with this is rounded to an integer, which its low bits hold.
  static constexpr double shifter = 0x1.8p52;

  Value real(double value);
  Value integer(int64_t value);
  /// One of the op's operands, as doubles.
  Value operand(unsigned index);
  Value toBits(Value x) {
    return b.create<mlir::arith::BitcastOp>(integers, x);
  }
  Value fromBits(Value x) {
    return b.create<mlir::arith::BitcastOp>(doubles, x);
  }
  Value abs(Value x) { return b.create<mlir::math::AbsFOp>(x); }
  Value add(Value x, Value y) { return b.create<mlir::arith::AddFOp>(x, y); }
  Value sub(Value x, Value y) { return b.create<mlir::arith::SubFOp>(x, y); }
  Value mul(Value x, Value y) { return b.create<mlir::arith::MulFOp>(x, y); }
  Value div(Value x, Value y) { return b.create<mlir::arith::DivFOp>(x, y); }
  Value fma(Value x, Value y, Value z) {
    return hasFMA ? b.create<mlir::math::FmaOp>(x, y, z) : add(mul(x, y), z);
  }
  Value compare(Predicate predicate, Value x, double y) {
    return b.create<mlir::arith::CmpFOp>(predicate, x, real(y));
  }
  Value select(Value condition, Value x, Value y) {
    return b.create<mlir::arith::SelectOp>(condition, x, y);
  }
  Value either(Value x, Value y) { return b.create<mlir::arith::OrIOp>(x, y); }
  /// The coefficients start at the constant term.
  Value polynomial(Value x, llvm::ArrayRef<double> coefficients);
  /// `e` and `m` such that a positive, normal `x` is 2^e * m, and m lies
  /// between sqrt(1/2) and sqrt(2).
  std::pair<Value, Value> split(Value x);
  /// `result` in the op's type.
  Value finish(Value result);
  /// Likewise, unless a lane `isRare`. Then the op itself runs.
  Value finish(Value result, Value isRare);

  mlir::Operation *op;
  mlir::ImplicitLocOpBuilder b;
  bool hasFMA;
  mlir::VectorType type, doubles, integers;
};

/// The replacement for a `sin`, `cos`, `atan` or `powf` of a vector of floats,
/// within 1 ulp. Null for any other op.
mlir::Value approximateInDoubles(mlir::Operation *op, bool hasFMA);

/// Likewise for doubles, within 3 ulp, and also for `exp`, `log` and `tanh`.
/// The target must have FMA.
mlir::Value approximateOfDoubles(mlir::Operation *op);

} // namespace onnxcc::to_llvm

#endif // ONNXCC_LIB_CODEGEN_TOLLVM_DOUBLEBUILDER_H
