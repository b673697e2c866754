//===- NarrowFloats.cpp - 16-bit floats as integers -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Instructions.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

static bool isNarrow(Type *type) {
  return type->getScalarType()->is16bitFPTy();
}

namespace {
/// Converts between floats and either 16-bit type, in front of an instruction.
class Softener : IRBuilder<> {
public:
  using IRBuilder::IRBuilder;

  /// What replaces an instruction that only moves its operands.
  Value *move(Instruction &old);
  /// What replaces one that computes.
  Value *compute(Instruction &old);

private:
  Value *as(Value *x, Type *element) {
    return CreateBitCast(x, x->getType()->getWithNewType(element));
  }
  static Value *like(Value *x, uint32_t number) {
    return ConstantInt::get(x->getType(), number);
  }
  Value *widen(Value *x);
  Value *roundToOdd(Value *x);
  Value *narrow(Value *x, Type *type);
};
} // namespace

Value *Softener::widen(Value *x) {
  Type *floats = x->getType()->getWithNewType(getFloatTy());
  Value *bits =
      CreateZExt(as(x, getInt16Ty()), floats->getWithNewType(getInt32Ty()));
  if (x->getType()->getScalarType()->isBFloatTy())
    return as(CreateShl(bits, 16), getFloatTy());
  Value *size = CreateShl(CreateAnd(bits, 0x7FFF), 13);
  Value *finite =
      CreateFMul(as(size, getFloatTy()), ConstantFP::get(floats, 0x1p112));
  size = CreateSelect(CreateICmpSLT(size, like(size, 0x7C00 << 13)),
                      as(finite, getInt32Ty()), CreateOr(size, 0x7F800000));
  return as(CreateOr(size, CreateShl(CreateAnd(bits, 0x8000), 16)),
            getFloatTy());
}

/// The bits of a float that rounds to a narrower type as the double `x` does.
Value *Softener::roundToOdd(Value *x) {
  Value *near = CreateFPTrunc(x, x->getType()->getWithNewType(getFloatTy()));
  Value *back = CreateFPExt(near, x->getType()), *bits = as(near, getInt32Ty());
  Value *isAway = CreateFCmpOGT(CreateUnaryIntrinsic(Intrinsic::fabs, back),
                                CreateUnaryIntrinsic(Intrinsic::fabs, x));
  return CreateOr(CreateSub(bits, CreateZExt(isAway, bits->getType())),
                  CreateZExt(CreateFCmpONE(back, x), bits->getType()));
}

Value *Softener::narrow(Value *x, Type *type) {
  Value *bits = x->getType()->getScalarType()->isDoubleTy()
                    ? roundToOdd(x)
                    : as(x, getInt32Ty());
  Value *size = CreateAnd(bits, 0x7FFFFFFF);
  auto round = [&](unsigned dropped, uint32_t bias) {
    Value *odd = CreateAnd(CreateLShr(size, dropped), 1);
    Value *half = like(size, (1U << (dropped - 1)) - 1 - bias);
    return CreateLShr(CreateAdd(CreateAdd(size, half), odd), dropped);
  };
  auto below = [&](uint32_t limit, Value *small, Value *large) {
    return CreateSelect(CreateICmpSLT(size, like(size, limit)), small, large);
  };
  Value *result = nullptr;
  if (type->getScalarType()->isBFloatTy()) {
    result =
        below(0x7F800001, round(16, 0), CreateOr(CreateLShr(size, 16), 0x40));
  } else {
    // Beside one half, a float has the last place of a subnormal result.
    Value *small = as(size, getFloatTy());
    small = as(CreateFAdd(small, ConstantFP::get(small->getType(), 0.5)),
               getInt32Ty());
    result = below(0x38800000, CreateAnd(small, 0xFFFF), round(13, 112 << 23));
    result = below(0x47800000, result,
                   below(0x7F800001, like(size, 0x7C00), like(size, 0x7E00)));
  }
  result = CreateOr(result, CreateAnd(CreateLShr(bits, 16), 0x8000));
  return CreateBitCast(CreateTrunc(result, type->getWithNewType(getInt16Ty())),
                       type);
}

/// A copy of `old` with other operands, and a result of `type`.
static Value *rebuild(IRBuilder<> &b, Instruction &old, Type *type,
                      ArrayRef<Value *> operands) {
  if (auto *call = dyn_cast<IntrinsicInst>(&old))
    return b.CreateIntrinsic(type, call->getIntrinsicID(),
                             operands.drop_back());
  Instruction *copy = old.clone();
  for (auto [index, operand] : enumerate(operands))
    copy->setOperand(index, operand);
  copy->mutateType(type);
  return b.Insert(copy);
}

Value *Softener::move(Instruction &old) {
  auto *phi = dyn_cast<PHINode>(&old);
  SmallVector<Value *> operands;
  for (Use &operand : old.operands()) {
    if (phi)
      SetInsertPoint(phi->getIncomingBlock(operand)->getTerminator());
    operands.push_back(isNarrow(operand->getType()) ? as(operand, getInt16Ty())
                                                    : operand.get());
  }
  SetInsertPoint(&old);
  Type *type = old.getType();
  Value *copy = rebuild(
      *this, old, isNarrow(type) ? type->getWithNewType(getInt16Ty()) : type,
      operands);
  if (phi)
    SetInsertPoint(phi->getParent()->getFirstInsertionPt());
  return isNarrow(type) ? CreateBitCast(copy, type) : copy;
}

Value *Softener::compute(Instruction &old) {
  SmallVector<Value *> operands;
  for (Value *operand : old.operands())
    operands.push_back(isNarrow(operand->getType()) ? widen(operand) : operand);
  Type *type = old.getType();
  if (isa<FPTruncInst>(old))
    return narrow(operands[0], type);
  if (isa<FPExtInst>(old))
    return CreateFPExt(operands[0], type);
  if (!isNarrow(type))
    return rebuild(*this, old, type, operands);
  Type *element = isa<CastInst>(old) ? getDoubleTy() : getFloatTy();
  return narrow(rebuild(*this, old, type->getWithNewType(element), operands),
                type);
}

static bool onlyMoves(Instruction &instruction) {
  if (auto *call = dyn_cast<IntrinsicInst>(&instruction))
    return call->mayReadOrWriteMemory();
  return isa<ExtractElementInst, FreezeInst, InsertElementInst, LoadInst,
             PHINode, SelectInst, ShuffleVectorInst, StoreInst>(instruction);
}

void onnxcc::softenNarrowFloats(Function &function) {
  SmallVector<Instruction *> found;
  for (Instruction &instruction : instructions(function))
    if (!isa<BitCastInst, ExtractValueInst, InsertValueInst>(instruction) &&
        (!isa<CallInst>(instruction) || isa<IntrinsicInst>(instruction)) &&
        (isNarrow(instruction.getType()) ||
         any_of(instruction.operands(),
                [](Value *operand) { return isNarrow(operand->getType()); })))
      found.push_back(&instruction);
  if (found.empty())
    return;
  for (Instruction *old : found) {
    Softener b(old);
    old->replaceAllUsesWith(onlyMoves(*old) ? b.move(*old) : b.compute(*old));
    old->eraseFromParent();
  }
  // Each narrow value now lies between two casts.
  SmallVector<WeakTrackingVH> casts;
  for (Instruction &instruction : instructions(function)) {
    if (!isa<BitCastInst>(instruction))
      continue;
    casts.emplace_back(&instruction);
    while (auto *inner = dyn_cast<BitCastInst>(instruction.getOperand(0)))
      instruction.setOperand(0, inner->getOperand(0));
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(casts);
}
