//===- Options.h - ONNX Runtime's environment and options -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_ORTAPI_OPTIONS_H
#define ONNXCC_LIB_ORTAPI_OPTIONS_H

#include "Api.h"
#include "onnxcc/Host/Origin.h"

struct OrtThreadingOptions {
  int threads = 0;
  bool flushesSubnormals = false;
};

struct OrtEnv {
  /// For the sessions that have no threads of their own.
  OrtThreadingOptions threading;
  /// For those that use its allocators.
  size_t memoryLimit = 0;
  OrtLoggingFunction log = nullptr;
  void *logState = nullptr;
};

struct OrtSessionOptions : onnxcc::host::SessionOptions {
  bool hasOwnThreads = true;
  /// Copies share it.
  std::shared_ptr<std::atomic<bool>> cancelsLoading =
      std::make_shared<std::atomic<bool>>(false);
};

struct OrtRunOptions {
  std::atomic<bool> terminate = false;
  int verbosity = 0, severity = -1;
  std::string tag;
  std::map<std::string, std::string> entries;
};

struct OrtKeyValuePairs {
  std::map<std::string, std::string> entries;
  /// What was last listed.
  mutable std::vector<const char *> keys = {}, values = {};
};

#endif // ONNXCC_LIB_ORTAPI_OPTIONS_H
