//===- Properties.cpp - Facts about a model, as text ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Support/Properties.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace onnxcc;

/// Keys and values in turn.
static constexpr StringLiteral attrName = "onnx.properties";

std::vector<Property> onnxcc::getProperties(ModuleOp module) {
  std::vector<Property> properties;
  auto texts = module->getAttrOfType<ArrayAttr>(attrName);
  for (size_t i = 0; texts && i + 1 < texts.size(); i += 2) {
    auto key = dyn_cast<StringAttr>(texts[i]);
    auto value = dyn_cast<StringAttr>(texts[i + 1]);
    if (key && value)
      properties.emplace_back(key.str(), value.str());
  }
  return properties;
}

void onnxcc::addProperties(ModuleOp module, ArrayRef<Property> added) {
  std::vector<Property> properties = getProperties(module);
  llvm::append_range(properties, added);
  SmallVector<StringRef> texts;
  for (const auto &[key, value] : properties)
    texts.append({key, value});
  if (!texts.empty())
    module->setAttr(attrName, Builder(module).getStrArrayAttr(texts));
}
