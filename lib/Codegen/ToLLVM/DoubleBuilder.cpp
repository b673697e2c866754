//===- DoubleBuilder.cpp - Arithmetic on vectors of doubles ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "DoubleBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using onnxcc::to_llvm::DoubleBuilder;

Value DoubleBuilder::real(double value) {
  return arith::ConstantOp::create(b, DenseElementsAttr::get(doubles, value));
}

Value DoubleBuilder::integer(int64_t value) {
  return arith::ConstantOp::create(b, DenseElementsAttr::get(integers, value));
}

Value DoubleBuilder::operand(unsigned index) {
  Value x = op->getOperand(index);
  return type == doubles ? x : arith::ExtFOp::create(b, doubles, x);
}

std::pair<Value, Value> DoubleBuilder::split(Value x) {
  // The biased exponent becomes the low bits of a large double.
  int64_t lowest = llvm::bit_cast<int64_t>(llvm::numbers::inv_sqrt2),
          one = llvm::bit_cast<int64_t>(1.0);
  Value bits = arith::AddIOp::create(b, toBits(x), integer(one - lowest));
  Value e = arith::OrIOp::create(
      b, arith::ShRUIOp::create(b, bits, integer(52)), toBits(real(0x1p52)));
  e = add(fromBits(e), real(-0x1p52 - 1023));
  bits = arith::AndIOp::create(b, bits, integer((int64_t{1} << 52) - 1));
  Value m = fromBits(arith::AddIOp::create(b, bits, integer(lowest)));
  return {e, m};
}

Value DoubleBuilder::finish(Value result) {
  return type == doubles ? result : arith::TruncFOp::create(b, type, result);
}

Value DoubleBuilder::polynomial(Value x, ArrayRef<double> coefficients) {
  Value sum = real(coefficients.back());
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = fma(sum, x, real(coefficient));
  return sum;
}

Value DoubleBuilder::finish(Value result, Value isRare) {
  Value usual = finish(result);
  return scf::IfOp::create(
             b,
             vector::ReductionOp::create(b, vector::CombiningKind::OR, isRare),
             [&](OpBuilder &inside, Location loc) {
               // A lane's result must not depend on its neighbours.
               Value mixed = arith::SelectOp::create(
                   inside, loc, isRare, inside.clone(*op)->getResult(0), usual);
               scf::YieldOp::create(inside, loc, mixed);
             },
             [&](OpBuilder &inside, Location loc) {
               scf::YieldOp::create(inside, loc, usual);
             })
      .getResult(0);
}
