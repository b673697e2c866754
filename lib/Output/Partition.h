//===- Partition.h - A module in parts, for several threads -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_OUTPUT_PARTITION_H
#define ONNXCC_LIB_OUTPUT_PARTITION_H

#include "llvm/ADT/SmallString.h"
#include "llvm/IR/Module.h"

#include <vector>

namespace onnxcc {

/// The functions of a module, dealt out by their sizes. The parts depend on the
/// module alone, so their code is the same on any number of threads.
class Partition {
public:
  /// If there are several parts, the local functions of `module` become hidden
  /// ones, whose names end with `suffix`.
  Partition(llvm::Module &module, llvm::StringRef suffix);

  size_t size() const { return count; }

  /// One of several parts, as a module of its own. Any thread may ask.
  std::unique_ptr<llvm::Module> load(size_t part,
                                     llvm::LLVMContext &context) const;

private:
  size_t count;
  /// The part of each function, in the module's order.
  std::vector<size_t> owners;
  llvm::SmallString<0> bitcode;
};

} // namespace onnxcc

#endif // ONNXCC_LIB_OUTPUT_PARTITION_H
