//===- OutlineParallelLoops.cpp - Parallel loops as tasks -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conventions.h"

#include "onnxcc/Codegen/ToLLVM/Passes.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Dialect/Runtime/Runtime.h"

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace onnxcc::to_llvm {
#define GEN_PASS_DEF_OUTLINEPARALLELLOOPS
#include "onnxcc/Codegen/ToLLVM/Passes.h.inc"
} // namespace onnxcc::to_llvm

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::to_llvm;

static LogicalResult checkLoop(affine::AffineParallelOp loop) {
  AffineMap lower = loop.getLowerBoundsMap();
  if (loop.getNumDims() != 1 || loop.getNumResults() != 0 ||
      loop.getSteps()[0] != 1 || !lower.isSingleConstant() ||
      lower.getSingleConstantResult() != 0)
    return loop.emitOpError("must count one index from 0 in steps of 1");
  bool hasScratch = false;
  WalkResult result = loop.walk([&](Operation *op) -> WalkResult {
    if (auto scratch = dyn_cast<runtime::ScratchOp>(op)) {
      if (std::exchange(hasScratch, true) ||
          loop.getRegion().isAncestor(scratch.getBytes().getParentRegion()))
        return op->emitOpError(
            "must be its loop's only one, with a size from outside the loop");
    } else if (isa<func::CallOp>(op) ||
               isa_and_present<kernel::KernelDialect, runtime::RuntimeDialect>(
                   op->getDialect())) {
      return op->emitOpError("cannot stand in a parallel loop");
    }
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

namespace {
/// What a task needs from around its loop.
struct Captures {
  /// Ops to repeat in the task, definitions first.
  SetVector<Operation *> copied;
  /// The fields of the closure.
  SetVector<Value> passed;

  void add(Value value) {
    // Repeating a view keeps its constant strides in sight, and leaves only a
    // pointer to pass.
    Operation *op = value.getDefiningOp();
    if (!op || !(op->hasTrait<OpTrait::ConstantLike>() ||
                 isa<memref::ReinterpretCastOp, memref::CastOp>(op))) {
      passed.insert(value);
      return;
    }
    for (Value operand : op->getOperands())
      add(operand);
    copied.insert(op);
  }
};

class Outliner {
public:
  explicit Outliner(ModuleOp module)
      : symbols(module), converter(module.getContext()),
        b(module.getLoc(), module.getContext()),
        pointer(LLVM::LLVMPointerType::get(module.getContext())),
        taskType(b.getFunctionType({pointer, b.getIndexType(), pointer}, {})) {}

  void outline(affine::AffineParallelOp loop);

private:
  func::FuncOp declare(StringRef name, FunctionType type, Block::iterator at);
  func::FuncOp createTask(affine::AffineParallelOp loop,
                          const Captures &captures,
                          LLVM::LLVMStructType closureType);
  Value getField(Value closure, LLVM::LLVMStructType type, int32_t index) {
    return LLVM::GEPOp::create(b, pointer, type, closure,
                               ArrayRef<LLVM::GEPArg>{0, index});
  }

  SymbolTable symbols;
  LLVMTypeConverter converter;
  ImplicitLocOpBuilder b;
  Type pointer;
  FunctionType taskType;
  func::FuncOp runtimeFunction;
};
} // namespace

func::FuncOp Outliner::declare(StringRef name, FunctionType type,
                               Block::iterator at) {
  auto function = func::FuncOp::create(b.getLoc(), name, type);
  function.setPrivate();
  symbols.insert(function, at);
  return function;
}

func::FuncOp Outliner::createTask(affine::AffineParallelOp loop,
                                  const Captures &captures,
                                  LLVM::LLVMStructType closureType) {
  auto kernel = loop->getParentOfType<func::FuncOp>();
  func::FuncOp task = declare((kernel.getName() + ".task").str(), taskType,
                              kernel->getIterator());
  task->setAttr(taskAttrName, b.getUnitAttr());
  for (unsigned index : {0, 2})
    task.setArgAttr(index, LLVM::LLVMDialect::getNoAliasAttrName(),
                    b.getUnitAttr());
  Block *body = task.addEntryBlock();
  b.setInsertionPointToStart(body);

  IRMapping mapping;
  mapping.map(loop.getIVs()[0], task.getArgument(1));
  for (auto [index, value] : llvm::enumerate(captures.passed)) {
    Value field =
        LLVM::LoadOp::create(b, closureType.getBody()[index],
                             getField(task.getArgument(0), closureType, index));
    mapping.map(value, bridge(b, field, value.getType()));
  }
  for (Operation *op : captures.copied)
    b.clone(*op, mapping);

  body->getOperations().splice(body->end(), loop.getBody()->getOperations());
  body->back().erase();
  b.setInsertionPointToEnd(body);
  func::ReturnOp::create(b);
  task.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (Value inner = mapping.lookupOrNull(operand.get()))
        operand.set(inner);
  });
  return task;
}

void Outliner::outline(affine::AffineParallelOp loop) {
  b.setLoc(loop.getLoc());
  b.setInsertionPoint(loop);
  Value count = b.createOrFold<affine::AffineMinOp>(
      loop.getUpperBoundsMap(), loop.getUpperBoundsOperands());
  Value scratchBytes = arith::ConstantOp::create(b, b.getIndexAttr(0));
  runtime::ScratchOp scratch;
  loop.walk([&](Operation *op) {
    // A task has no context to find the weights through.
    if (isa<memref::GetGlobalOp>(op))
      op->moveBefore(loop);
    if (isa<runtime::ScratchOp>(op)) {
      scratch = cast<runtime::ScratchOp>(op);
      scratchBytes = scratch.getBytes();
    }
  });

  Captures captures;
  visitUsedValuesDefinedAbove(loop.getRegion(), loop.getRegion(),
                              [&](OpOperand *use) {
                                if (!isa<runtime::ScratchOp>(use->getOwner()))
                                  captures.add(use->get());
                              });
  SmallVector<Type> fields;
  for (Value value : captures.passed)
    fields.push_back(isBareBuffer(value.getType())
                         ? pointer
                         : converter.convertType(value.getType()));
  auto closureType = LLVM::LLVMStructType::getLiteral(b.getContext(), fields);

  func::FuncOp task = createTask(loop, captures, closureType);
  if (scratch) {
    b.setInsertionPoint(scratch);
    scratch.replaceAllUsesWith(
        bridge(b, task.getArgument(2), scratch.getType()));
    scratch.erase();
  }

  b.setInsertionPointToStart(&loop->getParentOfType<func::FuncOp>().front());
  Value one = LLVM::ConstantOp::create(b, b.getI64IntegerAttr(1));
  Value closure = LLVM::AllocaOp::create(b, pointer, closureType, one);
  b.setInsertionPoint(loop);
  for (auto [index, value] : llvm::enumerate(captures.passed)) {
    Value field = getField(closure, closureType, index);
    LLVM::StoreOp::create(b, bridge(b, value, fields[index]), field);
  }
  Value address = func::ConstantOp::create(b, taskType, task.getName());
  SmallVector<Value> operands{address, closure, count, scratchBytes};
  // Like every other function, it gets its context and status later.
  if (!runtimeFunction)
    runtimeFunction =
        declare("onnxccParallel", b.getFunctionType(ValueRange(operands), {}),
                task->getIterator());
  func::CallOp::create(b, runtimeFunction, operands);
  loop.erase();
}

namespace {
struct OutlineParallelLoops
    : to_llvm::impl::OutlineParallelLoopsBase<OutlineParallelLoops> {
  void runOnOperation() override {
    if (failed(expectStage(getOperation(), Stage::Affine, Stage::Affine)))
      return signalPassFailure();
    advanceStage(getOperation(), Stage::Tasks);
    SmallVector<affine::AffineParallelOp> loops;
    getOperation().walk<WalkOrder::PreOrder>(
        [&](affine::AffineParallelOp loop) {
          loops.push_back(loop);
          return WalkResult::skip();
        });
    Outliner outliner(getOperation());
    for (affine::AffineParallelOp loop : loops) {
      if (failed(checkLoop(loop)))
        return signalPassFailure();
      outliner.outline(loop);
    }
  }
};
} // namespace
