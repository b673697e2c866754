//===- Calls.h - Native work beside the interpreter -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_PYTHON_NATIVE_CALLS_H
#define ONNXCC_PYTHON_NATIVE_CALLS_H

#include "Values.h"

#include "onnxcc/Host/Library.h"

#include <atomic>
#include <chrono>

namespace onnxcc::python {

/// Ends the work that was given it, from any thread.
struct Flag {
  std::atomic<bool> value = false;
};

/// Lets other threads have the interpreter, for as long as it lives.
class Unlocked {
public:
  Unlocked() : state(PyEval_SaveThread()) {}
  ~Unlocked() { lock(); }
  Unlocked(const Unlocked &) = delete;
  Unlocked &operator=(const Unlocked &) = delete;

  /// Runs the handlers of signals, now and then. Gives whether one has raised.
  bool isInterrupted();

private:
  void lock();

  PyThreadState *state;
  std::chrono::steady_clock::time_point nextCheck;
  bool hasRaised = false;
};

/// Gives the outputs whose numbers are `wanted`. `bound` maps numbers to the
/// arrays that those outputs are to be written into; each then gives its shape.
nb::list run(host::Library &library, const Converter &converter,
             const nb::list &inputs, const nb::list &wanted,
             const nb::dict &bound, nb::handle encode, const Flag *terminate,
             bool releasesMemory);

} // namespace onnxcc::python

#endif // ONNXCC_PYTHON_NATIVE_CALLS_H
