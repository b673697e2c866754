//===- GroupProducts.cpp - Sums of products within each lane --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What depends on one operand alone is emitted for each product, and merged
// later.
//
//===----------------------------------------------------------------------===//

#include "GroupProducts.h"

#include "onnxcc/Codegen/Machine/DotProducts.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace onnxcc;

/// A whole register of `element`.
static VectorType getRegister(KernelBuilder &b, Type element) {
  return VectorType::get(b.vectorWidth * 32 / element.getIntOrFloatBitWidth(),
                         element);
}

static Value viewAs(KernelBuilder &b, Value x, Type element) {
  return vector::BitCastOp::create(b, getRegister(b, element), x);
}

static const DotProduct *find(KernelBuilder &b, DotProduct::Kind kind) {
  return DotProduct::find(b.target, kind);
}

/// `sum` is null for an instruction that adds to nothing.
static Value call(KernelBuilder &b, const DotProduct &instruction, Type result,
                  Value sum, Value x, Value y) {
  Type element = instruction.kind == DotProduct::BF16
                     ? Type(b.getBF16Type())
                     : b.getIntegerType(instruction.operandBits);
  Values operands(sum ? 1 : 0, sum);
  for (Value factor : {x, y})
    operands.push_back(getElementTypeOrSelf(factor) == element
                           ? factor
                           : viewAs(b, factor, element));
  return LLVM::CallIntrinsicOp::create(
             b, getRegister(b, result),
             b.getStringAttr("llvm." + instruction.intrinsic), operands)
      .getResult(0);
}

/// The `index`th byte of each element of `x`, as an element.
static Value getByte(KernelBuilder &b, Value x, int64_t index, bool isSigned) {
  int64_t bits = getElementTypeOrSelf(x).getIntOrFloatBitWidth();
  x = arith::ShLIOp::create(b, x, b.constantLike(x, bits - 8 * (index + 1)));
  if (isSigned)
    return arith::ShRSIOp::create(b, x, b.constantLike(x, bits - 8));
  return arith::ShRUIOp::create(b, x, b.constantLike(x, bits - 8));
}

static Value addAsSigned(KernelBuilder &b, const DotProduct &instruction,
                         Value sum, Value u, Value s, int64_t unsignedBits) {
  auto add = [&](Value total, Value x) {
    return call(b, instruction, b.getI32Type(), total, x, s);
  };
  if (unsignedBits < 8)
    return add(sum, u);
  // The instruction takes two signed operands: u is (u - 128) - (-128).
  Value signs = b.constantLike(u, static_cast<int32_t>(0x80808080));
  Value shifted = add(sum, arith::XOrIOp::create(b, u, signs));
  return arith::SubIOp::create(b, shifted, add(b.constantLike(sum, 0), signs));
}

/// Adds the products of the two `i16` in each lane.
static Value addPairs(KernelBuilder &b, Value sum, Value x, Value y) {
  Value pairs;
  if (const DotProduct *instruction = find(b, DotProduct::Words)) {
    pairs = call(b, *instruction, b.getI32Type(), {}, x, y);
  } else {
    Type wide = VectorType::get(2 * b.vectorWidth, b.getI32Type());
    x = arith::ExtSIOp::create(b, wide, x);
    auto halves = vector::DeinterleaveOp::create(
        b, arith::MulIOp::create(b, x, arith::ExtSIOp::create(b, wide, y)));
    pairs = arith::AddIOp::create(b, halves.getRes1(), halves.getRes2());
  }
  return arith::AddIOp::create(b, sum, pairs);
}

/// Multiplying bytes would saturate the sums of pairs, unless one is small.
static Value addAsHalves(KernelBuilder &b, Value sum, Value u, Value s,
                         int64_t unsignedBits) {
  Type i16 = b.getI16Type();
  if (const DotProduct *instruction = find(b, DotProduct::BytePairs);
      instruction && unsignedBits < 8) {
    // WebAssembly takes the signed bytes first.
    if (b.target.is(Architecture::WebAssembly))
      std::swap(u, s);
    Value pairs = call(b, *instruction, i16, {}, u, s);
    return addPairs(b, sum, pairs, b.constantLike(pairs, 1));
  }
  for (int64_t index : {0, 1}) {
    Value x = getByte(b, viewAs(b, u, i16), index, false);
    sum = addPairs(b, sum, x, getByte(b, viewAs(b, s, i16), index, true));
  }
  return sum;
}

Value onnxcc::addByteProducts(KernelBuilder &b, Value sum, Value u, Value s,
                              int64_t unsignedBits) {
  if (const DotProduct *instruction = find(b, DotProduct::Bytes))
    return call(b, *instruction, b.getI32Type(), sum, u, s);
  if (const DotProduct *instruction = find(b, DotProduct::SignedBytes))
    return addAsSigned(b, *instruction, sum, u, s, unsignedBits);
  return addAsHalves(b, sum, u, s, unsignedBits);
}

Value onnxcc::addWordProducts(KernelBuilder &b, Value sum, Value words,
                              Value weights) {
  Type i16 = b.getI16Type();
  if (getElementTypeOrSelf(weights) == i16) {
    weights = vector::BitCastOp::create(
        b, VectorType::get(2 * b.vectorWidth, b.getI8Type()), weights);
    weights = arith::ExtSIOp::create(b, getRegister(b, i16), weights);
  } else {
    weights = viewAs(b, weights, i16);
  }
  return addPairs(b, sum, viewAs(b, words, i16), weights);
}

Value onnxcc::addBF16Products(KernelBuilder &b, Value sum, Value x, Value y) {
  if (const DotProduct *instruction = find(b, DotProduct::BF16))
    return call(b, *instruction, b.getF32Type(), sum, x, y);
  auto widen = [&](Value pairs, bool isHigh) {
    if (isHigh)
      pairs =
          arith::AndIOp::create(b, pairs, b.constantLike(pairs, -(1 << 16)));
    else
      pairs = arith::ShLIOp::create(b, pairs, b.constantLike(pairs, 16));
    return viewAs(b, pairs, b.getF32Type());
  };
  for (bool isHigh : {false, true}) {
    Value first = widen(x, isHigh);
    sum = b.multiplyAdd(first, widen(y, isHigh), sum);
  }
  return sum;
}
