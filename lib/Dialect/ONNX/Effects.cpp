//===- Effects.cpp - The effects of the typed ops -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op without effects may be merged with its equal, or erased. It is not
// speculatable, since it may end a call whose sizes do not fit.
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/ONNX/ONNX.h"

using namespace mlir;
using namespace onnxcc::onnx;

namespace {
struct Effects : MemoryEffectOpInterface::FallbackModel<Effects> {
  static void
  getEffects(Operation *op,
             SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
    if (op->hasTrait<DrawsRandomNumbers>() || op->hasAttr(checkedAttrName))
      effects.emplace_back(MemoryEffects::Write::get());
  }
};
} // namespace

void *ONNXDialect::getRegisteredInterfaceForOp(TypeID interface,
                                               OperationName name) {
  static Effects effects;
  return interface == TypeID::get<MemoryEffectOpInterface>() &&
                 name.hasTrait<TypedOperator>()
             ? &effects
             : nullptr;
}
