//===- StridedCopy.h - Rearranges the elements of constants ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_SUPPORT_STRIDEDCOPY_H
#define ONNXCC_SUPPORT_STRIDEDCOPY_H

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>

namespace onnxcc {

/// One loop of a copy. Strides count elements, and may be zero or negative.
struct CopyAxis {
  int64_t extent;
  int64_t sourceStride;
  int64_t targetStride;
};

/// Copies one element of `elementBytes` for each point of `axes`, in whatever
/// order is kind to the cache. Neither side need be aligned.
void copyStrided(char *target, const char *source, int64_t elementBytes,
                 llvm::ArrayRef<CopyAxis> axes);

} // namespace onnxcc

#endif // ONNXCC_SUPPORT_STRIDEDCOPY_H
