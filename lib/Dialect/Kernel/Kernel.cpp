//===- Kernel.cpp - The kernel dialect ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Kernel/Kernel.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace onnxcc::kernel;

#include "onnxcc/Dialect/Kernel/KernelDialect.cpp.inc"

#define GET_OP_CLASSES
#include "onnxcc/Dialect/Kernel/KernelOps.cpp.inc"

void KernelDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "onnxcc/Dialect/Kernel/KernelOps.cpp.inc"
      >();
}

LogicalResult CheckOp::canonicalize(CheckOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

static Type getBufferType(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  return MemRefType::get(type.getShape(), type.getElementType());
}

void LoopsOp::build(OpBuilder &builder, OperationState &state,
                    ValueRange inputs, ValueRange inits,
                    function_ref<void(ValueRange, ValueRange)> buildBody) {
  build(builder, state, inits.getTypes(), inputs, inits,
        /*updates_input=*/false);
  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(state.regions.front().get());
  for (Value operand : state.operands)
    body->addArgument(getBufferType(operand.getType()), state.location);
  buildBody(body->getArguments().take_front(inputs.size()),
            body->getArguments().drop_front(inputs.size()));
  builder.setInsertionPointToEnd(body);
  YieldOp::create(builder, state.location);
}

LogicalResult LoopsOp::verify() {
  if (!llvm::equal(getInits().getTypes(), getResultTypes()))
    return emitOpError("expects one result of the type of each init");
  if (!llvm::equal(llvm::map_range(getOperandTypes(), getBufferType),
                   getBody()->getArgumentTypes()))
    return emitOpError("expects one row-major memref for each operand");
  return success();
}
