//===- BlockHistory.h - Blocks that share memory ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_MEMORY_BLOCKHISTORY_H
#define ONNXCC_LIB_CODEGEN_MEMORY_BLOCKHISTORY_H

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>
#include <vector>

namespace onnxcc {

/// Allocations and releases in their order, from which blocks that are never
/// live together get the same memory.
class BlockHistory {
public:
  using Sizes = llvm::ArrayRef<int64_t>;

  /// Gives the block's number.
  unsigned allocate() {
    events.push_back({numBlocks, false});
    return numBlocks++;
  }
  void release(unsigned block) { events.push_back({block, true}); }

  struct Offsets {
    std::vector<int64_t> ofBlock;
    int64_t end = 0;
  };
  /// The sizes are positive.
  Offsets chooseOffsets(Sizes sizes) const;

  /// An order in memory that holds for any sizes. A level starts where the last
  /// of those below it ends, and is as long as its longest block.
  struct Level {
    std::vector<unsigned> blocks, below;
  };
  using Levels = std::vector<Level>;
  /// For sizes that are only guessed, the first guess being the likeliest. A
  /// level comes after those below it.
  Levels chooseLevels(llvm::ArrayRef<std::vector<int64_t>> guesses) const;

private:
  Offsets fitGaps(Sizes sizes) const;
  Levels fillSlots(Sizes sizes) const;
  Levels followOffsets(const Offsets &offsets) const;

  struct Event {
    unsigned block;
    bool isRelease;
  };
  std::vector<Event> events;
  unsigned numBlocks = 0;
};

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_MEMORY_BLOCKHISTORY_H
