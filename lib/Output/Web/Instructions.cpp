//===- Instructions.cpp - LLVM IR for WebAssembly's back end --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Instructions.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsWebAssembly.h"
#include "llvm/Pass.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

/// Only relaxed SIMD has one, and only for whole registers.
static Value *expandMultiplyAdd(IRBuilder<> &b, CallInst &call) {
  auto *type = dyn_cast<FixedVectorType>(call.getType());
  Type *element = call.getType()->getScalarType();
  unsigned lanes = 128 / element->getScalarSizeInBits();
  if (!type || lanes > 4 || type->getNumElements() % lanes != 0)
    return b.CreateFAdd(b.CreateFMul(call.getOperand(0), call.getOperand(1)),
                        call.getOperand(2));
  SmallVector<Value *> registers;
  for (unsigned first = 0; first < type->getNumElements(); first += lanes) {
    SmallVector<Value *> operands;
    for (Value *whole : call.args())
      operands.push_back(
          b.CreateShuffleVector(whole, createSequentialMask(first, lanes, 0)));
    registers.push_back(b.CreateIntrinsic(
        operands[0]->getType(), Intrinsic::wasm_relaxed_madd, operands));
  }
  return registers.size() == 1 ? registers[0]
                               : concatenateVectors(b, registers);
}

void onnxcc::prepareForWebAssembly(Function &function) {
  softenNarrowFloats(function);
  for (Instruction &instruction :
       make_early_inc_range(instructions(function))) {
    auto *call = dyn_cast<IntrinsicInst>(&instruction);
    if (!call)
      continue;
    IRBuilder b(call);
    if (call->getIntrinsicID() == Intrinsic::fma)
      call->replaceAllUsesWith(expandMultiplyAdd(b, *call));
    else if (call->getIntrinsicID() != Intrinsic::prefetch)
      continue;
    call->eraseFromParent();
  }
}

/// An access takes a constant offset only if adding that cannot wrap around. No
/// data lies so near the start of memory that one of these could.
static void markOffset(Use &address) {
  constexpr uint64_t mostOffset = 1 << 16;
  auto *access = cast<Instruction>(address.getUser());
  APInt offset(32, 0);
  Value *base = address->stripAndAccumulateConstantOffsets(
      access->getDataLayout(), offset, /*AllowNonInbounds=*/true);
  if (offset.isZero() || offset.ugt(mostOffset))
    return;
  IRBuilder b(access);
  Value *old = address;
  address.set(b.CreatePtrAdd(base, b.getInt(offset), "",
                             GEPNoWrapFlags::noUnsignedWrap()));
  // Selection would merge the two sums, and drop the mark.
  RecursivelyDeleteTriviallyDeadInstructions(old);
}

namespace {
struct MarkOffsets : FunctionPass {
  MarkOffsets() : FunctionPass(id) {}

  bool runOnFunction(Function &function) override {
    for (Instruction &access : instructions(function))
      if (isa<LoadInst, StoreInst>(access))
        markOffset(access.getOperandUse(isa<StoreInst>(access)));
    return true;
  }

  static inline char id = 0;
};

/// Strength reduction would forget the marks, so they are made after it.
struct Passes : legacy::PassManager {
  void add(Pass *pass) override {
    bool isLastOnAddresses = pass->getPassName() == "CodeGen Prepare";
    PassManager::add(pass);
    if (isLastOnAddresses)
      PassManager::add(new MarkOffsets);
  }
};
} // namespace

std::unique_ptr<legacy::PassManager> onnxcc::createWebAssemblyPasses() {
  return std::make_unique<Passes>();
}
