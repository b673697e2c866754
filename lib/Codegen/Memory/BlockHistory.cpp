//===- BlockHistory.cpp - Blocks that share memory ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BlockHistory.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVector.h"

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

BlockHistory::Offsets BlockHistory::fitGaps(Sizes sizes) const {
  Offsets offsets{std::vector<int64_t>(numBlocks)};
  Range range;
  for (auto [block, isRelease] : events) {
    if (isRelease)
      range.release(offsets.ofBlock[block], sizes[block]);
    else
      offsets.ofBlock[block] = range.allocate(sizes[block]);
  }
  offsets.end = range.getSize();
  return offsets;
}

/// Each level is a slot, which holds one block at a time.
BlockHistory::Levels BlockHistory::fillSlots(Sizes sizes) const {
  Levels slots;
  std::vector<unsigned> slotOf(numBlocks);
  std::vector<int64_t> slotSizes;
  // Of one size, the slot that was released last comes first: it is still warm.
  std::multimap<int64_t, unsigned> idle;
  for (auto [block, isRelease] : events) {
    unsigned &slot = slotOf[block];
    if (isRelease) {
      idle.emplace_hint(idle.lower_bound(slotSizes[slot]), slotSizes[slot],
                        slot);
      continue;
    }
    if (idle.empty()) {
      slot = slots.size();
      slots.push_back({{}, std::vector<unsigned>(slot != 0, slot - 1)});
      slotSizes.push_back(0);
    } else {
      auto fit = idle.lower_bound(std::min(sizes[block], idle.rbegin()->first));
      slot = fit->second;
      idle.erase(fit);
    }
    slots[slot].blocks.push_back(block);
    slotSizes[slot] = std::max(slotSizes[slot], sizes[block]);
  }
  return slots;
}

/// Each level is one block, which lies between its neighbours at its
/// allocation.
BlockHistory::Levels BlockHistory::followOffsets(const Offsets &offsets) const {
  auto order = llvm::to_vector(llvm::seq(numBlocks));
  llvm::stable_sort(order, [&](unsigned x, unsigned y) {
    return offsets.ofBlock[x] < offsets.ofBlock[y];
  });
  Levels levels(numBlocks);
  std::vector<unsigned> levelOf(numBlocks);
  for (auto [level, block] : llvm::enumerate(order)) {
    levels[level].blocks = {block};
    levelOf[block] = level;
  }
  std::set<unsigned> live;
  for (auto [block, isRelease] : events) {
    if (isRelease) {
      live.erase(levelOf[block]);
      continue;
    }
    auto place = live.insert(levelOf[block]).first;
    if (place != live.begin())
      levels[*place].below.push_back(*std::prev(place));
    if (std::next(place) != live.end())
      levels[*std::next(place)].below.push_back(*place);
  }
  return levels;
}

static BlockHistory::Offsets stack(const BlockHistory::Levels &levels,
                                   BlockHistory::Sizes sizes) {
  BlockHistory::Offsets offsets{std::vector<int64_t>(sizes.size())};
  std::vector<int64_t> ends;
  for (const BlockHistory::Level &level : levels) {
    int64_t start = 0, size = 0;
    for (unsigned other : level.below)
      start = std::max(start, ends[other]);
    for (unsigned block : level.blocks) {
      offsets.ofBlock[block] = start;
      size = std::max(size, sizes[block]);
    }
    ends.push_back(start + size);
    offsets.end = std::max(offsets.end, ends.back());
  }
  return offsets;
}

BlockHistory::Offsets BlockHistory::chooseOffsets(Sizes sizes) const {
  // Small blocks may cut up the gaps that large ones need, which slots prevent.
  Offsets fitted = fitGaps(sizes), slotted = stack(fillSlots(sizes), sizes);
  return slotted.end < fitted.end ? slotted : fitted;
}

BlockHistory::Levels
BlockHistory::chooseLevels(llvm::ArrayRef<std::vector<int64_t>> guesses) const {
  // Slots are few, and suffer little from a wrong guess.
  constexpr unsigned mostLevels = 1024;
  Levels slots = fillSlots(guesses.front());
  if (numBlocks > mostLevels)
    return slots;
  Levels fitted = followOffsets(chooseOffsets(guesses.front()));
  return llvm::all_of(guesses,
                      [&](Sizes sizes) {
                        return stack(fitted, sizes).end <
                               stack(slots, sizes).end;
                      })
             ? fitted
             : slots;
}
