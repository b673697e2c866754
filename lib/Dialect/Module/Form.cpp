//===- Form.cpp - What a module may hold at each stage --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The verifiers of upstream's ops allow far more than our passes expect: any
// type, any size, any nesting. These checks close the gap.
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Support/Shapes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace onnxcc;
using bufferization::MaterializeInDestinationOp;
using bufferization::ToTensorOp;
using kernel::ChainOp;
using kernel::GroupOp;
using kernel::LoopsOp;

static constexpr int64_t maxLanes = 1 << 12;

/// The first and the last stage at which `op` may stand.
static std::pair<Stage, Stage> getLifetime(Operation *op) {
  using Span = std::pair<Stage, Stage>;
  if (isa<ChainOp, GroupOp, kernel::UnpackOp>(op))
    return {Stage::Schedule, Stage::Buffers};
  if (isa<LoopsOp, kernel::DequantizeOp>(op))
    return {Stage::Linalg, Stage::Schedule};
  if (isa<kernel::SplitOp>(op))
    return {Stage::Linalg, Stage::Buffers};
  if (isa<memref::LoadOp, memref::StoreOp, memref::DimOp>(op) ||
      (isa<memref::MemRefDialect>(op->getDialect()) &&
       op->getParentOfType<LoopsOp>()))
    return {Stage::Linalg, Stage::Calls};
  if (isa<UnrealizedConversionCastOp>(op))
    return {Stage::Tasks, Stage::Calls};
  StringRef name = op->getName().getStringRef();
  if (name == "runtime.call" || name == "runtime.entropy")
    return {Stage::Linalg, Stage::Tasks};
  return llvm::StringSwitch<Span>(op->getName().getDialectNamespace())
      .Case("func", {Stage::Import, Stage::Calls})
      .Cases("linalg", "tensor", {Stage::Linalg, Stage::Buffers})
      .Cases("affine", "scf", "kernel", {Stage::Linalg, Stage::Tasks})
      .Cases("arith", "math", "cf", "ub", {Stage::Linalg, Stage::Calls})
      .Case("bufferization", {Stage::Buffers, Stage::Buffers})
      .Case("runtime", {Stage::Buffers, Stage::Tasks})
      .Cases("memref", "vector", {Stage::Buffers, Stage::Calls})
      .Case("llvm", {Stage::Buffers, Stage::LLVM})
      .Default({Stage::Import, Stage::Onnx});
}

static bool isScalar(Type type) {
  return type.isIndex() ||
         isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type) ||
         (type.isSignlessInteger() && type.getIntOrFloatBitWidth() != 0 &&
          type.getIntOrFloatBitWidth() <= 128);
}

static bool isAllowed(Type type, Stage first, Stage last) {
  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped)
    return isScalar(type) || (last >= Stage::Affine &&
                              (isa<FunctionType>(type) ||
                               type.getDialect().getNamespace() == "llvm"));
  Type element = shaped.getElementType();
  if (!shaped.hasRank() || !isScalar(element) ||
      !isWithinLimits(shaped.getShape()))
    return false;
  if (auto vector = dyn_cast<VectorType>(type))
    return last >= Stage::Buffers && !vector.isScalable() &&
           vector.getNumElements() <= maxLanes;
  if (auto memref = dyn_cast<MemRefType>(type))
    return !memref.getMemorySpace() && memref.isStrided();
  return first <= Stage::Buffers &&
         !cast<RankedTensorType>(type).getEncoding() &&
         (element.isIndex() || element.isInteger(1) ||
          (element.getIntOrFloatBitWidth() >= 8 &&
           llvm::isPowerOf2_32(element.getIntOrFloatBitWidth())));
}

static bool hasTensors(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
}

static LogicalResult verifyLinalgOp(linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics() || op->getNumResults() == 0)
    return op->emitOpError("must work on tensors, and have a result");
  bool isDefined = true;
  for (AffineMap map : op.getIndexingMapsArray())
    for (AffineExpr result : map.getResults())
      result.walk([&](AffineExpr expr) {
        auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
        if (!binary || expr.getKind() == AffineExprKind::Add ||
            expr.getKind() == AffineExprKind::Mul)
          return;
        auto divisor = dyn_cast<AffineConstantExpr>(binary.getRHS());
        isDefined &= divisor && divisor.getValue() > 0;
      });
  if (!isDefined)
    return op->emitOpError("has a map whose divisor is no positive constant");
  if (!isWithinLimits(op.getStaticLoopRanges()))
    return op->emitOpError("has too many iterations");
  return success();
}

