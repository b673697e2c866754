//===- Program.h - Runs scalar ops on many elements at a time -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Every value has a register with one lane for each element, so the cost of
// deciding what to do is shared by all the lanes.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_TRANSFORMS_FOLD_PROGRAM_H
#define ONNXCC_LIB_TRANSFORMS_FOLD_PROGRAM_H

#include "Scalars.h"
#include "onnxcc/Support/Constants.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <functional>
#include <vector>

namespace onnxcc::fold {

/// The bits of a constant integer or float of at most 64 bits.
Bits getBits(mlir::TypedAttr scalar);

/// Reads element `start + offsets[lane]` of `data` into each of `count` lanes.
void gather(const ConstantData &data, mlir::Type elementType, int64_t start,
            const Bits *offsets, Bits *lanes, int64_t count);

/// Writes `count` lanes as consecutive elements of a blob.
void store(const Bits *lanes, int64_t count, mlir::Type elementType,
           char *bytes);

class Program {
public:
  explicit Program(int64_t lanes) : lanes(lanes) {}

  /// A new register, whose contents are up to the caller.
  Bits *allocate();
  /// A new register for `value`, or null if its type is not supported.
  Bits *define(mlir::Value value);
  /// The register of a value that is defined or constant, or else null.
  Bits *lookup(mlir::Value value);

  /// Adds `op` at the end. Fails if it, or one of its operands, is unknown.
  llvm::LogicalResult append(mlir::Operation *op);

  /// Runs all ops on the first `count` lanes. Fails if a result is undefined.
  llvm::LogicalResult run(int64_t count) const;

private:
  /// Runs one op on some lanes, and says whether all results are defined.
  using Step = std::function<bool(int64_t count)>;
  Step compile(mlir::Operation *op, Bits *result);
  Step compileExtract(mlir::tensor::ExtractOp op, Bits *result);

  int64_t lanes;
  std::vector<std::vector<Bits>> storage;
  llvm::DenseMap<mlir::Value, Bits *> registers;
  std::vector<Step> steps;
};

} // namespace onnxcc::fold

#endif // ONNXCC_LIB_TRANSFORMS_FOLD_PROGRAM_H
