//===- Window.h - What convolutions and poolings share ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_TOLINALG_WINDOW_H
#define ONNXCC_LIB_FRONTEND_TOLINALG_WINDOW_H

#include "Lowering.h"

namespace onnxcc::to_linalg {

/// `x` with the padding that the windows over its last axes reach into.
Tensor padForWindow(Lowering &l, const Tensor &x, const Window &window,
                    Scalar element);

/// The position in the padded input along each axis, given the first of the
/// loops over the windows and the first of those within a window.
Indices slide(Lowering &l, const Window &window, int64_t outer, int64_t inner);

inline Dims getSizes(const Window &window) {
  return llvm::map_to_vector<4>(window, std::mem_fn(&WindowAxis::size));
}

inline Dims getCounts(const Window &window) {
  return llvm::map_to_vector<4>(window, std::mem_fn(&WindowAxis::count));
}

/// The convolution of two tensors, without a bias.
Tensor convolve(Lowering &l, Tensor x, Tensor w, const Window &window,
                int64_t groups, Scalar padding);

/// `x` plus one element of `bias`, which may be null, for each channel.
Tensor addBias(Lowering &l, const Tensor &x, const Tensor &bias);

} // namespace onnxcc::to_linalg

#endif // ONNXCC_LIB_FRONTEND_TOLINALG_WINDOW_H
