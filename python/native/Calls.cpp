//===- Calls.cpp - Native work beside the interpreter ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Calls.h"

#include "onnxcc/Host/Failure.h"

#include <unistd.h>

using namespace onnxcc;
using namespace onnxcc::python;

void Unlocked::lock() {
  enterPython([&] { PyEval_RestoreThread(state); });
}

bool Unlocked::isInterrupted() {
  using Clock = std::chrono::steady_clock;
  constexpr Clock::duration period = std::chrono::milliseconds(3);
  Clock::time_point now = Clock::now();
  if (nextCheck == Clock::time_point())
    nextCheck = now + period;
  if (hasRaised || now < nextCheck)
    return hasRaised;
  // Only the main thread runs handlers.
  if (gettid() != getpid()) {
    nextCheck = Clock::time_point::max();
    return false;
  }
  lock();
  hasRaised = PyErr_CheckSignals() != 0;
  state = PyEval_SaveThread();
  // Where other threads keep the interpreter busy, waiting for it costs 2%.
  nextCheck = now + std::max(period, (Clock::now() - now) * 50);
  return hasRaised;
}

nb::list python::run(host::Library &library, const Converter &converter,
                     const nb::list &objects, const nb::list &wanted,
                     const nb::dict &bound, nb::handle encode,
                     const Flag *terminate, bool releasesMemory) {
  Inputs inputs(library.describe(), objects, encode);
  host::Call call(library);
  call.fewestTakenBytes = 1 << 14;
  call.releasesMemory |= releasesMemory;
  call.terminate = terminate ? &terminate->value : nullptr;
  for (auto [index, array] : bound) {
    Memory memory(array);
    call.bind(nb::cast<size_t>(index), memory.data(), memory.size());
  }
  for (nb::handle number : wanted)
    call.want(nb::cast<size_t>(number));
  {
    Unlocked unlocked;
    auto isInterrupted = [&] { return unlocked.isInterrupted(); };
    call.interrupt = isInterrupted;
    call.run(inputs.values);
  }

  nb::list outputs;
  for (nb::handle number : wanted) {
    auto index = nb::cast<size_t>(number);
    const onnxcc_value &value = call.getOutput(index);
    if (bound.contains(number))
      outputs.append(toTuple(value.shape, value.rank));
    else
      outputs.append(converter.adopt(value, call.takeOutput(index)));
  }
  return outputs;
}
