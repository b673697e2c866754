//===- Partition.h - A module in parts, for several threads -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_OUTPUT_PARTITION_H
#define ONNXCC_LIB_OUTPUT_PARTITION_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <vector>

namespace onnxcc {

/// The work of compiling a function.
struct Load {
  /// Its operations.
  size_t size = 0;
  bool isPlain = false;
};

/// Some functions, with declarations of what they refer to.
struct Part {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// Whether they are plain, which all or none are.
  bool isPlain = false;
};

/// Takes the functions out of `module` and deals them out by their sizes, or
/// gives nothing if it is small. The parts depend on the module alone, so their
/// code is the same on any number of threads.
std::vector<Part> partition(mlir::ModuleOp module,
                            llvm::function_ref<Load(llvm::StringRef)> describe);

} // namespace onnxcc

#endif // ONNXCC_LIB_OUTPUT_PARTITION_H
