//===- FuzzModel.cpp - Imports and legalizes any bytes --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Driver/Compile.h"

#include <sys/mman.h>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
#ifdef ONNXCC_ONLY_PAYLOADS
  if (!llvm::StringRef(data, size).starts_with("ML\xEFR"))
    return -1;
#endif
  int descriptor = memfd_create("model", 0);
  llvm::raw_fd_ostream file(descriptor, /*shouldClose=*/true,
                            /*unbuffered=*/true);
  file.write(data, size);

  onnxcc::CompileOptions options;
  options.input = "/proc/self/fd/" + std::to_string(descriptor);
  options.checkOnly = true;
  (void)onnxcc::compile(options, llvm::nulls());
  return 0;
}
