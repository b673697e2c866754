//===- Families.h - The table of lowerings ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_TOLINALG_FAMILIES_H
#define ONNXCC_LIB_TOLINALG_FAMILIES_H

#include "Lowering.h"

namespace onnxcc::to_linalg {

class Lowerings {
public:
  using Function = std::function<void(mlir::Operation *, Lowering &)>;

  /// Adds the lowering of one op.
  template <typename Op> void add(void (*lower)(Op, Lowering &)) {
    add<Op>(Function(
        [lower](mlir::Operation *op, Lowering &l) { lower(Op(op), l); }));
  }

  /// Adds a lowering that several ops share.
  template <typename... Ops> void add(const Function &lower) {
    for (llvm::StringRef name : {Ops::getOperationName()...})
      functions[name] = lower;
  }

  Function lookup(llvm::StringRef opName) const {
    return functions.lookup(opName);
  }

private:
  llvm::StringMap<Function> functions;
};

/// The lowerings of all families.
const Lowerings &getLowerings();

void populateContractionLowerings(Lowerings &table);
void populateConvolutionLowerings(Lowerings &table);
void populateElementwiseLowerings(Lowerings &table);
void populateGatherLowerings(Lowerings &table);
void populateGeneratorLowerings(Lowerings &table);
void populateMovementLowerings(Lowerings &table);
void populateNormalizationLowerings(Lowerings &table);
void populatePoolingLowerings(Lowerings &table);
void populateReductionLowerings(Lowerings &table);
void populateResizeLowerings(Lowerings &table);

} // namespace onnxcc::to_linalg

#endif // ONNXCC_LIB_TOLINALG_FAMILIES_H
