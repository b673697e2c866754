//===- Lock.h - The lock that all sessions share ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_HOST_LOCK_H
#define ONNXCC_LIB_HOST_LOCK_H

#include <mutex>

namespace onnxcc::host {

/// It is held only briefly, and never across a fork.
std::unique_lock<std::mutex> lockSessions();

} // namespace onnxcc::host

#endif // ONNXCC_LIB_HOST_LOCK_H
