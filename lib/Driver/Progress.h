//===- Progress.h - A line that shows a long compile's step -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_DRIVER_PROGRESS_H
#define ONNXCC_LIB_DRIVER_PROGRESS_H

#include "llvm/ADT/Twine.h"

#include <condition_variable>
#include <thread>

namespace onnxcc {

/// Draws nothing unless its file is a terminal, or in the first second.
class Progress {
public:
  explicit Progress(int file);
  ~Progress() { finish(); }
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;

  void show(const llvm::Twine &text);
  /// Erases the line for good, before anything else is printed.
  void finish();

private:
  void draw(int file);

  std::mutex mutex;
  std::condition_variable changed;
  std::string step;
  bool isFinished = false;
  std::thread thread;
};

} // namespace onnxcc

#endif // ONNXCC_LIB_DRIVER_PROGRESS_H
