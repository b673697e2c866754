//===- Bytecode.h - Reads StableHLO's portable bytecode ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// MLIR's reader does the work. The ops of `vhlo`, StableHLO's versioned
// dialect, stay unregistered, and its types and attributes become builtin ones.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_LEGALIZE_XLA_PAYLOAD_BYTECODE_H
#define ONNXCC_LIB_FRONTEND_LEGALIZE_XLA_PAYLOAD_BYTECODE_H

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/IR/Block.h"
#include "llvm/Support/Error.h"

namespace onnxcc::payload {

/// The ops of a payload, of which nothing has been verified.
llvm::Expected<std::unique_ptr<mlir::Block>>
readBytecode(llvm::StringRef bytes, mlir::MLIRContext *context);

/// The error for a payload with the fault `reason`.
llvm::Error makeDamagedError(const llvm::Twine &reason);

/// True for the name of an op such as `vhlo.tanh_v2`, if the version is the
/// first or we know how it differs from that.
bool isKnownVersion(llvm::StringRef opName);

/// Has the reader store the properties of `vhlo` ops as attributes.
void registerProperties(mlir::MLIRContext *context);

/// These give null after an error.
mlir::Type readType(mlir::DialectBytecodeReader &reader);
mlir::Attribute readAttribute(mlir::DialectBytecodeReader &reader);

/// Passes over an attribute whose value does not matter.
mlir::Attribute skipAttribute(mlir::DialectBytecodeReader &reader);

} // namespace onnxcc::payload

#endif // ONNXCC_LIB_FRONTEND_LEGALIZE_XLA_PAYLOAD_BYTECODE_H
