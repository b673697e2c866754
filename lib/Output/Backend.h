//===- Backend.h - LLVM's back end for a target -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_OUTPUT_BACKEND_H
#define ONNXCC_LIB_OUTPUT_BACKEND_H

#include "onnxcc/Codegen/Machine/TargetInfo.h"

#include "llvm/Target/TargetMachine.h"

namespace onnxcc {

struct Backend {
  /// The code's `intrinsics` decide which of the target's features it may use.
  Backend(const TargetInfo &target, llvm::ArrayRef<llvm::StringRef> intrinsics);

  std::unique_ptr<llvm::TargetMachine> createMachine() const;
  void setAttributes(llvm::Function &function) const;
  /// The CPU that has nothing beyond its architecture.
  llvm::StringRef getBaseline() const;

  const TargetInfo target;
  /// What a CPU must have to run the code, in LLVM's spelling.
  std::string features;
  /// The same, with those that only tune the code.
  std::string tunedFeatures;
};

} // namespace onnxcc

#endif // ONNXCC_LIB_OUTPUT_BACKEND_H
