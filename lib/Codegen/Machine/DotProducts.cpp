//===- DotProducts.cpp - Instructions that sum products within a lane -----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Codegen/Machine/DotProducts.h"

using namespace onnxcc;

static constexpr DotProduct instructions[] = {
    {DotProduct::BF16, "avx512bf16", 64, "x86.avx512bf16.dpbf16ps.512", 16},
    {DotProduct::Words, "avx512bw", 64, "x86.avx512.pmaddw.d.512", 16},
    {DotProduct::Words, "avx2", 32, "x86.avx2.pmadd.wd", 16},
    {DotProduct::Words, "sse2", 16, "x86.sse2.pmadd.wd", 16},
    {DotProduct::Words, "simd128", 16, "wasm.dot", 16},
    {DotProduct::Bytes, "avx512vnni", 64, "x86.avx512.vpdpbusd.512", 32},
    {DotProduct::Bytes, "avxvnni", 32, "x86.avx512.vpdpbusd.256", 32},
    {DotProduct::SignedBytes, "dotprod", 16, "aarch64.neon.sdot", 8},
    {DotProduct::BytePairs, "avx512bw", 64, "x86.avx512.pmaddubs.w.512", 8},
    {DotProduct::BytePairs, "avx2", 32, "x86.avx2.pmadd.ub.sw", 8},
    // Node 20's first compiler loses the sum of the form that adds to one.
    {DotProduct::BytePairs, "relaxed-simd", 16,
     "wasm.relaxed.dot.i8x16.i7x16.signed", 8},
};

const DotProduct *DotProduct::find(const TargetInfo &target, Kind kind) {
  for (const DotProduct &instruction : instructions)
    if (instruction.kind == kind &&
        instruction.vectorBytes == target.vectorBytes &&
        target.has(instruction.feature))
      return &instruction;
  return nullptr;
}

const DotProduct *DotProduct::find(const TargetInfo &target,
                                   llvm::StringRef name) {
  llvm::StringRef prefix = target.is(Architecture::X86)       ? "llvm.x86."
                           : target.is(Architecture::AArch64) ? "llvm.aarch64."
                                                              : "llvm.wasm.";
  for (const DotProduct &instruction : instructions)
    if (name.starts_with(prefix) &&
        name.starts_with("llvm." + instruction.intrinsic.str()) &&
        target.has(instruction.feature))
      return &instruction;
  return nullptr;
}

bool onnxcc::hasGroupProduct(const TargetInfo &target, GroupKind kind) {
  switch (kind) {
  case GroupKind::Float:
    return true;
  case GroupKind::BF16:
    return DotProduct::find(target, DotProduct::BF16);
  case GroupKind::Words:
    return DotProduct::find(target, DotProduct::Words);
  case GroupKind::Bytes:
    return DotProduct::find(target, DotProduct::Bytes) ||
           DotProduct::find(target, DotProduct::SignedBytes);
  }
  llvm_unreachable("unknown kind of group");
}
