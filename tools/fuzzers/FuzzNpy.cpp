//===- FuzzNpy.cpp - Reads any bytes as a NumPy array ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../onnx-run/Files.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  llvm::Expected<onnxcc::run::OwnedValue> tensor =
      onnxcc::run::parseNpy({data, size});
  if (tensor)
    onnxcc::run::summarize(tensor->getValue());
  else
    llvm::consumeError(tensor.takeError());
  return 0;
}
