//===- Info.h - Describing an imported model --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_DRIVER_INFO_H
#define ONNXCC_LIB_DRIVER_INFO_H

#include "onnxcc/Codegen/Machine/TargetInfo.h"

namespace onnxcc {

/// Adds the opsets and the operators' counts to the module's properties.
void countOperators(mlir::ModuleOp module);

void printInfo(mlir::ModuleOp module, llvm::ArrayRef<TargetInfo> targets,
               llvm::raw_ostream &os);

} // namespace onnxcc

#endif // ONNXCC_LIB_DRIVER_INFO_H
