//===- BlockHistory.h - Blocks that share memory ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_MEMORY_BLOCKHISTORY_H
#define ONNXCC_LIB_CODEGEN_MEMORY_BLOCKHISTORY_H

#include <cstdint>
#include <vector>

namespace onnxcc {

/// Allocations and releases in their order, from which blocks that are never
/// live together get the same memory.
class BlockHistory {
public:
  /// Gives the block's number.
  unsigned allocate(int64_t size);
  void release(unsigned block) { events.push_back({block, true}); }

  /// A slot holds one block at a time, and so suits sizes that are guesses.
  struct Slots {
    std::vector<unsigned> ofBlock;
    std::vector<int64_t> sizes;
  };
  Slots chooseSlots() const;

  struct Offsets {
    std::vector<int64_t> ofBlock;
    int64_t end = 0;
  };
  Offsets chooseOffsets() const;

private:
  struct Event {
    unsigned block;
    bool isRelease;
  };
  std::vector<Event> events;
  std::vector<int64_t> sizes;
};

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_MEMORY_BLOCKHISTORY_H
