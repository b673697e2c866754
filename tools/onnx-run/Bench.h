//===- Bench.h - Timing ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_TOOLS_ONNX_RUN_BENCH_H
#define ONNXCC_TOOLS_ONNX_RUN_BENCH_H

#include "Library.h"

namespace onnxcc::run {

/// Times are in milliseconds.
struct Timing {
  unsigned calls;
  int32_t threads;
  double median, mean, min, p90, max;
  /// The most memory that this process has had resident.
  double peakMegabytes;

  void print(llvm::raw_ostream &out) const;
  void printJSON(llvm::raw_ostream &out) const;
};

/// Makes `warmUp` calls, then times each of `calls` more.
llvm::Expected<Timing> bench(Session &session,
                             llvm::ArrayRef<onnxcc_value> inputs,
                             unsigned warmUp, unsigned calls);

} // namespace onnxcc::run

#endif // ONNXCC_TOOLS_ONNX_RUN_BENCH_H
