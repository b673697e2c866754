//===- Weights.cpp - The layout of a model's constants --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Codegen/ToLLVM/Weights.h"
#include "onnxcc/Runtime/ABI.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::to_llvm;

static FailureOr<Weight> readWeight(ElementsAttr attr, int64_t offset,
                                    Location loc) {
  FailureOr<ConstantData> data = ConstantData::get(attr);
  if (failed(data))
    return emitError(loc) << "a constant of type " << attr.getType()
                          << " has no data; were the weights elided?";
  int64_t size = attr.getNumElements() * getElementBytes(attr.getElementType());
  return Weight{std::move(*data), offset, size};
}

FailureOr<DenseMap<StringAttr, int64_t>>
to_llvm::layOutWeights(ModuleOp module) {
  DenseSet<StringAttr> used;
  module.walk(
      [&](memref::GetGlobalOp op) { used.insert(op.getNameAttr().getAttr()); });

  Builder b(module.getContext());
  DenseMap<StringAttr, int64_t> offsets;
  // The keys point into `weights`, whose bytes stay where they are.
  DenseMap<std::pair<StringRef, int64_t>, int64_t> offsetOfData;
  std::vector<Weight> weights;
  SmallVector<Attribute> entries;
  int64_t end = 0;
  for (auto global :
       llvm::make_early_inc_range(module.getOps<memref::GlobalOp>())) {
    if (used.contains(global.getSymNameAttr())) {
      auto attr = dyn_cast_or_null<ElementsAttr>(global.getInitialValueAttr());
      if (!attr || !global.getConstant())
        return global.emitOpError("must be a constant with a value");
      FailureOr<Weight> weight = readWeight(
          attr, llvm::alignTo(end, OnnxccAlignment), global.getLoc());
      if (failed(weight))
        return failure();
      ArrayRef<char> bytes = weight->data.getBytes();
      auto [known, isNew] = offsetOfData.try_emplace(
          {StringRef(bytes.data(), bytes.size()), weight->size},
          weight->offset);
      offsets[global.getSymNameAttr()] = known->second;
      if (isNew) {
        entries.push_back(b.getDictionaryAttr(
            {{"data", attr}, {"offset", b.getI64IntegerAttr(weight->offset)}}));
        end = weight->offset + weight->size;
        weights.push_back(std::move(*weight));
      }
    }
    global.erase();
  }
  module->setAttr(weightsAttrName, b.getArrayAttr(entries));
  return offsets;
}

FailureOr<std::vector<Weight>> to_llvm::getWeights(ModuleOp module) {
  auto malformed = [&] {
    return emitError(module.getLoc())
           << weightsAttrName << " must list data at rising offsets";
  };
  auto entries = module->getAttrOfType<ArrayAttr>(weightsAttrName);
  if (!entries)
    return malformed();
  std::vector<Weight> weights;
  int64_t end = 0;
  for (Attribute attr : entries) {
    auto entry = dyn_cast<DictionaryAttr>(attr);
    auto data = entry ? entry.getAs<ElementsAttr>("data") : ElementsAttr();
    auto offset = entry ? entry.getAs<IntegerAttr>("offset") : IntegerAttr();
    if (!data || !offset || offset.getInt() < end)
      return malformed();
    FailureOr<Weight> weight =
        readWeight(data, offset.getInt(), module.getLoc());
    if (failed(weight))
      return failure();
    end = weight->offset + weight->size;
    weights.push_back(std::move(*weight));
  }
  return weights;
}
