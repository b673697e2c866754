//===- Bench.cpp - Timing -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bench.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/JSON.h"

#include <chrono>
#include <fstream>
#include <numeric>

using namespace llvm;
using namespace onnxcc::run;

/// `getrusage` would count what the parent had when it started this program.
static double getPeakMegabytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:")
    continue;
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024 / 1e6;
}

Expected<Timing> onnxcc::run::bench(Session &session,
                                    ArrayRef<onnxcc_value> inputs,
                                    unsigned warmUp, unsigned calls) {
  for (unsigned i = 0; i < warmUp; ++i)
    if (Error error = session.run(inputs))
      return error;

  using Clock = std::chrono::steady_clock;
  std::vector<double> times;
  for (unsigned i = 0; i < calls; ++i) {
    Clock::time_point start = Clock::now();
    if (Error error = session.run(inputs))
      return error;
    Clock::time_point end = Clock::now();
    times.push_back(
        std::chrono::duration<double, std::milli>(end - start).count());
  }

  llvm::sort(times);
  Timing timing{};
  timing.calls = calls;
  timing.threads = session.getThreadCount();
  timing.median = (times[(calls - 1) / 2] + times[calls / 2]) / 2;
  timing.mean = std::accumulate(times.begin(), times.end(), 0.0) / calls;
  timing.min = times.front();
  timing.p90 = times[calls - 1 - calls / 10];
  timing.max = times.back();
  timing.peakMegabytes = getPeakMegabytes();
  return timing;
}

void Timing::print(raw_ostream &out) const {
  out << format("median %.4g ms (min %.4g, 90%% %.4g, max %.4g) over %u call%s "
                "on %d thread%s\n",
                median, min, p90, max, calls, calls == 1 ? "" : "s", threads,
                threads == 1 ? "" : "s");
}

void Timing::printJSON(raw_ostream &out) const {
  out << json::Object{{"calls", calls},      {"threads", threads},
                      {"median_ms", median}, {"mean_ms", mean},
                      {"min_ms", min},       {"p90_ms", p90},
                      {"max_ms", max},       {"peak_memory_mb", peakMegabytes}}
      << '\n';
}
