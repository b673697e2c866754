//===- Locations.cpp - Locations in the terms of the graph ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Support/Locations.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

#include "mlir/IR/BuiltinAttributes.h"

using namespace mlir;

std::string onnxcc::describeLocation(Location loc) {
  if (auto name = dyn_cast<NameLoc>(loc))
    return name.getName().str();
  if (auto call = dyn_cast<CallSiteLoc>(loc)) {
    std::string callee = describeLocation(call.getCallee());
    std::string caller = describeLocation(call.getCaller());
    return callee + (callee.empty() || caller.empty() ? "" : " in ") + caller;
  }
  if (auto fused = dyn_cast<FusedLoc>(loc))
    for (Location part : fused.getLocations())
      if (std::string description = describeLocation(part);
          !description.empty())
        return description;
  return {};
}

std::string onnxcc::formatCheck(Location loc, const Twine &message) {
  std::string text;
  for (char c : describeLocation(loc))
    text.append(c == '{' ? 2 : 1, c);
  return text + (text.empty() ? "" : ": ") + message.str();
}

static void listNodes(Location loc, SetVector<StringAttr> &nodes) {
  if (auto fused = dyn_cast<FusedLoc>(loc)) {
    for (Location part : fused.getLocations())
      listNodes(part, nodes);
  } else if (std::string node = onnxcc::describeLocation(loc); !node.empty()) {
    nodes.insert(StringAttr::get(loc.getContext(), node));
  }
}

std::string onnxcc::describeNodes(Location loc) {
  SetVector<StringAttr> nodes;
  listNodes(loc, nodes);
  return llvm::join(SmallVector<StringRef>(nodes.begin(), nodes.end()), ", ");
}
