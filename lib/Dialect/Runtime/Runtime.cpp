//===- Runtime.cpp - The runtime dialect ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Runtime/Runtime.h"

#include "onnxcc/Runtime/ABI.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace onnxcc::runtime;

#include "onnxcc/Dialect/Runtime/RuntimeDialect.cpp.inc"

#define GET_OP_CLASSES
#include "onnxcc/Dialect/Runtime/RuntimeOps.cpp.inc"

void RuntimeDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "onnxcc/Dialect/Runtime/RuntimeOps.cpp.inc"
      >();
}

/// For each parameter after the context, whether it is a buffer.
template <typename... Parameters>
static std::vector<bool> findBuffers(int64_t (*)(onnxcc_context *,
                                                 Parameters...)) {
  return {std::is_pointer_v<Parameters>...};
}

LogicalResult CallOp::verify() {
#define FUNCTION(name)                                                         \
  {                                                                            \
    #name, findBuffers(decltype(&(name)){})                                    \
  }
  static const llvm::StringMap<std::vector<bool>> functions = {
      FUNCTION(onnxccAdvanceKey),   FUNCTION(onnxccAlternate),
      FUNCTION(onnxccAppend),       FUNCTION(onnxccBox),
      FUNCTION(onnxccChangeCase),   FUNCTION(onnxccConcatStrings),
      FUNCTION(onnxccCountOf),      FUNCTION(onnxccChooseFineness),
      FUNCTION(onnxccChooseParts),  FUNCTION(onnxccEmpty),
      FUNCTION(onnxccErase),        FUNCTION(onnxccExtentOf),
      FUNCTION(onnxccFindMisfit),   FUNCTION(onnxccFindOthers),
      FUNCTION(onnxccInsert),       FUNCTION(onnxccFourier),
      FUNCTION(onnxccHash),         FUNCTION(onnxccIsStringLess),
      FUNCTION(onnxccItemOf),       FUNCTION(onnxccJoin),
      FUNCTION(onnxccKeepBoxes),    FUNCTION(onnxccMarkBoxes),
      FUNCTION(onnxccMatchStrings), FUNCTION(onnxccParseNumbers),
      FUNCTION(onnxccPrintNumbers), FUNCTION(onnxccRankOf),
      FUNCTION(onnxccSplitStrings), FUNCTION(onnxccTokenize),
      FUNCTION(onnxccUnbox),        FUNCTION(onnxccZip)};
#undef FUNCTION
  auto function = functions.find(getCallee());
  if (function == functions.end())
    return emitOpError("names no function of the runtime: ") << getCalleeAttr();
  const std::vector<bool> &buffers = function->second;
  if (buffers.size() != getNumOperands())
    return emitOpError("has ")
           << getNumOperands() << " operands, expected " << buffers.size();
  for (auto [index, type] : llvm::enumerate(getOperandTypes()))
    if (isa<MemRefType>(type) != buffers[index])
      return emitOpError("expects ")
             << (buffers[index] ? "a buffer" : "a number") << " as operand "
             << index;
  return success();
}

/// Checks `index` against the module's array `name`. Gives the rank that its
/// entry states for a tensor, if there is one.
static FailureOr<std::optional<int64_t>> findRank(Operation *op, StringRef name,
                                                  IntegerAttr index) {
  auto module = op->getParentOfType<ModuleOp>();
  auto entries = module ? module->getAttrOfType<ArrayAttr>(name) : ArrayAttr();
  if (index.getInt() < 0 ||
      (entries && index.getInt() >= static_cast<int64_t>(entries.size())))
    return op->emitOpError("names no entry of ")
           << name << ": " << index.getInt();
  auto entry = entries ? dyn_cast<DictionaryAttr>(entries[index.getInt()])
                       : DictionaryAttr();
  auto type = entry ? entry.getAs<TypeAttr>("onnx.type") : TypeAttr();
  if (!type)
    return std::optional<int64_t>();
  // A box is passed as a scalar.
  auto tensor = dyn_cast<RankedTensorType>(type.getValue());
  return std::optional(tensor ? tensor.getRank() : 0);
}

LogicalResult InputOp::verify() {
  return findRank(*this, "onnxcc.inputs", getIndexAttr());
}

LogicalResult InputDimOp::verify() {
  auto rank = findRank(*this, "onnxcc.inputs", getIndexAttr());
  if (failed(rank))
    return failure();
  int64_t axis = getAxisAttr().getInt();
  if (axis < 0 || (*rank && axis >= *rank))
    return emitOpError("names no axis of its input: ") << axis;
  return success();
}

LogicalResult OutputOp::verify() {
  auto rank = findRank(*this, "onnxcc.outputs", getIndexAttr());
  if (failed(rank))
    return failure();
  auto count = static_cast<int64_t>(getExtents().size());
  if (int64_t expected = rank->value_or(count); count != expected)
    return emitOpError("has ") << count << " extents, expected " << expected;
  return success();
}

LogicalResult ArenaOp::verify() {
  if ((*this)->getParentOfType<LoopLikeOpInterface>() ||
      !llvm::hasSingleElement((*this)->getBlock()->getOps<ArenaOp>()))
    return emitOpError("must run at most once");
  return success();
}

LogicalResult ScratchOp::verify() {
  auto loop = dyn_cast<affine::AffineParallelOp>((*this)->getParentOp());
  if (!loop)
    return emitOpError("must stand directly in an affine.parallel");
  if (!llvm::hasSingleElement(loop.getOps<ScratchOp>()) ||
      !loop.isDefinedOutsideOfLoop(getBytes()))
    return emitOpError(
        "must be its loop's only one, with a size from outside the loop");
  return success();
}

LogicalResult SubroutineOp::verifyRegions() {
  if (getBody()->getArgumentTypes() != getOperandTypes())
    return emitOpError("must have the types of its region's arguments");
  if (getBody()->back().getNumOperands() != 0)
    return emitOpError("must yield nothing");
  return success();
}

LogicalResult StrandsOp::verifyRegions() {
  SmallVector<Type> yielded;
  for (Region *region : getRegions()) {
    llvm::append_range(yielded, region->front().back().getOperandTypes());
    WalkResult result = region->walk([](Operation *op) -> WalkResult {
      if (isa<ArenaOp, CallOp, EntropyOp, InputOp, InputDimOp, OutputOp,
              StrandsOp, WantedOp>(op))
        return op->emitOpError("cannot stand in a strand");
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      return failure();
  }
  if (!llvm::equal(yielded, getResultTypes()))
    return emitOpError("must have the types that its regions yield");
  return success();
}
