//===- Pipeline.cpp - The compiler's named stages -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Driver/Pipeline.h"

using namespace mlir;

void onnxcc::addOnnxStage(OpPassManager &pm) {}

void onnxcc::addLinalgStage(OpPassManager &pm) {}

void onnxcc::addAffineStage(OpPassManager &pm, const PipelineOptions &options) {
}

void onnxcc::addLLVMStage(OpPassManager &pm, const PipelineOptions &options) {}
