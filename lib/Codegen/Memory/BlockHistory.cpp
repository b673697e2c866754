//===- BlockHistory.cpp - Blocks that share memory ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BlockHistory.h"

#include <algorithm>
#include <map>
#include <set>

using namespace onnxcc;

namespace {
/// Best fit over a range that grows as needed.
class Range {
public:
  int64_t allocate(int64_t size);
  void release(int64_t offset, int64_t size);
  int64_t getSize() const { return highWater; }

private:
  void removeGap(int64_t offset);

  std::map<int64_t, int64_t> gapSizes;
  std::set<std::pair<int64_t, int64_t>> gapsBySize;
  int64_t top = 0, highWater = 0;
};

} // namespace

void Range::removeGap(int64_t offset) {
  gapsBySize.erase({gapSizes[offset], offset});
  gapSizes.erase(offset);
}

int64_t Range::allocate(int64_t size) {
  auto gap = gapsBySize.lower_bound({size, 0});
  if (gap == gapsBySize.end()) {
    top += size;
    highWater = std::max(highWater, top);
    return top - size;
  }
  auto [gapSize, offset] = *gap;
  removeGap(offset);
  if (gapSize > size)
    release(offset + size, gapSize - size);
  return offset;
}

void Range::release(int64_t offset, int64_t size) {
  int64_t end = offset + size;
  if (auto next = gapSizes.find(end); next != gapSizes.end()) {
    int64_t nextOffset = end;
    end += next->second;
    removeGap(nextOffset);
  }
  if (auto next = gapSizes.lower_bound(offset); next != gapSizes.begin()) {
    auto [previous, previousSize] = *std::prev(next);
    if (previous + previousSize == offset) {
      offset = previous;
      removeGap(previous);
    }
  }
  if (end == top) {
    top = offset;
    return;
  }
  gapSizes[offset] = end - offset;
  gapsBySize.emplace(end - offset, offset);
}

unsigned BlockHistory::allocate(int64_t size) {
  sizes.push_back(size);
  events.push_back({static_cast<unsigned>(sizes.size() - 1), false});
  return events.back().block;
}

BlockHistory::Slots BlockHistory::chooseSlots() const {
  Slots slots{std::vector<unsigned>(sizes.size()), {}};
  // Of one size, the slot that was released last comes first: it is still warm.
  std::multimap<int64_t, unsigned> idle;
  for (auto [block, isRelease] : events) {
    unsigned &slot = slots.ofBlock[block];
    if (isRelease) {
      int64_t size = slots.sizes[slot];
      idle.emplace_hint(idle.lower_bound(size), size, slot);
      continue;
    }
    auto fit = idle.lower_bound(sizes[block]);
    if (fit == idle.end() && !idle.empty())
      --fit;
    if (fit == idle.end()) {
      slot = slots.sizes.size();
      slots.sizes.push_back(0);
    } else {
      slot = fit->second;
      idle.erase(fit);
    }
    slots.sizes[slot] = std::max(slots.sizes[slot], sizes[block]);
  }
  return slots;
}

BlockHistory::Offsets BlockHistory::chooseOffsets() const {
  Offsets best{std::vector<int64_t>(sizes.size())};
  Range range;
  for (auto [block, isRelease] : events) {
    if (isRelease)
      range.release(best.ofBlock[block], sizes[block]);
    else
      best.ofBlock[block] = range.allocate(sizes[block]);
  }
  best.end = range.getSize();

  // Small blocks may cut up the gaps that large ones need, which slots prevent.
  Slots slots = chooseSlots();
  std::vector<int64_t> starts = {0};
  for (int64_t size : slots.sizes)
    starts.push_back(starts.back() + size);
  if (starts.back() >= best.end)
    return best;
  best.end = starts.back();
  for (size_t block = 0; block < sizes.size(); ++block)
    best.ofBlock[block] = starts[slots.ofBlock[block]];
  return best;
}
