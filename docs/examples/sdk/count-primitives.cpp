//===- count-primitives.cpp - A program that uses the libraries -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Imports a model, runs the ONNX stage, and counts the ops that are left.
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Driver/Pipeline.h"
#include "onnxcc/Driver/Registration.h"
#include "onnxcc/Frontend/Import/Import.h"
#include "onnxcc/Frontend/Legalize/Payload.h"

#include <map>

using namespace mlir;

int main(int argc, char **argv) {
  if (argc != 2) {
    llvm::errs() << "usage: count-primitives MODEL\n";
    return 1;
  }
  DialectRegistry registry;
  onnxcc::registerDialects(registry);
  MLIRContext context(registry);
  context.loadAllAvailableDialects();

  OwningOpRef<ModuleOp> module =
      onnxcc::importModel(argv[1], context, {}, onnxcc::payload::reader);
  PassManager passes(&context);
  onnxcc::addOnnxStage(passes);
  if (!module || failed(passes.run(*module)))
    return 1;

  std::map<StringRef, int> counts;
  module->walk([&](Operation *op) {
    if (isa_and_nonnull<onnxcc::onnx::ONNXDialect>(op->getDialect()))
      ++counts[op->getName().getStringRef()];
  });
  for (auto [name, count] : counts)
    llvm::outs() << name << ": " << count << "\n";
  return 0;
}
