//===- Families.h - The table of lowerings ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_TOLINALG_FAMILIES_H
#define ONNXCC_LIB_FRONTEND_TOLINALG_FAMILIES_H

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

/// Casts numbers to strings, or strings to the widest type of `target`'s kind.
Tensor convertText(Lowering &l, const Tensor &x, mlir::Type target);

/// For each element of `x`, the position of the last of `keys` that equals it,
/// or the number of keys. Here NaN equals NaN.
Tensor findPositions(Lowering &l, const Tensor &x, mlir::ElementsAttr keys);

/// A copy of `x` that lasts until the call ends.
Scalar box(Lowering &l, const Tensor &x);
/// Makes the contents of a box the result of `op`.
void setUnboxed(mlir::Operation *op, Lowering &l, Scalar value);

/// The lowerings of all families.
const Lowerings &getLowerings();

#define ONNXCC_LOWERED_FAMILY(Name)                                            \
  void populate##Name##Lowerings(Lowerings &table);
#include "onnxcc/Dialect/ONNX/Ops/Families.def"

} // namespace onnxcc::to_linalg

#endif // ONNXCC_LIB_FRONTEND_TOLINALG_FAMILIES_H
