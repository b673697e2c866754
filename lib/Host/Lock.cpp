//===- Lock.cpp - The lock that all sessions share ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lock.h"

#include <pthread.h>

static std::mutex mutex;

[[maybe_unused]] static const int handlesForks = pthread_atfork(
    [] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });

std::unique_lock<std::mutex> onnxcc::host::lockSessions() {
  return std::unique_lock(mutex);
}
