//===- GenerateKernels.cpp - Emitting what the schedules say --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Chain/Emit.h"
#include "Split.h"

#include "onnxcc/Codegen/Generators/Passes.h"
#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Dialect/Runtime/Runtime.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/RegionUtils.h"

namespace onnxcc {
#define GEN_PASS_DEF_GENERATEKERNELS
#include "onnxcc/Codegen/Generators/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;
using bufferization::MaterializeInDestinationOp;
using bufferization::ToTensorOp;
using kernel::ChainOp;
using kernel::GroupOp;

namespace {

/// A group or a chain that has been unwrapped.
struct Kernel {
  std::vector<ScheduledWork> stages;
  /// Null for a group.
  DenseI64ArrayAttr tile;
  bool skips = false;
};

struct GenerateKernelsPass
    : onnxcc::impl::GenerateKernelsBase<GenerateKernelsPass> {
  void runOnOperation() override;
};

} // namespace

/// Checks that the tensors of a group or a chain are as `--bufferize` leaves
/// them.
static LogicalResult verifyBuffers(Operation *op) {
  auto hasBuffer = [](Value tensor) {
    Value buffer = findMemRef(tensor);
    return buffer && buffer.getDefiningOp<memref::ReinterpretCastOp>();
  };
  auto isReadable = [&](Value value) {
    if (auto fill = value.getDefiningOp<linalg::FillOp>())
      value = fill.output();
    return !isa<TensorType>(value.getType()) ||
           value.getDefiningOp<tensor::EmptyOp>() ||
           (value.getDefiningOp<ToTensorOp>() && hasBuffer(value));
  };
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  if (!llvm::all_of(captured, isReadable) ||
      !llvm::all_of(op->getResults(), hasBuffer))
    return op->emitOpError("expects its tensors in buffers, from --bufferize");
  return success();
}

static LogicalResult addStage(GroupOp group, const TargetInfo &target,
                              Kernel &kernel) {
  if (failed(completeSchedule(group, target)))
    return failure();
  Workload work(group, target);
  if (work.ops.size() > 1 &&
      !Generator::of(group.getScheduleAttr()).traits.fuses)
    return group.emitOpError("expects --schedule to have parted its generics");
  kernel.stages.push_back({work, group.getScheduleAttr()});
  kernel::unwrap(group);
  return success();
}

void GenerateKernelsPass::runOnOperation() {
  if (failed(expectStage(getOperation(), Stage::Buffers, Stage::Affine)))
    return signalPassFailure();
  if (getOperation().isExternal())
    return;
  Block &body = getOperation().front();
  for (auto split : llvm::make_early_inc_range(body.getOps<kernel::SplitOp>()))
    emitSplit(split, TargetInfo::of(getOperation()));

  auto ops = llvm::to_vector(llvm::make_filter_range(
      llvm::make_pointer_range(body), llvm::IsaPred<ChainOp, GroupOp>));
  if (ops.empty())
    return;

  TargetInfo target = TargetInfo::of(getOperation());
  SmallVector<Kernel, 1> kernels;
  for (Operation *op : ops) {
    if (failed(verifyBuffers(op)))
      return signalPassFailure();
    Kernel &kernel = kernels.emplace_back();
    auto chain = dyn_cast<ChainOp>(op);
    for (GroupOp group : chain ? llvm::to_vector<4>(chain.getOps<GroupOp>())
                               : SmallVector<GroupOp, 4>{cast<GroupOp>(op)})
      if (failed(addStage(group, target, kernel)))
        return signalPassFailure();
    if (chain) {
      kernel.tile = chain.getTileAttr();
      kernel.skips = chain.getSkips();
      kernel::unwrap(chain);
    }
  }

  KernelBuilder b(body.getTerminator(), target);
  TensorMap tensors(b, body);
  for (const Kernel &kernel : kernels) {
    if (kernel.tile)
      emitChain(b, tensors, kernel.stages, kernel.tile, kernel.skips);
    else
      kernel.stages.front().emit(b, tensors);
  }
  getOperation().walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa<MaterializeInDestinationOp>(op) ||
        (isa<ToTensorOp>(op) && op->use_empty()) || isOpTriviallyDead(op))
      op->erase();
  });
}
