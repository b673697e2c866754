//===- NormalizeLinalg.cpp - Takes upstream's linalg ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Normalize.h"

#include "onnxcc/Dialect/Kernel/Extents.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Support/DeadOps.h"
#include "onnxcc/Transforms/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/Verifier.h"

namespace onnxcc {
#define GEN_PASS_DEF_NORMALIZELINALG
#include "onnxcc/Transforms/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::normalize;
using linalg::LinalgOp;

/// The ops that are there now, each after those in its regions.
static SmallVector<Operation *> listOps(func::FuncOp main) {
  SmallVector<Operation *> ops;
  main.getBody().walk([&](Operation *op) { ops.push_back(op); });
  return ops;
}

/// A scalar crosses the library's boundary as a tensor of rank zero.
static LogicalResult wrapScalars(func::FuncOp main) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(main.getLoc(), &main.front());
  auto getStored = [&](Type type) {
    return type.isIndex() ? b.getI64Type() : type;
  };
  for (BlockArgument input : main.getArguments()) {
    Type type = input.getType();
    if (!type.isIntOrIndexOrFloat())
      continue;
    input.setType(RankedTensorType::get({}, getStored(type)));
    Operation *read = tensor::ExtractOp::create(b, input, ValueRange());
    input.replaceAllUsesExcept(getValueOrCreateCastToIndexLike(
                                   b, b.getLoc(), type, read->getResult(0)),
                               read);
  }
  Operation *end = main.front().getTerminator();
  b.setInsertionPoint(end);
  for (OpOperand &output : end->getOpOperands())
    if (Type type = output.get().getType(); type.isIntOrIndexOrFloat())
      output.set(tensor::FromElementsOp::create(
          b, RankedTensorType::get({}, getStored(type)),
          getValueOrCreateCastToIndexLike(b, b.getLoc(), getStored(type),
                                          output.get())));
  FunctionType type = b.getFunctionType(main.front().getArgumentTypes(),
                                        end->getOperandTypes());
  main.setType(type);
  for (Type value :
       llvm::concat<const Type>(type.getInputs(), type.getResults()))
    if (!isa<RankedTensorType>(value))
      return main.emitOpError("passes ") << value << ", expected tensors";
  return success();
}

/// Lanes past the end of a row hold zeros, and must not trap.
static void guardDivisor(Operation *op) {
  if (!isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
           arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp>(op) ||
      matchPattern(op->getOperand(1), m_NonZero()))
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value divisor = op->getOperand(1);
  auto number = [&](int64_t value) -> Value {
    return arith::ConstantOp::create(
        b, b.getIntegerAttr(divisor.getType(), value));
  };
  Value isZero =
      arith::CmpIOp::create(b, arith::CmpIPredicate::eq, divisor, number(0));
  op->setOperand(1, arith::SelectOp::create(b, isZero, number(1), divisor));
}

/// Computes an extent outside any kernel, from the op that states it.
static void resolveDim(tensor::DimOp op) {
  std::optional<int64_t> axis = op.getConstantIndex();
  if (!axis)
    return;
  Operation *place = op;
  if (Operation *kernel = op->getParentOfType<LinalgOp>())
    place = kernel;
  if (Operation *kernel = op->getParentOfType<kernel::LoopsOp>())
    place = kernel;
  bool isOpaque = false;
  (void)findExtent(op.getSource(), *axis, [&](Value source, unsigned) {
    isOpaque |= source == op.getSource();
    return Value();
  });
  if (isOpaque && place == op)
    return;
  OpBuilder b(place);
  op.replaceAllUsesWith(getValueOrCreateConstantIndexOp(
      b, op.getLoc(), createExtent(b, op.getSource(), *axis)));
  op.erase();
}

static bool isSupported(Operation *op) {
  StringRef dialect = op->getName().getDialectNamespace();
  if (auto dim = dyn_cast<tensor::DimOp>(op))
    return dim.getConstantIndex().has_value();
  if (dialect == "memref")
    return op->getParentOfType<kernel::LoopsOp>() != nullptr;
  return llvm::is_contained({"arith", "math", "kernel", "runtime"}, dialect) ||
         isa<func::ReturnOp, linalg::FillOp, linalg::GenericOp, linalg::IndexOp,
             linalg::YieldOp, scf::ConditionOp, scf::ForOp, scf::IfOp,
             scf::WhileOp, scf::YieldOp, tensor::CastOp,
             tensor::CollapseShapeOp, tensor::ConcatOp, tensor::EmptyOp,
             tensor::ExpandShapeOp, tensor::ExtractOp, tensor::ExtractSliceOp,
             tensor::FromElementsOp, tensor::PadOp, tensor::YieldOp>(op);
}

static LogicalResult reportUnsupported(func::FuncOp main) {
  DenseSet<OperationName> reported;
  main.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isSupported(op))
      return WalkResult::advance();
    if (reported.insert(op->getName()).second)
      op->emitOpError(isa<tensor::DimOp>(op) ? "must name a constant axis"
                                             : "is not supported");
    return WalkResult::skip();
  });
  return success(reported.empty());
}

static LogicalResult normalizeModule(ModuleOp module) {
  if (failed(expectStage(module, Stage::Linalg, Stage::Linalg)))
    return failure();
  auto main = module.lookupSymbol<func::FuncOp>("main");
  if (!main || main.isExternal())
    return emitError(module.getLoc()) << "expected a function @main";
  if (failed(inlineCalls(main)) || failed(wrapScalars(main)))
    return failure();

  // Our own lowering has checked its sizes and its divisors.
  bool isForeign = !getStage(module);
  for (Operation *op : listOps(main)) {
    if (isForeign && isa<tensor::InsertSliceOp>(op))
      addSizeChecks(op);
    expand(op);
  }
  for (Operation *op : listOps(main)) {
    auto structured = dyn_cast<LinalgOp>(op);
    if (isForeign) {
      addSizeChecks(op);
      guardDivisor(op);
    }
    if (structured &&
        (!isNormal(structured) || (isForeign && hasMixedExtents(structured))))
      rebuild(structured);
  }
  for (Operation *op : listOps(main)) {
    // Upstream's lowerings leave affine ops.
    if (auto dim = dyn_cast<tensor::DimOp>(op))
      resolveDim(dim);
    else
      expand(op);
  }
  for (Block &block : llvm::reverse(main.getBody()))
    eraseDeadOps(block);
  if (failed(reportUnsupported(main)))
    return failure();
  // Sizes that have become static may show that the input contradicts itself.
  setStage(module, Stage::Linalg);
  return verify(module);
}

namespace {
struct NormalizeLinalgPass
    : onnxcc::impl::NormalizeLinalgBase<NormalizeLinalgPass> {
  void runOnOperation() override {
    if (failed(normalizeModule(getOperation())))
      signalPassFailure();
  }
};
} // namespace
