//===- Info.cpp - Describing an imported model ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Info.h"

#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Output/Signature.h"
#include "onnxcc/Support/Constants.h"
#include "onnxcc/Support/Text.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"

#include <map>
#include <set>

using namespace mlir;
using namespace onnxcc;

void onnxcc::countOperators(ModuleOp module) {
  if (llvm::is_contained(llvm::make_first_range(getProperties(module)),
                         "opsets"))
    return;
  std::set<std::pair<StringRef, int64_t>> opsets;
  std::map<std::pair<StringRef, StringRef>, int64_t> counts;
  module.walk([&](onnx::NodeOp node) {
    opsets.emplace(node.getDomain(), node.getVersion());
    ++counts[{node.getDomain(), node.getOpType()}];
  });
  if (counts.empty())
    return;

  SmallVector<std::string> versions, operators;
  for (auto [domain, version] : opsets)
    versions.push_back(
        ((domain.empty() ? "ai.onnx" : domain) + " " + Twine(version)).str());
  auto sorted =
      llvm::to_vector_of<std::pair<std::pair<StringRef, StringRef>, int64_t>>(
          counts);
  llvm::stable_sort(sorted,
                    [](auto &a, auto &b) { return a.second > b.second; });
  for (const auto &[name, count] : sorted)
    operators.push_back((name.first + (name.first.empty() ? "" : ".") +
                         name.second + " " + Twine(count))
                            .str());
  addProperties(module, {{"opsets", llvm::join(versions, ", ")},
                         {"operators", llvm::join(operators, ", ")}});
}

static void printValues(StringRef title, TypeRange types, ArrayAttr attrs,
                        raw_ostream &os) {
  os << title << ":\n";
  for (auto [index, type] : llvm::enumerate(types)) {
    auto entry = cast<DictionaryAttr>(attrs[index]);
    os << "  " << escapeText(entry.getAs<StringAttr>("onnx.name")) << ": ";
    auto hint = entry.getAs<TypeAttr>("onnx.hint");
    if (auto info = ValueInfo::get(hint ? hint.getValue() : type,
                                   entry.getAs<ArrayAttr>("onnx.dims")))
      info->print(os, /*quotesNames=*/false);
    else
      os << "not declared";
    os << '\n';
  }
}

static int64_t countWeightBytes(ModuleOp module) {
  int64_t bits = 0;
  AttrTypeWalker walker;
  walker.addWalk([&](ElementsAttr attr) {
    Type element = attr.getElementType();
    if (element.isIntOrFloat() || isa<ComplexType>(element))
      bits += attr.getNumElements() *
              (element.isIntOrFloat() && !element.isInteger(1)
                   ? element.getIntOrFloatBitWidth()
                   : 8 * getElementBytes(element));
  });
  module.walk([&](Operation *op) { walker.walk(op->getAttrDictionary()); });
  return llvm::divideCeil(bits, 8);
}

void onnxcc::printInfo(ModuleOp module, ArrayRef<TargetInfo> targets,
                       raw_ostream &os) {
  auto main = module.lookupSymbol<func::FuncOp>("main");
  printValues("inputs", main.getArgumentTypes(), main.getArgAttrsAttr(), os);
  printValues("outputs", main.getResultTypes(), main.getResAttrsAttr(), os);
  os << "weights: " << countWeightBytes(module) << " bytes\n";
  for (const TargetInfo &target : targets)
    os << "target: " << target.platform->triple << ", "
       << escapeText(target.cpu) << '\n';
  for (const auto &[key, value] : getProperties(module))
    os << escapeText(key) << ": " << escapeText(value) << '\n';
}
