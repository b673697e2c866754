//===- Functions.h - A payload's functions as model-local ones --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_LEGALIZE_XLA_PAYLOAD_FUNCTIONS_H
#define ONNXCC_LIB_FRONTEND_LEGALIZE_XLA_PAYLOAD_FUNCTIONS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace onnxcc::payload {

/// The domain of the functions, and of the nodes that call them.
constexpr llvm::StringLiteral functionDomain = "stablehlo.function";

/// What is known about a payload from outside it.
struct Envelope {
  /// Sets its functions apart from those of other payloads.
  std::string overload;
  /// Ends the description of each of its ops.
  std::string suffix;
  /// Those that it was exported for. Empty if they are not known.
  llvm::SmallVector<llvm::StringRef> platforms;
  bool checksShapes = true;
};

/// Adds the functions of the payload `bytes` to `module`, and gives its entry.
/// That takes no platform index, and its arguments have their declared types.
llvm::Expected<mlir::func::FuncOp> importFunctions(llvm::StringRef bytes,
                                                   const Envelope &envelope,
                                                   mlir::ModuleOp module);

} // namespace onnxcc::payload

#endif // ONNXCC_LIB_FRONTEND_LEGALIZE_XLA_PAYLOAD_FUNCTIONS_H
