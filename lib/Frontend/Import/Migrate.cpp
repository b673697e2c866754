//===- Migrate.cpp - Typed ops that a release has printed -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What `--emit=onnx` printed before modules stated their stage means something
// else in two ways. Nodes say that meaning in today's terms.
//
//===----------------------------------------------------------------------===//

#include "Importer.h"
#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Support/Text.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace onnxcc {

static Value createNode(OpBuilder &builder, Location loc, StringRef type,
                        ValueRange inputs, ArrayRef<NamedAttribute> attrs) {
  constexpr int64_t opset = 27;
  return onnx::NodeOp::create(builder, loc,
                              builder.getType<onnx::UnknownType>(), type, "",
                              "", opset, builder.getDictionaryAttr(attrs),
                              builder.getStrArrayAttr({}), inputs, 0)
      .getResult(0);
}

/// A right shift of signed integers was logical.
static void migrateShift(Operation *shift) {
  auto type = dyn_cast<IntegerType>(getElementTypeOrSelf(shift->getOperand(0)));
  if (!type || type.isUnsigned() ||
      shift->getAttrOfType<StringAttr>("direction") != "RIGHT")
    return;
  OpBuilder builder(shift);
  Location loc = shift->getLoc();
  auto reinterpret = [&](Value x, Type to) {
    return createNode(
        builder, loc, "BitCast", x,
        builder.getNamedAttr(
            "to", builder.getI64IntegerAttr(onnx::getElementTypeCode(to))));
  };
  Type bits = builder.getIntegerType(type.getWidth(), /*isSigned=*/false);
  Value result =
      reinterpret(createNode(builder, loc, "BitShift",
                             {reinterpret(shift->getOperand(0), bits),
                              reinterpret(shift->getOperand(1), bits)},
                             builder.getNamedAttr("direction",
                                                  shift->getAttr("direction"))),
                  type);
  result.setType(shift->getResult(0).getType());
  shift->replaceAllUsesWith(ValueRange(result));
  shift->erase();
}

/// Sizes of one name had to agree, and the ops rely on that.
static void checkNamedSizes(func::FuncOp main) {
  auto builder = OpBuilder::atBlockBegin(&main.front());
  Type i64 = builder.getI64Type();
  auto getSize = [&](Value input, int64_t axis) {
    Value list = createNode(
        builder, input.getLoc(), "Shape", input,
        {builder.getNamedAttr("start", builder.getI64IntegerAttr(axis)),
         builder.getNamedAttr("end", builder.getI64IntegerAttr(axis + 1))});
    Value size = createNode(builder, input.getLoc(), "Squeeze", list, {});
    size.setType(RankedTensorType::get({}, i64));
    return size;
  };
  DenseMap<Attribute, std::pair<Value, int64_t>> first;
  for (BlockArgument input : main.getArguments()) {
    auto type = dyn_cast<RankedTensorType>(input.getType());
    auto names =
        main.getArgAttrOfType<ArrayAttr>(input.getArgNumber(), dimsAttrName);
    for (int64_t axis = 0;
         type && names &&
         axis < std::min<int64_t>(type.getRank(),
                                  static_cast<int64_t>(names.size()));
         ++axis) {
      auto name = dyn_cast<StringAttr>(names[axis]);
      if (!name || name.empty() || !type.isDynamicDim(axis))
        continue;
      auto [entry, isNew] = first.try_emplace(name, input, axis);
      if (isNew)
        continue;
      Value sizes[] = {getSize(input, axis),
                       getSize(entry->second.first, entry->second.second)};
      Value agree = createNode(builder, input.getLoc(), "Equal", sizes, {});
      agree.setType(RankedTensorType::get({}, builder.getI1Type()));
      onnx::CheckOp::create(builder, input.getLoc(), agree,
                            quote(name) + " is {0}, expected {1} as before",
                            sizes);
    }
  }
}

void migrateTypedOps(ModuleOp module) {
  auto main = module.lookupSymbol<func::FuncOp>("main");
  if (main.walk([](onnx::NodeOp) { return WalkResult::interrupt(); })
          .wasInterrupted())
    return;
  main.walk([](Operation *op) {
    if (op->getName().getStringRef() == "onnx.BitShift")
      migrateShift(op);
  });
  checkNamedSizes(main);
}

} // namespace onnxcc
