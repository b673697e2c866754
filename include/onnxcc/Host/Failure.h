//===- Failure.h - What a session throws ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_HOST_FAILURE_H
#define ONNXCC_HOST_FAILURE_H

#include "llvm/ADT/Twine.h"

#include <functional>
#include <stdexcept>

namespace onnxcc::host {

struct Failure : std::runtime_error {
  enum Kind : uint8_t {
    Compile,
    Load,
    InvalidArgument,
    Run,
    OutOfMemory,
    Cancelled,
    Unsupported
  };

  Failure(Kind kind, const llvm::Twine &message)
      : std::runtime_error(message.str()), kind(kind) {}

  Kind kind;
};

/// Is called often during a long wait, and throws to end it.
using Poll = std::function<void()>;

} // namespace onnxcc::host

#endif // ONNXCC_HOST_FAILURE_H
