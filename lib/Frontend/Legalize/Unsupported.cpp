//===- Unsupported.cpp - Reports the nodes that stay opaque ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Contrib/Contrib.h"
#include "Legalizer.h"
#include "onnxcc/Frontend/Legalize/Payload.h"
#include "onnxcc/Support/Text.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace onnxcc::legalize {

/// How many nodes of one kind are named.
static constexpr size_t maxNamedNodes = 5;

static std::string explainOperator(StringRef domain, StringRef type,
                                   int64_t version) {
  std::string subject = "operator " + quote(getFullName(domain, type));
  std::optional<Versions> known = Schema::getOpsets(domain);
  if (known && !known->contains(version))
    return llvm::formatv("the opset of {0} is {1}, expected {2} to {3}; export "
                         "the model at one of those",
                         quote(domain.empty() ? "ai.onnx" : domain), version,
                         known->first, known->last);
  if (StringRef advice = getAdvice(domain, type); !advice.empty())
    return subject + " is not supported: " + advice.str();
  if (!known || !Schema::find(domain, type))
    return subject + " is not supported: it is not in the standard, and the "
                     "model has no function that defines it; "
                     "give one with --op-library";
  int64_t first = version;
  while (!Schema::find(domain, type, first))
    ++first;
  if (first == version)
    return subject + " is not supported; compute it outside the model, or "
                     "define it with --op-library";
  return llvm::formatv("{0} is not in opset {1}, expected opset {2} or later",
                       subject, version, first);
}

/// Why `node` stays opaque and what to do about it, or nothing if it does not.
static std::string explain(onnx::NodeOp node) {
  if (auto problem = node->getAttrOfType<StringAttr>(payload::problemAttrName))
    return problem.str();
  StringRef domain = node.getDomain(), type = node.getOpType();
  if (getRoute(domain, type, getOpset(node)) != Route::Unsupported)
    return "";
  if (domain == payload::customCallDomain)
    return "custom call " + quote(type) +
           " is not supported: its code is in a native library, and not in the "
           "payload; "
           "compute it outside the model, or write it in plain JAX operations";
  if (domain == payload::opDomain)
    return "StableHLO op " + quote(type) +
           " is not supported; compute it outside the model, or in another way";
  return explainOperator(domain, type, getOpset(node));
}

bool reportUnsupported(func::FuncOp main) {
  LocalFunctions functions(main->getParentOfType<ModuleOp>());
  llvm::MapVector<StringAttr, SmallVector<onnx::NodeOp>> kinds;
  SetVector<Operation *> reached;
  reached.insert(main);
  for (size_t next = 0; next < reached.size(); ++next)
    reached[next]->walk([&](onnx::NodeOp node) {
      if (func::FuncOp callee = functions.lookup(node))
        reached.insert(callee);
      else if (std::string reason = explain(node); !reason.empty())
        kinds[StringAttr::get(main.getContext(), reason)].push_back(node);
    });
  for (auto &[reason, nodes] : kinds) {
    InFlightDiagnostic diagnostic = emitError(nodes.front().getLoc())
                                    << reason.strref();
    if (nodes.size() > 1)
      diagnostic << " (" << nodes.size() << " nodes use it)";
    for (onnx::NodeOp node :
         ArrayRef(nodes).take_front(maxNamedNodes).drop_front())
      diagnostic.attachNote(node.getLoc()) << "uses it too";
  }
  return !kinds.empty();
}

} // namespace onnxcc::legalize
