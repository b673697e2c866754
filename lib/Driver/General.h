//===- General.h - What a general program is compiled from ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_DRIVER_GENERAL_H
#define ONNXCC_LIB_DRIVER_GENERAL_H

#include "onnxcc/Driver/Compile.h"

namespace onnxcc {

/// A copy of the imported `module` that has weights of its own, or null if it
/// is to get no general program.
mlir::OwningOpRef<mlir::ModuleOp> copyForGeneralProgram(mlir::ModuleOp module,
                                                        GeneralProgram when);

/// Whether the legalized `module` refuses calls that a general program takes.
bool assumesUsualSizes(mlir::ModuleOp module);

} // namespace onnxcc

#endif // ONNXCC_LIB_DRIVER_GENERAL_H
