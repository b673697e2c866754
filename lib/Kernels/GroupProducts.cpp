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

#include "onnxcc/Analysis/RegisterTile.h"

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

/// Multiplying bytes would saturate the sums of pairs, unless one is small.
static Value addAsHalves(KernelBuilder &b, Value sum, Value u, Value s,
                         int64_t unsignedBits) {
  int64_t bytes = b.target.vectorBytes;
  Type i16 = b.getI16Type();
  auto add = [&](Value x, Value y) {
    StringRef name = bytes == 64   ? "x86.avx512.pmaddw.d.512"
                     : bytes == 32 ? "x86.avx2.pmadd.wd"
                                   : "x86.sse2.pmadd.wd";
    sum = arith::AddIOp::create(b, sum, call(b, name, b.getI32Type(), {x, y}));
  };
  if (unsignedBits < 8 && bytes > 16) {
    Value pairs = call(
        b, bytes == 64 ? "x86.avx512.pmaddubs.w.512" : "x86.avx2.pmadd.ub.sw",
        i16, {viewAs(b, u, b.getI8Type()), viewAs(b, s, b.getI8Type())});
    add(pairs, b.constantLike(pairs, 1));
    return sum;
  }
  for (int64_t index : {0, 1}) {
    Value x = getByte(b, viewAs(b, u, i16), index, false);
    add(x, getByte(b, viewAs(b, s, i16), index, true));
  }
  return sum;
}

Value onnxcc::addByteProducts(KernelBuilder &b, Value sum, Value u, Value s,
                              int64_t unsignedBits) {
  const TargetInfo &target = b.target;
  if (hasGroupProduct(target, 4))
    return target.isAArch64()
               ? addOnArm(b, sum, u, s, unsignedBits)
               : call(b,
                      target.vectorBytes == 64 ? "x86.avx512.vpdpbusd.512"
                                               : "x86.avx512.vpdpbusd.256",
                      b.getI32Type(), {sum, u, s});
  if (!target.isAArch64() && (target.vectorBytes == 16 || target.has("avx2")))
    return addAsHalves(b, sum, u, s, unsignedBits);
  for (int64_t index = 0; index < 4; ++index) {
    Value x = getByte(b, u, index, false);
    sum = arith::AddIOp::create(
        b, sum, arith::MulIOp::create(b, x, getByte(b, s, index, true)));
  }
  return sum;
}

Value onnxcc::addBF16Products(KernelBuilder &b, Value sum, Value x, Value y) {
  if (hasGroupProduct(b.target, 2))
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
