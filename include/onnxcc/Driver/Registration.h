//===- Registration.h - Dialects and passes for the tools -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DRIVER_REGISTRATION_H
#define ONNXCC_DRIVER_REGISTRATION_H

#include "mlir/IR/DialectRegistry.h"

namespace onnxcc {

/// Adds every dialect that some stage reads or writes.
void registerDialects(mlir::DialectRegistry &registry);

/// Makes every pass and named stage available on the command line.
void registerPasses();

} // namespace onnxcc

#endif // ONNXCC_DRIVER_REGISTRATION_H
