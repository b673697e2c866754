//===- Locations.h - Locations in the terms of the graph --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_SUPPORT_LOCATIONS_H
#define ONNXCC_SUPPORT_LOCATIONS_H

#include "mlir/IR/Location.h"

namespace onnxcc {

/// The first name in `loc`, followed by those of the calls that led there.
std::string describeLocation(mlir::Location loc);

/// `message` after that description, in the format of `kernel.check`.
std::string formatCheck(mlir::Location loc, const llvm::Twine &message);

/// Describes each node that is fused into `loc`, with commas between them.
std::string describeNodes(mlir::Location loc);

} // namespace onnxcc

#endif // ONNXCC_SUPPORT_LOCATIONS_H
