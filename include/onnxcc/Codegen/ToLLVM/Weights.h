//===- Weights.h - The layout of a model's constants ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The module's `onnxcc.weights` lists each constant as a dictionary of its
// `data` and its `offset` from the runtime's weights pointer, in rising order.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_CODEGEN_TOLLVM_WEIGHTS_H
#define ONNXCC_CODEGEN_TOLLVM_WEIGHTS_H

#include "onnxcc/Support/Constants.h"

#include "mlir/IR/BuiltinOps.h"

#include <map>

namespace onnxcc::to_llvm {

inline constexpr llvm::StringLiteral weightsAttrName = "onnxcc.weights";

struct Weight {
  mlir::ElementsAttr attr;
  ConstantData data;
  int64_t offset;
  /// In bytes, once a splat is written out.
  int64_t size;
};

/// The weights of the programs before this one in a library, which it may read
/// too: offsets from its own, by digest and size. A module has them in its
/// attribute `onnxcc.shared_weights`.
struct SharedWeights : std::map<std::array<int64_t, 3>, int64_t> {
  static key_type getKey(const Weight &weight);
  static SharedWeights of(mlir::ModuleOp module);
  void attachTo(mlir::ModuleOp module) const;
};

/// Moves the data of each `memref.global` that is used into `onnxcc.weights`,
/// equal data once, and returns the offset for each symbol. What is shared
/// stays where it is, and the module then lists only that as shared.
llvm::FailureOr<llvm::DenseMap<mlir::StringAttr, int64_t>>
layOutWeights(mlir::ModuleOp module);

/// Reads `onnxcc.weights` back.
llvm::FailureOr<std::vector<Weight>> getWeights(mlir::ModuleOp module);

} // namespace onnxcc::to_llvm

#endif // ONNXCC_CODEGEN_TOLLVM_WEIGHTS_H
