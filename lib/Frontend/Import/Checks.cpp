//===- Checks.cpp - The limits on an imported model -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Importer.h"
#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Support/Constants.h"
#include "onnxcc/Support/Text.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

namespace onnxcc {

LogicalResult checkShape(ArrayRef<int64_t> shape, EmitError emitError) {
  if (isWithinLimits(shape))
    return success();
  if (shape.size() > maxRank)
    return emitError() << "has rank " << shape.size() << ", and the limit is "
                       << maxRank;
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::interleave(
      shape, stream,
      [&](int64_t extent) {
        stream << (extent < 0 ? "?" : std::to_string(extent));
      },
      "x");
  return emitError() << "shape " << text << " is too large: the limit is 2^"
                     << llvm::Log2_64(maxExtent) << " elements";
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

namespace {
/// Measures what a function becomes once every call in it is inlined.
class CallChecker {
public:
  struct Expansion {
    int64_t nodes = 0;
    unsigned depth = 0;
  };

  LogicalResult addFunction(func::FuncOp function);
  FailureOr<Expansion> expand(func::FuncOp function, unsigned callers);

private:
  /// By domain, operator and overload.
  DenseMap<std::tuple<StringRef, StringRef, StringRef>, func::FuncOp> functions;
  /// Has an empty entry for each function that is being expanded.
  DenseMap<Operation *, std::optional<Expansion>> expansions;
};
} // namespace

LogicalResult CallChecker::addFunction(func::FuncOp function) {
  auto get = [&](StringRef name) {
    auto text = function->getAttrOfType<StringAttr>(name);
    return text ? text.getValue() : StringRef();
  };
  if (!function->hasAttr("onnx.op_type"))
    return success();
  if (!function.getBody().hasOneBlock())
    return emitError(function.getLoc())
           << "a function needs a body of one block";
  std::tuple key(get("onnx.domain"), get("onnx.op_type"), get("onnx.overload"));
  if (!functions.try_emplace(key, function).second)
    return emitError(function.getLoc()) << "is defined twice";
  return success();
}

FailureOr<CallChecker::Expansion> CallChecker::expand(func::FuncOp function,
                                                      unsigned callers) {
  expansions[function] = std::nullopt;
  Expansion total;
  WalkResult result = function.walk([&](onnx::NodeOp node) -> WalkResult {
    // The graph's own nodes cost no more than the file's size.
    total.nodes += callers > 0;
    func::FuncOp callee = functions.lookup(
        {node.getDomain(), node.getOpType(), node.getOverload()});
    if (!callee)
      return WalkResult::advance();

    Expansion inner;
    if (auto known = expansions.find(callee); known != expansions.end()) {
      if (!known->second)
        return emitError(node.getLoc())
               << "function " << quote(node.getOpType())
               << " is recursive, which ONNX does not allow";
      inner = *known->second;
    } else if (callers < maxCallDepth) {
      FailureOr<Expansion> expanded = expand(callee, callers + 1);
      if (failed(expanded))
        return WalkResult::interrupt();
      inner = *expanded;
    }
    total.nodes += inner.nodes;
    total.depth = std::max(total.depth, inner.depth + 1);
    if (callers + total.depth > maxCallDepth)
      return emitError(node.getLoc()) << "function calls are nested more than "
                                      << maxCallDepth << " deep";
    if (total.nodes > maxExpandedNodes)
      return emitError(node.getLoc()) << "functions expand to more than "
                                      << maxExpandedNodes << " nodes";
    return WalkResult::advance();
  });
  if (result.wasInterrupted())
    return failure();
  expansions[function] = total;
  return total;
}

LogicalResult checkCalls(func::FuncOp main) {
  CallChecker checker;
  for (func::FuncOp function : main->getBlock()->getOps<func::FuncOp>())
    if (failed(checker.addFunction(function)))
      return failure();
  return checker.expand(main, /*callers=*/0);
}

//===----------------------------------------------------------------------===//
// Constants in MLIR text
//===----------------------------------------------------------------------===//

static LogicalResult checkConstant(ElementsAttr attr, EmitError emitError) {
  ShapedType type = attr.getShapedType();
  if (!type.hasStaticShape() ||
      !isa<DenseElementsAttr, DenseResourceElementsAttr>(attr))
    return emitError() << "a constant must be `dense` or `dense_resource`, and "
                          "have a static shape";
  if (failed(checkShape(type.getShape(), emitError)))
    return failure();
  auto resource = dyn_cast<DenseResourceElementsAttr>(attr);
  if (!resource)
    return success();

  std::string name = quote(resource.getRawHandle().getKey());
  if (!resource.getRawHandle().getBlob())
    return emitError() << "resource " << name
                       << " has no data; were the weights elided?";
  Type element = type.getElementType();
  if (!(element.isIntOrIndexOrFloat() || isa<ComplexType>(element)) ||
      failed(ConstantData::get(attr)))
    return emitError() << "resource " << name << " has "
                       << resource.getData().size() << " bytes, which is not a "
                       << type;
  return success();
}

LogicalResult checkConstants(ModuleOp module) {
  Location loc = module.getLoc();
  AttrTypeWalker walker;
  walker.addWalk([&](ElementsAttr attr) -> WalkResult {
    return checkConstant(attr, [&] { return emitError(loc); });
  });
  WalkResult result = module.walk([&](Operation *op) {
    loc = op->getLoc();
    return walker.walk(op->getAttrDictionary());
  });
  return failure(result.wasInterrupted());
}

} // namespace onnxcc
