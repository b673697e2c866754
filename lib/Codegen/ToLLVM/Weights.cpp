//===- Weights.cpp - The layout of a model's constants --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Codegen/ToLLVM/Weights.h"
#include "onnxcc/Runtime/ABI.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Builders.h"
#include "llvm/Support/xxhash.h"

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
  return Weight{attr, std::move(*data), offset, size};
}

static constexpr StringLiteral sharedAttrName = "onnxcc.shared_weights";

SharedWeights::key_type SharedWeights::getKey(const Weight &weight) {
  ArrayRef<char> bytes = weight.data.getBytes();
  llvm::XXH128_hash_t digest = llvm::xxh3_128bits(
      {reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size()});
  return {static_cast<int64_t>(digest.low64),
          static_cast<int64_t>(digest.high64), weight.size};
}

SharedWeights SharedWeights::of(ModuleOp module) {
  SharedWeights shared;
  if (auto list = module->getAttrOfType<DenseI64ArrayAttr>(sharedAttrName))
    for (int64_t i = 0; i + 3 < list.size(); i += 4)
      shared[{list[i], list[i + 1], list[i + 2]}] = list[i + 3];
  return shared;
}

void SharedWeights::attachTo(ModuleOp module) const {
  SmallVector<int64_t> list;
  for (const auto &[key, offset] : *this)
    list.append({key[0], key[1], key[2], offset});
  module->removeAttr(sharedAttrName);
  if (!empty())
    module->setAttr(sharedAttrName,
                    DenseI64ArrayAttr::get(module.getContext(), list));
}

FailureOr<DenseMap<StringAttr, int64_t>>
to_llvm::layOutWeights(ModuleOp module) {
  DenseSet<StringAttr> used;
  module.walk(
      [&](memref::GetGlobalOp op) { used.insert(op.getNameAttr().getAttr()); });

  Builder b(module.getContext());
  DenseMap<StringAttr, int64_t> offsets;
  // The keys point into `weights`, whose bytes stay where they are. Comparing
  // stops at the first difference, where hashing would read them all.
  std::map<std::pair<int64_t, StringRef>, int64_t> offsetOfData;
  std::vector<Weight> weights;
  SmallVector<Attribute> entries;
  SharedWeights offered = SharedWeights::of(module), taken;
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
      if (auto earlier = offered.empty()
                             ? offered.end()
                             : offered.find(SharedWeights::getKey(*weight));
          earlier != offered.end()) {
        offsets[global.getSymNameAttr()] = earlier->second;
        taken.insert(*earlier);
        global.erase();
        continue;
      }
      ArrayRef<char> bytes = weight->data.getBytes();
      auto [known, isNew] = offsetOfData.try_emplace(
          {weight->size, StringRef(bytes.data(), bytes.size())},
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
  taken.attachTo(module);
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
