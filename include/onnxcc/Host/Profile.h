//===- Profile.h - A session's trace ----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_HOST_PROFILE_H
#define ONNXCC_HOST_PROFILE_H

#include "onnxcc/Host/Library.h"

#include <mutex>
#include <set>

namespace onnxcc::host {

/// Collects the kernels' times, and writes them as ONNX Runtime does.
class Profile {
public:
  explicit Profile(const std::string &prefix);
  /// Writes the file, unless `finish` has.
  ~Profile();

  /// On the clock of the libraries' spans.
  static int64_t now();

  void add(const onnxcc_context *context, int64_t callStart);
  /// Writes the file and gives its name, the first time.
  std::string finish();

  /// In nanoseconds since 1970.
  const int64_t startTime = getFileClock();

private:
  struct Event {
    /// Both are null for a whole call.
    const std::string *kernel, *nodes;
    int64_t begin, end;
    pid_t thread;
  };

  const int64_t origin = now();
  std::mutex mutex;
  std::string file;
  std::set<std::string> names;
  std::vector<Event> events;
};

} // namespace onnxcc::host

#endif // ONNXCC_HOST_PROFILE_H
