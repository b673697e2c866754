//===- RectifyPlugin.cpp - A pass that onnx-opt loads ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Turns a vendor's operator, which the compiler does not know, into Relu.
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/ONNX/ONNX.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

namespace {
struct ReplaceRectify : PassWrapper<ReplaceRectify, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ReplaceRectify)

  StringRef getArgument() const override { return "replace-rectify"; }

  void runOnOperation() override {
    getOperation().walk([](onnxcc::onnx::NodeOp node) {
      if (node.getDomain() != "com.example" || node.getOpType() != "Rectify")
        return;
      node.setDomain("");
      node.setOpType("Relu");
      node.setVersion(14);
    });
  }
};
} // namespace

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Rectify", "1",
          [] { PassRegistration<ReplaceRectify>(); }};
}