/// What the passes on tensors take for granted.
static LogicalResult verifyOnTensors(Operation *op) {
  for (Region &region : op->getRegions())
    if (!region.empty() && !region.hasOneBlock())
      return op->emitOpError("has several blocks, expected scf's control flow");
  if (hasTensors(op) && !isa<tensor::ExtractOp, tensor::DimOp>(op) &&
      (op->getParentOfType<linalg::LinalgOp>() ||
       op->getParentOfType<LoopsOp>()))
    return op->emitOpError("works on tensors within a body of scalars");
  if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    std::optional<int64_t> axis = dim.getConstantIndex();
    int64_t rank = dim.getSource().getType().getRank();
    if (axis && (*axis < 0 || *axis >= rank))
      return op->emitOpError("names axis ") << *axis << " of " << rank;
  }
  if (auto constant = dyn_cast<arith::ConstantOp>(op);
      constant && hasTensors(op) &&
      !isa<DenseElementsAttr, DenseResourceElementsAttr>(constant.getValue()))
    return op->emitOpError("must be `dense` or `dense_resource`");
  if (auto pad = dyn_cast<tensor::PadOp>(op))
    for (int64_t amount :
         llvm::concat<const int64_t>(pad.getStaticLow(), pad.getStaticHigh()))
      if (amount < 0 && !ShapedType::isDynamic(amount))
        return op->emitOpError("pads by ") << amount << ", expected 0 or more";
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return verifyLinalgOp(structured);
  return success();
}

/// A kernel's tensors are read from buffers that state their extents, and its
/// results are stored in such.
static LogicalResult verifyOnBuffers(Operation *op) {
  auto statesExtents = [](Value buffer) {
    return buffer.getDefiningOp<memref::ReinterpretCastOp>() != nullptr;
  };
  if (!hasTensors(op) || op->getParentOfType<GroupOp>() ||
      op->getParentOfType<ChainOp>() || isa<tensor::ExtractOp>(op))
    return success();
  bool isValid = isa<tensor::EmptyOp>(op);
  if (auto fill = dyn_cast<linalg::FillOp>(op))
    isValid = fill.output().getDefiningOp<tensor::EmptyOp>() != nullptr;
  if (auto read = dyn_cast<ToTensorOp>(op))
    isValid = statesExtents(read.getBuffer());
  if (auto store = dyn_cast<MaterializeInDestinationOp>(op))
    isValid =
        statesExtents(store.getDest()) &&
        isa_and_present<ChainOp, GroupOp>(store.getSource().getDefiningOp());
  if (isa<ChainOp, GroupOp>(op))
    isValid = llvm::all_of(op->getResults(), [](Value result) {
      return result.hasOneUse() &&
             isa<MaterializeInDestinationOp>(*result.user_begin());
    });
  if (!isValid || !isa<func::FuncOp>(op->getParentOp()))
    return op->emitOpError("expects its tensors in buffers, from --bufferize");
  return success();
}

/// The caller's view of each argument must have the argument's shape.
static LogicalResult verifySignature(func::FuncOp function) {
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    auto stated = function.getArgAttrOfType<TypeAttr>(index, "onnx.type");
    auto outer = stated ? dyn_cast<RankedTensorType>(stated.getValue())
                        : RankedTensorType();
    auto inner = dyn_cast<RankedTensorType>(type);
    if (outer && (!inner || inner.getShape() != outer.getShape()))
      return function.emitOpError("takes ")
             << type << ", but its onnx.type is " << outer;
  }
  return success();
}

static LogicalResult verifyOp(Operation *op, Stage first, Stage last) {
  auto stageName = [&] { return getStageName(first); };
  if (!op->isRegistered())
    return op->emitOpError("is of no dialect that the compiler knows");
  if (auto [from, to] = getLifetime(op); from > last || to < first)
    return op->emitOpError("has no place at the stage \"")
           << stageName() << "\"";
  if (first == Stage::LLVM)
    return success();
  bool isGlobal = isa<SymbolOpInterface>(op);
  if (isGlobal != isa_and_present<ModuleOp>(op->getParentOp()))
    return op->emitOpError(isGlobal ? "must stand directly in the module"
                                    : "must stand in a function");

  SmallVector<Type> types(op->getResultTypes());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::append_range(types, block.getArgumentTypes());
  if (auto global = dyn_cast<memref::GlobalOp>(op))
    types.push_back(global.getType());
  for (Type type : types)
    if (!isAllowed(type, first, last))
      return op->emitOpError("has the type ")
             << type << ", which is not supported at the stage \""
             << stageName() << "\"";

  if (auto function = dyn_cast<func::FuncOp>(op);
      function && failed(verifySignature(function)))
    return failure();
  if (first <= Stage::Schedule && op->getNumRegions() != 0 &&
      llvm::is_contained({"affine", "scf"},
                         op->getName().getDialectNamespace()) &&
      !isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op))
    return op->emitOpError("is not supported, expected scf.if, for or while");
  if (auto fill = dyn_cast<linalg::FillOp>(op);
      fill && first >= Stage::Schedule &&
      fill.value().getType() != getElementTypeOrSelf(fill.output()))
    return op->emitOpError("converts its value, expected one of its own type");
  if (isa<UnrealizedConversionCastOp>(op) &&
      (op->getNumOperands() != 1 || op->getNumResults() != 1))
    return op->emitOpError("must convert one value to one");
  if (first <= Stage::Buffers && failed(verifyOnTensors(op)))
    return failure();
  return first == Stage::Buffers ? verifyOnBuffers(op) : success();
}

LogicalResult onnxcc::verifyForm(Operation *root, Stage first, Stage last) {
  // The onnx stage names whatever it cannot take.
  if (last <= Stage::Onnx)
    return success();
  WalkResult result =
      root->walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
        return op == root ? success() : verifyOp(op, first, last);
      });
  return failure(result.wasInterrupted());
}
