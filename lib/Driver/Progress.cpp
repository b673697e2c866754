//===- Progress.cpp - A line that shows a long compile's step -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Progress.h"

#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

using namespace onnxcc;
using namespace std::chrono;

Progress::Progress(int file) {
  if (file >= 0 && llvm::sys::Process::FileDescriptorIsDisplayed(file))
    thread = std::thread(&Progress::draw, this, file);
}

void Progress::draw(int file) {
  llvm::raw_fd_ostream os(file, /*shouldClose=*/false, /*unbuffered=*/true);
  size_t width = 0;
  auto replace = [&](std::string line) {
    line.resize(width = std::max(width, line.size()), ' ');
    os << "\r" + line + "\r";
    os.clear_error();
  };
  steady_clock::time_point start = steady_clock::now();
  std::unique_lock lock(mutex);
  while (!changed.wait_for(lock, 200ms, [&] { return isFinished; }))
    if (auto time = duration_cast<seconds>(steady_clock::now() - start);
        time >= 1s)
      replace("Compiling, " + std::to_string(time.count()) + " s: " + step);
  if (width != 0)
    replace("");
}

void Progress::show(const llvm::Twine &text) {
  std::lock_guard lock(mutex);
  step = text.str();
}

void Progress::finish() {
  if (!thread.joinable())
    return;
  {
    std::lock_guard lock(mutex);
    isFinished = true;
  }
  changed.notify_one();
  thread.join();
}
