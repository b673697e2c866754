//===- StridedCopy.cpp - Rearranges the elements of constants -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Support/StridedCopy.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Parallel.h"

#include <cstring>

using namespace llvm;
using namespace onnxcc;

// Past `copyStrided`, strides count bytes.

/// A tile of this many bytes stays in the cache in any order.
static constexpr int64_t tileBytes = 16384;
/// More than this many repay a second thread.
static constexpr int64_t sharedBytes = 1 << 20;

/// `Bytes` is the element's size if that is a constant, and otherwise 0.
template <size_t Bytes>
static void copyRow(char *target, const char *source, size_t bytes,
                    CopyAxis axis) {
  for (int64_t i = 0; i < axis.extent; ++i)
    std::memcpy(target + i * axis.targetStride, source + i * axis.sourceStride,
                Bytes ? Bytes : bytes);
}

static void copyTile(char *target, const char *source, int64_t bytes,
                     const CopyAxis *axis, const CopyAxis *innermost) {
  if (axis != innermost) {
    for (int64_t i = 0; i < axis->extent; ++i)
      copyTile(target + i * axis->targetStride, source + i * axis->sourceStride,
               bytes, axis + 1, innermost);
    return;
  }
  auto *copy = bytes == 4   ? copyRow<4>
               : bytes == 2 ? copyRow<2>
               : bytes == 1 ? copyRow<1>
                            : copyRow<0>;
  copy(target, source, bytes, *axis);
}

/// Halves the longest axis until what is left is a tile.
static void copyHalves(char *target, const char *source, int64_t bytes,
                       SmallVector<CopyAxis> axes) {
  int64_t total = bytes;
  for (const CopyAxis &axis : axes)
    total *= axis.extent;
  CopyAxis &longest = *max_element(
      axes, [](CopyAxis a, CopyAxis b) { return a.extent < b.extent; });
  if (total <= tileBytes || longest.extent == 1) {
    std::swap(longest, axes.back());
    copyTile(target, source, bytes, &axes.front(), &axes.back());
    return;
  }
  int64_t extent = longest.extent, half = extent / 2;
  auto copyHalf = [&](size_t second) {
    SmallVector<CopyAxis> part = axes;
    part[&longest - axes.data()].extent = second ? extent - half : half;
    int64_t start = second ? half : 0;
    copyHalves(target + start * longest.targetStride,
               source + start * longest.sourceStride, bytes, std::move(part));
  };
  if (total > sharedBytes)
    return parallelFor(0, 2, copyHalf);
  copyHalf(0);
  copyHalf(1);
}

void onnxcc::copyStrided(char *target, const char *source, int64_t elementBytes,
                         ArrayRef<CopyAxis> axes) {
  SmallVector<CopyAxis> loops;
  for (const CopyAxis &axis : axes) {
    if (axis.extent == 0)
      return;
    if (axis.extent > 1)
      loops.push_back({axis.extent, axis.sourceStride * elementBytes,
                       axis.targetStride * elementBytes});
  }
  // What is contiguous on both sides is one wider element.
  int64_t bytes = elementBytes;
  while (!loops.empty() && loops.back().sourceStride == bytes &&
         loops.back().targetStride == bytes)
    bytes *= loops.pop_back_val().extent;
  if (loops.empty())
    std::memcpy(target, source, bytes);
  else
    copyHalves(target, source, bytes, loops);
}
