//===- Compare.h - Outputs against expected ones --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_TOOLS_ONNX_RUN_COMPARE_H
#define ONNXCC_TOOLS_ONNX_RUN_COMPARE_H

#include "Values.h"

namespace onnxcc::run {

/// A float passes if `|found - expected| <= absolute + relative * |expected|`.
struct Tolerance {
  double relative, absolute;
};

/// Compares each output with `output_N.pb` in `folder`. The error tells, for
/// each output that differs, where and by how much.
llvm::Error compareOutputs(llvm::StringRef folder,
                           const onnxcc_library &library,
                           llvm::ArrayRef<onnxcc_value> outputs,
                           Tolerance tolerance);

} // namespace onnxcc::run

#endif // ONNXCC_TOOLS_ONNX_RUN_COMPARE_H
