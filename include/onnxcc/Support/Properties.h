//===- Properties.h - Facts about a model, as text --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// They are kept in the module's `onnx.properties`, and end up in the library's
// description of itself.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_SUPPORT_PROPERTIES_H
#define ONNXCC_SUPPORT_PROPERTIES_H

#include "mlir/IR/BuiltinOps.h"

#include <string>
#include <vector>

namespace onnxcc {

using Property = std::pair<std::string, std::string>;

/// The key under which each file of external data is listed.
inline constexpr llvm::StringLiteral externalDataKey = "external data";

std::vector<Property> getProperties(mlir::ModuleOp module);
void addProperties(mlir::ModuleOp module, llvm::ArrayRef<Property> added);

} // namespace onnxcc

#endif // ONNXCC_SUPPORT_PROPERTIES_H
