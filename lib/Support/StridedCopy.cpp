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
/// More than this many repay another thread.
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

namespace {
/// A part of a copy.
struct Box {
  char *target;
  const char *source;
  SmallVector<CopyAxis> axes;
};
} // namespace

static CopyAxis &getLongest(MutableArrayRef<CopyAxis> axes) {
  return *max_element(
      axes, [](CopyAxis a, CopyAxis b) { return a.extent < b.extent; });
}

/// Halves the longest axis until each part has at most `mostBytes`.
static void forEachPart(Box box, int64_t bytes, int64_t mostBytes,
                        function_ref<void(Box)> visit) {
  int64_t total = bytes;
  for (const CopyAxis &axis : box.axes)
    total *= axis.extent;
  CopyAxis &longest = getLongest(box.axes);
  if (total <= mostBytes || longest.extent == 1)
    return visit(std::move(box));
  int64_t extent = longest.extent, half = extent / 2;
  longest.extent = half;
  forEachPart(box, bytes, mostBytes, visit);
  longest.extent = extent - half;
  box.target += half * longest.targetStride;
  box.source += half * longest.sourceStride;
  forEachPart(std::move(box), bytes, mostBytes, visit);
}

static void copyInTiles(const Box &whole, int64_t bytes) {
  std::vector<Box> shares;
  forEachPart(whole, bytes, sharedBytes,
              [&](Box share) { shares.push_back(std::move(share)); });
  auto copyShare = [&](const Box &share) {
    forEachPart(share, bytes, tileBytes, [&](Box tile) {
      std::swap(getLongest(tile.axes), tile.axes.back());
      copyTile(tile.target, tile.source, bytes, &tile.axes.front(),
               &tile.axes.back());
    });
  };
  if (shares.size() == 1)
    return copyShare(whole);
  parallelForEach(shares, copyShare);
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
    copyInTiles({target, source, loops}, bytes);
}
