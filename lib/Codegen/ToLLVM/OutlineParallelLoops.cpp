//===- OutlineParallelLoops.cpp - Parallel loops as tasks -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Closure.h"
#include "Conventions.h"

#include "onnxcc/Codegen/ToLLVM/Passes.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Kernel/KernelSet.h"
#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Dialect/Runtime/Runtime.h"

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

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
    } else if (!isa<runtime::SubroutineOp, runtime::YieldOp>(op) &&
               (isa<func::CallOp>(op) ||
                isa_and_present<kernel::KernelDialect, runtime::RuntimeDialect>(
                    op->getDialect()))) {
      return op->emitOpError("cannot stand in a parallel loop");
    }
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

namespace {
class Outliner {
public:
  explicit Outliner(ModuleOp module)
      : symbols(module), converter(module.getContext()),
        b(module.getLoc(), module.getContext()),
        pointer(LLVM::LLVMPointerType::get(module.getContext())),
        taskType(b.getFunctionType({pointer, b.getIndexType(), pointer}, {})) {}

  void outline(affine::AffineParallelOp loop);
  void outline(runtime::StrandsOp strands);

private:
  func::FuncOp declare(const Twine &name, FunctionType type, Operation *before);
  /// Like every other function, it gets its context and status later.
  void callRuntime(func::FuncOp &callee, StringRef name, ValueRange operands,
                   Operation *before);

  SymbolTable symbols;
  LLVMTypeConverter converter;
  ImplicitLocOpBuilder b;
  Type pointer;
  FunctionType taskType;
  func::FuncOp parallel, runStrands;
};
} // namespace

func::FuncOp Outliner::declare(const Twine &name, FunctionType type,
                               Operation *before) {
  auto function = func::FuncOp::create(b.getLoc(), name.str(), type);
  function.setPrivate();
  symbols.insert(function, before->getIterator());
  return function;
}

void Outliner::callRuntime(func::FuncOp &callee, StringRef name,
                           ValueRange operands, Operation *before) {
  if (!callee)
    callee = declare(name, b.getFunctionType(operands, {}), before);
  func::CallOp::create(b, callee, operands);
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

  auto kernel = loop->getParentOfType<func::FuncOp>();
  func::FuncOp task = declare(kernel.getName() + ".task", taskType, kernel);
  task->setAttr(taskAttrName, b.getUnitAttr());
  for (unsigned index : {0, 2})
    task.setArgAttr(index, LLVM::LLVMDialect::getNoAliasAttrName(),
                    b.getUnitAttr());
  Closure closure(loop, converter);
  closure.moveInto(task, loop.getRegion());
  if (scratch) {
    b.setInsertionPoint(scratch);
    scratch.replaceAllUsesWith(
        bridge(b, task.getArgument(2), scratch.getType()));
    scratch.erase();
  }

  Value fields = closure.create(b);
  Value address = func::ConstantOp::create(b, taskType, task.getName());
  callRuntime(parallel, "onnxccParallel",
              {address, fields, count, scratchBytes}, task);
  loop.erase();
}

void Outliner::outline(runtime::StrandsOp strands) {
  b.setLoc(strands.getLoc());
  auto parent = strands->getParentOfType<func::FuncOp>();
  Closure closure(strands, converter);
  Value fields = closure.create(b);
  SmallVector<Value> operands;
  unsigned firstResult = 0;
  for (Region *region : strands.getRegions()) {
    FunctionType type = b.getFunctionType(pointer, {});
    func::FuncOp strand = declare("strand", type, parent);
    strand->setAttr(strandAttrName, b.getUnitAttr());
    unsigned count = region->front().back().getNumOperands();
    closure.moveInto(strand, *region, firstResult);
    firstResult += count;
    operands.push_back(bridge(
        b, func::ConstantOp::create(b, type, strand.getName()), pointer));
  }
  operands.append({fields, strands.getWork()});
  callRuntime(runStrands, "onnxccRunStrands", operands, parent);
  for (OpResult result : strands.getResults())
    result.replaceAllUsesWith(
        closure.load(b, fields, result.getResultNumber()));
  strands.erase();
}

static func::FuncOp moveToFunction(runtime::SubroutineOp op,
                                   const Twine &name) {
  ImplicitLocOpBuilder b(op.getLoc(), op.getBody()->getTerminator());
  func::ReturnOp::create(b);
  b.getInsertionPoint()->erase();
  auto function = func::FuncOp::create(
      op.getLoc(), name.str(), b.getFunctionType(op.getOperandTypes(), {}));
  function.setPrivate();
  function->setAttr(subroutineAttrName, b.getUnitAttr());
  function.getBody().takeBody(op.getRegion());
  return function;
}

/// Gives the new functions, which may hold other subroutines.
static SmallVector<Operation *> outlineSubroutines(ModuleOp module,
                                                   ArrayRef<Operation *> roots,
                                                   unsigned &count) {
  SmallVector<runtime::SubroutineOp> ops;
  SmallVector<Region *> bodies;
  for (Operation *root : roots)
    root->walk<WalkOrder::PreOrder>([&](runtime::SubroutineOp op) {
      ops.push_back(op);
      bodies.push_back(&op.getRegion());
      return WalkResult::skip();
    });
  SmallVector<Operation *> added;
  DenseMap<size_t, func::FuncOp> functions;
  for (auto [op, first] :
       llvm::zip_equal(ops, dropRepeatedBodies(module.getContext(), bodies))) {
    func::FuncOp &function = functions[first];
    if (!function) {
      function = moveToFunction(op, "subroutine_" + Twine(count++));
      module.push_back(added.emplace_back(function));
    }
    OpBuilder b(op);
    func::CallOp::create(b, op.getLoc(), function, op.getArguments());
    op.erase();
  }
  return added;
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
    SmallVector<runtime::StrandsOp> pairs;
    getOperation().walk([&](runtime::StrandsOp op) { pairs.push_back(op); });
    for (runtime::StrandsOp strands : pairs)
      outliner.outline(strands);
    for (affine::AffineParallelOp loop : loops) {
      if (failed(checkLoop(loop)))
        return signalPassFailure();
      outliner.outline(loop);
    }
    unsigned count = 0;
    for (SmallVector<Operation *> roots = {getOperation()}; !roots.empty();)
      roots = outlineSubroutines(getOperation(), roots, count);
  }
};
} // namespace
