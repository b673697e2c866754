//===- Stage.cpp - How far a module has come ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Module/Stage.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace onnxcc;

static constexpr StringLiteral stageNames[] = {"import",   "onnx",    "linalg",
                                               "schedule", "buffers", "affine",
                                               "tasks",    "calls",   "llvm"};

StringRef onnxcc::getStageName(Stage stage) {
  return ArrayRef(stageNames)[static_cast<size_t>(stage)];
}

std::optional<Stage> onnxcc::getStage(ModuleOp module) {
  if (auto stated = module->getAttrOfType<StringAttr>(stageAttrName))
    for (auto [index, name] : llvm::enumerate(stageNames))
      if (stated.getValue() == name)
        return static_cast<Stage>(index);
  return std::nullopt;
}

void onnxcc::setStage(ModuleOp module, Stage stage) {
  module->setAttr(stageAttrName,
                  StringAttr::get(module.getContext(), getStageName(stage)));
}

void onnxcc::advanceStage(ModuleOp module, Stage stage) {
  if (getStage(module))
    setStage(module, stage);
}

bool onnxcc::isOnnxGraph(ModuleOp module) {
  if (std::optional<Stage> stage = getStage(module))
    return *stage <= Stage::Onnx;
  bool hasOthers = false;
  WalkResult result = module.walk([&](Operation *op) {
    hasOthers |= !isa<ModuleOp, func::FuncOp, func::ReturnOp>(op);
    return op->getName().getDialectNamespace() == "onnx"
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  // A graph may just return its inputs.
  return result.wasInterrupted() || !hasOthers;
}

LogicalResult onnxcc::expectStage(Operation *root, Stage first, Stage last) {
  auto module = dyn_cast<ModuleOp>(root);
  if (!module)
    module = root->getParentOfType<ModuleOp>();
  std::optional<Stage> stage = module ? getStage(module) : std::nullopt;
  if (!stage)
    return verifyForm(root, first, last);
  if (*stage >= first && *stage <= last)
    return success();
  InFlightDiagnostic error = emitError(root->getLoc())
                             << "the module is at the stage \""
                             << getStageName(*stage) << "\", expected \""
                             << getStageName(first) << "\"";
  if (last != first)
    error << " to \"" << getStageName(last) << "\"";
  return error;
}
