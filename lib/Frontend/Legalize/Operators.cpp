//===- Operators.cpp - The registry of upgrades and expansions ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Operators.h"

using namespace mlir;

namespace onnxcc::legalize {

std::string getFullName(StringRef domain, StringRef type) {
  return (domain + (domain.empty() ? "" : ".") + type).str();
}

const Operators &Operators::get() {
  static const Operators table = [] {
    Operators operators;
#define ONNXCC_FAMILY(Folder, Name) populate##Folder##Name(operators);
#include "Families.def"
    return operators;
  }();
  return table;
}

void Operators::upgrade(Names names, Versions versions,
                        const Upgrade &upgrade) {
  for (StringRef name : names)
    upgrades[name].emplace_back(versions, upgrade);
}

void Operators::expand(Names names, const Expansion &expansion) {
  for (StringRef name : names)
    expansions[name].emplace_back(Versions{1, INT64_MAX}, expansion);
}

void Operators::expand(Names names, Versions versions,
                       const Expansion &expansion) {
  for (StringRef name : names)
    expansions[name].emplace(expansions[name].begin(), versions, expansion);
}

void Operators::ignore(Names names, Names unread) {
  for (StringRef name : names)
    llvm::append_range(ignored[name], unread);
}

Operators::Names Operators::getIgnored(StringRef name) const {
  auto found = ignored.find(name);
  return found == ignored.end() ? Names() : found->second;
}

SmallVector<const Upgrade *> Operators::getUpgrades(StringRef name,
                                                    int64_t version) const {
  SmallVector<const Upgrade *> matches;
  if (auto found = upgrades.find(name); found != upgrades.end())
    for (const auto &[versions, upgrade] : found->second)
      if (versions.contains(version))
        matches.push_back(&upgrade);
  return matches;
}

const Expansion *Operators::getExpansion(StringRef name,
                                         int64_t version) const {
  if (auto found = expansions.find(name); found != expansions.end())
    for (const auto &[versions, expansion] : found->second)
      if (versions.contains(version))
        return &expansion;
  return nullptr;
}

Upgrade attributeToInput(StringRef name, size_t index) {
  return [=](Node &node) {
    Attribute attr = node.attrs.erase(name);
    if (auto ints = dyn_cast_or_null<DenseI64ArrayAttr>(attr))
      node.setInput(index, node.ints(ints));
    else if (auto floats = dyn_cast_or_null<DenseF32ArrayAttr>(attr))
      node.setInput(index, node.floats(floats));
    else if (auto integer = dyn_cast_or_null<IntegerAttr>(attr))
      node.setInput(index, node.integer(integer.getInt()));
    else if (auto real = dyn_cast_or_null<FloatAttr>(attr))
      node.setInput(index, node.input(0).like(real.getValueAsDouble()));
  };
}

Upgrade dropAttribute(StringRef name) {
  return [=](Node &node) { node.attrs.erase(name); };
}

} // namespace onnxcc::legalize
