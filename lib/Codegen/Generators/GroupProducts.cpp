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

#include "onnxcc/Codegen/Machine/RegisterTile.h"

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

static Value call(KernelBuilder &b, StringRef name, Type element,
                  ValueRange operands) {
  return LLVM::CallIntrinsicOp::create(b, getRegister(b, element),
                                       b.getStringAttr("llvm." + name),
                                       operands)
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

static Value addOnArm(KernelBuilder &b, Value sum, Value u, Value s,
                      int64_t unsignedBits) {
  auto add = [&](Value total, Value x) {
    return call(
        b, "aarch64.neon.sdot", b.getI32Type(),
        {total, viewAs(b, x, b.getI8Type()), viewAs(b, s, b.getI8Type())});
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
  int64_t bytes = b.target.vectorBytes;
  Value pairs;
  if (hasGroupProduct(b.target, GroupKind::Words)) {
    StringRef name = bytes == 64   ? "x86.avx512.pmaddw.d.512"
                     : bytes == 32 ? "x86.avx2.pmadd.wd"
                                   : "x86.sse2.pmadd.wd";
    pairs = call(b, name, b.getI32Type(), {x, y});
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
  int64_t bytes = b.target.vectorBytes;
  Type i16 = b.getI16Type();
  if (unsignedBits < 8 && b.target.has("avx2")) {
    Value pairs = call(
        b, bytes == 64 ? "x86.avx512.pmaddubs.w.512" : "x86.avx2.pmadd.ub.sw",
        i16, {viewAs(b, u, b.getI8Type()), viewAs(b, s, b.getI8Type())});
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
  const TargetInfo &target = b.target;
  if (hasGroupProduct(target, GroupKind::Bytes))
    return target.isAArch64()
               ? addOnArm(b, sum, u, s, unsignedBits)
               : call(b,
                      target.vectorBytes == 64 ? "x86.avx512.vpdpbusd.512"
                                               : "x86.avx512.vpdpbusd.256",
                      b.getI32Type(), {sum, u, s});
  return addAsHalves(b, sum, u, s, unsignedBits);
}

Value onnxcc::addWordProducts(KernelBuilder &b, Value sum, Value words,
                              Value bytes) {
  bytes = vector::BitCastOp::create(
      b, VectorType::get(2 * b.vectorWidth, b.getI8Type()), bytes);
  bytes = arith::ExtSIOp::create(b, getRegister(b, b.getI16Type()), bytes);
  return addPairs(b, sum, viewAs(b, words, b.getI16Type()), bytes);
}

Value onnxcc::addBF16Products(KernelBuilder &b, Value sum, Value x, Value y) {
  if (hasGroupProduct(b.target, GroupKind::BF16))
    return call(
        b, "x86.avx512bf16.dpbf16ps.512", b.getF32Type(),
        {sum, viewAs(b, x, b.getBF16Type()), viewAs(b, y, b.getBF16Type())});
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
