//===- LowerToLinalg.cpp - The pass that lowers ONNX ops ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Support/DeadOps.h"

#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Runtime/Runtime.h"
#include "onnxcc/Frontend/ToLinalg/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace onnxcc::to_linalg {
#define GEN_PASS_DEF_LOWERTOLINALG
#include "onnxcc/Frontend/ToLinalg/Passes.h.inc"
} // namespace onnxcc::to_linalg

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::to_linalg;

/// Only a few ops give an unranked tensor, and only a few take one.
static bool isLowerable(Value value) {
  if (!isa<UnrankedTensorType>(value.getType()))
    return onnx::isValueType(value.getType()) &&
           onnx::isInferred(value.getType());
  auto is = [](Operation *op, ArrayRef<StringRef> names) {
    return llvm::is_contained(names, op->getName().stripDialect());
  };
  Operation *source = value.getDefiningOp();
  return onnx::isValueType(value.getType()) &&
         (source ? is(source, {"If", "OptionalGetElement", "SequenceAt"})
                 : isa<func::FuncOp>(value.getParentBlock()->getParentOp())) &&
         llvm::all_of(value.getUsers(), [&](Operation *user) {
           return isa<onnx::RankOp, onnx::RankedOp, func::ReturnOp>(user) ||
                  (isa<onnx::YieldOp>(user) && is(user->getParentOp(), {"If"}));
         });
}

/// The type of an input or an output after lowering.
static FailureOr<RankedTensorType> lowerBoundaryType(Value value) {
  if (!isLowerable(value))
    return emitError(value.getLoc()) << "an input or output of type "
                                     << value.getType() << " is not supported";
  if (auto type = dyn_cast<RankedTensorType>(value.getType()))
    return type.clone(getStorageType(type.getElementType()));
  return RankedTensorType::get({}, IntegerType::get(value.getContext(), 64));
}

/// The rules and the lowerings rely on what the verifiers have seen, which is
/// nothing for a value without a type.
static LogicalResult checkLegalized(func::FuncOp function) {
  if (!function.getBody().hasOneBlock() ||
      !isa<func::ReturnOp>(function.front().back()))
    return function.emitOpError() << "needs a body of one block that returns";
  WalkResult result = function.front().walk([](Operation *op) -> WalkResult {
    SmallVector<Value> values(op->getResults());
    for (Region &region : op->getRegions())
      llvm::append_range(values, region.getArguments());
    for (Value value : values)
      if (isPresent(value) && !isLowerable(value))
        return op->emitOpError() << "has a value of type " << value.getType()
                                 << ", expected the output of --legalize";
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

/// Builds the new body in a block of its own, which replaces the old one.
static LogicalResult lowerFunction(func::FuncOp function, bool bf16) {
  Block &source = function.front();
  auto block = std::make_unique<Block>();
  if (failed(checkLegalized(function)))
    return failure();
  ShapeAnalysis analysis(function);
  function->removeAttr(onnx::assumesAttrName);
  function->removeAttr(onnx::generalAttrName);
  Lowering l(analysis, function);
  l.roundsProducts = bf16;
  Lowering::Scope scope(l);
  for (BlockArgument input : source.getArguments()) {
    FailureOr<RankedTensorType> type = lowerBoundaryType(input);
    if (failed(type))
      return failure();
    l.bind(input, block->addArgument(*type, input.getLoc()));
    function.setArgAttr(input.getArgNumber(), "onnx.type",
                        TypeAttr::get(input.getType()));
  }
  l.b.setInsertionPointToEnd(block.get());
  if (failed(l.lowerBlock(source)))
    return failure();

  SmallVector<Value> outputs;
  l.b.setLoc(source.getTerminator()->getLoc());
  for (Value output : source.getTerminator()->getOperands()) {
    FailureOr<RankedTensorType> type = lowerBoundaryType(output);
    if (failed(type))
      return failure();
    function.setResultAttr(outputs.size(), "onnx.type",
                           TypeAttr::get(output.getType()));
    outputs.push_back(l.castTo(l.get(output).value, type->getShape()));
  }
  func::ReturnOp::create(l.b, l.b.getLoc(), outputs);
  function.setType(l.b.getFunctionType(block->getArgumentTypes(),
                                       ValueRange(outputs).getTypes()));
  if (ArrayRef<StringRef> strings = l.getStrings(); strings.size() > 1) {
    auto type = RankedTensorType::get({static_cast<int64_t>(strings.size())},
                                      l.b.getType<onnx::StringType>());
    function->getParentOp()->setAttr(
        "onnxcc.strings", DenseStringElementsAttr::get(type, strings));
  }
  function.getBody().push_back(block.release());
  source.erase();
  eraseDeadOps(function.front());
  return success();
}

namespace {
struct LowerToLinalgPass
    : to_linalg::impl::LowerToLinalgBase<LowerToLinalgPass> {
  using LowerToLinalgBase::LowerToLinalgBase;
  void runOnOperation() override {
    if (!isOnnxGraph(getOperation()))
      return;
    setStage(getOperation(), Stage::Linalg);
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (!function.isExternal() && failed(lowerFunction(function, bf16)))
        signalPassFailure();
  }
};
} // namespace
