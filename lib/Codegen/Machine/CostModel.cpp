//===- CostModel.cpp - The core that all schedules are chosen for ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Codegen/Machine/CostModel.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

int64_t cost::countArithmetic(GenericOp op) {
  constexpr int64_t function = 16, slow = 6;
  int64_t count = 0;
  for (Operation &inner : op.getBody()->without_terminator()) {
    if (isa<arith::DivFOp, math::SqrtOp, tensor::ExtractOp>(inner))
      count += slow;
    else if (isa_and_nonnull<math::MathDialect>(inner.getDialect()) &&
             !isa<math::AbsFOp>(inner))
      count += function;
    else
      count += !inner.hasTrait<OpTrait::ConstantLike>();
  }
  return count;
}

int64_t cost::countInstructions(GenericOp op, Value inRegisters) {
  if (!op)
    return 1;
  int64_t loads = llvm::count_if(op.getDpsInputOperands(), [&](OpOperand *x) {
    return x->get() != inRegisters && op.payloadUsesValueFromOperand(x);
  });
  auto ramps = op.getBody()->getOps<linalg::IndexOp>();
  return loads + std::distance(ramps.begin(), ramps.end()) +
         countArithmetic(op) + 1;
}

int64_t cost::multiply(ArrayRef<int64_t> extents, int64_t ifDynamic) {
  if (ShapedType::isDynamicShape(extents))
    return ifDynamic;
  // Larger nests never end, and costs must not overflow.
  constexpr uint64_t most = 1ULL << 40;
  uint64_t product = 1;
  for (uint64_t extent : extents)
    product = std::min(llvm::SaturatingMultiply(product, extent), most);
  return static_cast<int64_t>(product);
}
