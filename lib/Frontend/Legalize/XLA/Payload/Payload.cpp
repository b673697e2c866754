//===- Payload.cpp - Payloads in nodes and in files -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Frontend/Legalize/Payload.h"

#include "Functions.h"
#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Support/Locations.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace onnxcc::payload;

namespace onnxcc {

//===----------------------------------------------------------------------===//
// XlaCallModule
//===----------------------------------------------------------------------===//

/// An empty list may have any type.
static SmallVector<StringRef> getStrings(onnx::NodeOp node, StringRef name) {
  SmallVector<StringRef> strings;
  if (auto list = node.getNodeAttrs().getAs<ArrayAttr>(name))
    for (Attribute item : list)
      if (auto text = dyn_cast<StringAttr>(item))
        strings.push_back(text);
  return strings;
}

/// Turns `node` into a call of its payload's entry.
static llvm::Error expandCall(onnx::NodeOp node, size_t number) {
  auto bytes = node.getNodeAttrs().getAs<StringAttr>("module");
  if (!bytes)
    return llvm::createStringError(
        "it has no string attribute \"module\" with a StableHLO payload; "
        "convert the model again");
  if (!getStrings(node, "dim_args_spec").empty())
    return llvm::createStringError(
        "dim_args_spec belongs to a calling convention that is too old; "
        "export the model with a newer JAX");

  Envelope envelope;
  envelope.overload = "payload" + std::to_string(number);
  if (std::string name = describeLocation(node.getLoc()); !name.empty())
    envelope.suffix = " in " + name;
  envelope.platforms = getStrings(node, "platforms");
  envelope.checksShapes = !llvm::is_contained(
      getStrings(node, "disabled_checks"), "shape_assertions");
  auto module = node->getParentOfType<ModuleOp>();
  llvm::Expected<func::FuncOp> entry = importFunctions(bytes, envelope, module);
  if (!entry)
    return entry.takeError();
  if (entry->getNumArguments() != node.getNumOperands() ||
      entry->getNumResults() != node.getNumResults())
    return llvm::createStringError(llvm::formatv(
        "it has {0} inputs and {1} outputs, expected {2} and {3} as its "
        "StableHLO payload has; convert the model again",
        node.getNumOperands(), node.getNumResults(), entry->getNumArguments(),
        entry->getNumResults()));

  node.setOpType("main");
  node.setDomain(functionDomain);
  node.setOverload(envelope.overload);
  node.setNodeAttrsAttr(DictionaryAttr::get(node.getContext()));
  // The payload's ops name the node already.
  node->setLoc(module.getLoc());
  return llvm::Error::success();
}

static void expandCalls(ModuleOp module) {
  SmallVector<onnx::NodeOp> calls;
  module.walk([&](onnx::NodeOp node) {
    if (node.getOpType() == "XlaCallModule" &&
        !node->hasAttr(problemAttrName) &&
        (node.getDomain().empty() || node.getDomain() == tensorFlowDomain))
      calls.push_back(node);
  });
  for (auto [number, node] : llvm::enumerate(calls))
    if (llvm::Error error = expandCall(node, number))
      node->setAttr(problemAttrName,
                    StringAttr::get(module.getContext(),
                                    llvm::toString(std::move(error))));
}

//===----------------------------------------------------------------------===//
// Bare payloads
//===----------------------------------------------------------------------===//

static OwningOpRef<ModuleOp>
readFile(StringRef bytes, const ImportOptions &options, Location file) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(file);
  Envelope envelope;
  envelope.overload = "payload";
  llvm::append_range(envelope.platforms, options.platforms);
  llvm::Expected<func::FuncOp> main = importFunctions(bytes, envelope, *module);
  if (!main) {
    emitError(file) << llvm::toString(main.takeError());
    return nullptr;
  }
  for (BlockArgument input : main->getArguments()) {
    auto type = dyn_cast<RankedTensorType>(input.getType());
    if (type && onnx::getElementTypeCode(type.getElementType()))
      continue;
    emitError(input.getLoc()) << "its type is not a tensor that ONNX has";
    return nullptr;
  }
  main->setName("main");
  main->setPublic();
  (*main)->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  return module;
}

const PayloadReader payload::reader = {readFile, expandCalls};

} // namespace onnxcc
