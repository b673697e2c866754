//===- Plans.h - What shape rules hand to lowerings -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_SHAPES_PLANS_H
#define ONNXCC_SHAPES_PLANS_H

#include "onnxcc/Shapes/Dim.h"

namespace onnxcc {

/// How the window of a convolution or a pooling moves along one axis.
struct WindowAxis {
  Dim size;
  int64_t stride;
  int64_t dilation;
  Dim padBegin;
  Dim padEnd;
  /// How far the last window may reach past the padding, with `ceil_mode`.
  Dim overhang;
  /// The number of windows.
  Dim count;
};
using Window = llvm::SmallVector<WindowAxis, 3>;

/// The parts that Slice and Split take, with one entry for each axis.
struct SlicePlan {
  Dims starts;
  Dims steps;
};

/// One entry for each axis. A negative amount crops.
struct PadPlan {
  Dims before;
  Dims after;
};

/// Whether each axis is reduced.
using ReducePlan = llvm::SmallVector<Condition>;

struct LoopPlan {
  /// The number of iterations, unless the condition may end the loop early.
  std::optional<Dim> count;
};

struct ResizeAxis {
  int64_t axis;
  /// With `sizes`, the scale is their ratio.
  Dim numerator;
  Dim denominator;
  /// The axis has a scale of 1.
  bool isUnscaled;
};

struct ResizePlan {
  llvm::SmallVector<ResizeAxis> axes;
  bool usesSizes;
  bool usesRoi;
};

} // namespace onnxcc

#endif // ONNXCC_SHAPES_PLANS_H
