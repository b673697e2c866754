//===- GenerateKernels.cpp - Choosing a generator for each kernel ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Generators.h"

#include "onnxcc/Dialect/Kernel/Chain.h"
#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Codegen/Generators/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"

namespace onnxcc {
#define GEN_PASS_DEF_GENERATEKERNELS
#include "onnxcc/Codegen/Generators/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

namespace {
struct GenerateKernelsPass
    : onnxcc::impl::GenerateKernelsBase<GenerateKernelsPass> {
  using GenerateKernelsBase::GenerateKernelsBase;
  void runOnOperation() override;
  LogicalResult generate(Block &kernel, ArrayRef<GenericOp> ops);
};
} // namespace

static void emitProduct(KernelBuilder &b, const TensorMap &tensors,
                        GenericOp op, GenericOp epilogue) {
  Product product(tensors, op, epilogue);
  auto unpack =
      op.getInputs()[getVectorInput(op)].getDefiningOp<kernel::UnpackOp>();
  if (unpack && unpack.getBlocks())
    return emitBlockProduct(b, std::move(product),
                            BlockLayout::fromList(*unpack.getBlocks()));
  std::optional<ArrayRef<int64_t>> tile =
      unpack ? unpack.getWinograd() : std::nullopt;
  std::optional<Winograd> plan = tile ? Winograd::match(op) : std::nullopt;
  if (!plan)
    return emitContraction(b, std::move(product));
  for (auto [axis, results] : llvm::zip_equal(plan->axes, *tile))
    axis.results = results;
  emitWinograd(b, std::move(product), *plan);
}

void onnxcc::emitStage(KernelBuilder &b, TensorMap &tensors,
                       ArrayRef<GenericOp> ops) {
  GenericOp epilogue = ops.size() > 1 ? ops[1] : GenericOp();
  switch (getStructure(ops.front())) {
  case Structure::Contraction:
    return emitProduct(b, tensors, ops.front(), epilogue);
  case Structure::Map:
  case Structure::Window:
    return emitWindow(b, Nest(tensors, ops.front(), epilogue));
  case Structure::Row:
    return emitRows(b, tensors, ops);
  case Structure::Plain:
    llvm_unreachable("plain loops are no stage");
  }
}

LogicalResult GenerateKernelsPass::generate(Block &kernel,
                                            ArrayRef<GenericOp> ops) {
  TargetInfo target = TargetInfo::of(getOperation());
  KernelBuilder b(kernel.getTerminator(), target);
  TensorMap tensors(b, kernel);
  auto getKind = [&](GenericOp op) {
    return optimize ? getStructure(op) : Structure::Plain;
  };
  Structure first = getKind(ops.front());
  if (ops.back()->hasAttr(tileAttrName)) {
    emitChain(b, tensors, ops);
  } else if (first != Structure::Map && first != Structure::Plain) {
    emitStage(b, tensors, ops);
  } else {
    // Several such ops are independent, as the borders of a padding are.
    for (GenericOp op : ops) {
      if (getKind(op) == Structure::Map)
        emitStage(b, tensors, op);
      else if (failed(emitPlainLoops(b, op)))
        return failure();
    }
  }
  return success();
}

void GenerateKernelsPass::runOnOperation() {
  using bufferization::MaterializeInDestinationOp;
  if (getOperation().isExternal())
    return;
  Block &kernel = getOperation().front();
  auto ops = llvm::to_vector(kernel.getOps<GenericOp>());
  if (kernel.getOps<MaterializeInDestinationOp>().empty() || ops.empty())
    return;
  if (failed(generate(kernel, ops)))
    return signalPassFailure();
  getOperation().walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa<MaterializeInDestinationOp, bufferization::ToTensorOp>(op) ||
        isOpTriviallyDead(op))
      op->erase();
  });
}
