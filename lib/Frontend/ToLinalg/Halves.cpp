//===- Halves.cpp - Where 16-bit floats stay narrow -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Halves.h"

#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Dialect/ONNX/Ops/ControlFlow.h"

using namespace mlir;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

namespace {
enum class Role : uint8_t {
  /// Takes wide operands and gives wide results.
  Computes,
  /// Is wide if one of its operands is.
  Moves,
  /// Takes and gives the 16 bits themselves.
  Stores,
};
} // namespace

static Role getRole(Operation *op) {
  StringRef name = op->getName().stripDialect();
  if (auto reduction = op->getAttrOfType<StringAttr>("reduction");
      reduction && reduction != "none")
    return Role::Computes;
  return llvm::StringSwitch<Role>(name)
      .Cases("Concat", "Expand", "Flatten", "Gather", "GatherElements",
             "GatherND", "If", "Loop", Role::Moves)
      .Cases("Pad", "Reshape", "ScatterElements", "ScatterND", "Slice", "Split",
             "Squeeze", "Transpose", "Unsqueeze", "Where", Role::Moves)
      .Cases("Append", "BitCast", "Cast", "ConstantOfShape", "constant",
             "RandomUniformLike", Role::Stores)
      .Cases("ConcatFromSequence", "Optional", "OptionalGetElement", "Ranked",
             Role::Stores)
      .StartsWith("Sequence", Role::Stores)
      .Default(Role::Computes);
}

static bool hasHalves(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && isHalf(type.getElementType());
}

static bool isOutput(Value tensor) {
  return llvm::any_of(tensor.getUses(), [](OpOperand &use) {
    if (!use.getOwner()->hasTrait<OpTrait::IsTerminator>())
      return false;
    Operation *parent = use.getOwner()->getParentOp();
    return isa<IfOp>(parent)
               ? isOutput(parent->getResult(use.getOperandNumber()))
               : !isa<LoopOp>(parent);
  });
}

/// Whether `op` adds to an input of the model, and so gives an output.
static bool updatesCache(Operation *op) {
  if (!llvm::is_contained({"Concat", "ScatterElements", "ScatterND"},
                          op->getName().stripDialect()))
    return false;
  Value past = op->getOperand(0);
  while (past.getDefiningOp() && past.getDefiningOp()->getNumRegions() == 0 &&
         getRole(past.getDefiningOp()) == Role::Moves)
    past = past.getDefiningOp()->getOperand(0);
  return isa<BlockArgument>(past) &&
         !isa<LoopOp>(past.getParentBlock()->getParentOp()) &&
         isOutput(op->getResult(0));
}

Halves::Halves(Operation *root) {
  root->walk([&](Operation *op) {
    if (llvm::any_of(op->getResults(), hasHalves) &&
        getRole(op) == Role::Computes)
      for (Value result : op->getResults())
        widen(result);
  });
  while (!pending.empty())
    for (OpOperand &use : pending.pop_back_val().getUses())
      visit(use);
}

void Halves::widen(Value tensor) {
  if (hasHalves(tensor) && wide.insert(tensor).second)
    pending.push_back(tensor);
}

/// Widens what the wide value of `use` moves into.
void Halves::visit(OpOperand &use) {
  Operation *user = use.getOwner();
  unsigned position = use.getOperandNumber();
  auto widenLoopResult = [&](LoopOp loop, unsigned result) {
    if (result < loop.getNumResults())
      widen(loop.getResult(result));
    if (result < loop.getVInitial().size())
      widen(loop.getBody().getArgument(result + 2));
  };
  if (auto loop = dyn_cast<LoopOp>(user))
    widenLoopResult(loop, position - 2);
  else if (isa<YieldOp>(user) && isa<LoopOp>(user->getParentOp()))
    widenLoopResult(cast<LoopOp>(user->getParentOp()), position - 1);
  else if (isa<YieldOp>(user))
    widen(user->getParentOp()->getResult(position));
  else if (getRole(user) == Role::Moves && !updatesCache(user))
    for (Value result : user->getResults())
      widen(result);
}

bool Halves::readsWide(Operation *op) const {
  Role role = getRole(op);
  return role == Role::Computes ||
         (role == Role::Moves &&
          llvm::any_of(op->getResults(), [&](Value x) { return isWide(x); }));
}
