//===- Diagnostics.h - Diagnostics in the terms of the user's graph -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DRIVER_DIAGNOSTICS_H
#define ONNXCC_DRIVER_DIAGNOSTICS_H

#include "mlir/IR/Diagnostics.h"

namespace onnxcc {

/// Prints `FILE: error: DESCRIPTION: MESSAGE`, and each note likewise. The
/// description is the name in the location, and the file `defaultFile` if the
/// location has none.
void printDiagnostic(const mlir::Diagnostic &diagnostic,
                     llvm::StringRef defaultFile, llvm::raw_ostream &os);

} // namespace onnxcc

#endif // ONNXCC_DRIVER_DIAGNOSTICS_H
