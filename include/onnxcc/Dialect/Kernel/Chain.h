//===- Chain.h - Kernels that run one tile at a time ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A chain is a kernel of several stages, each of which only the next one
// reads. A tile of the last result needs a box of each earlier one, so all
// that passes between the stages stays in one core's cache.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_KERNEL_CHAIN_H
#define ONNXCC_DIALECT_KERNEL_CHAIN_H

#include "onnxcc/Dialect/Kernel/Kernel.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace onnxcc {

/// Whether the ops of `group` allow it to be a stage.
bool canBeStage(kernel::GroupOp group);

/// The padding that alone uses the group's result, if it is a simple one.
mlir::tensor::PadOp getPadding(kernel::GroupOp group);

/// The group that alone reads the result of `group`, and everywhere alike.
kernel::GroupOp getReader(kernel::GroupOp group);

/// The leading axes of `op`'s result along which it can run in parts, given
/// the first op of its stage.
unsigned countTiledAxes(mlir::linalg::GenericOp op,
                        mlir::linalg::GenericOp leader);

/// Position `i` along a result's `axis` reads `span` positions of an operand's
/// axis, from `offset + stride * i` on.
struct Reach {
  unsigned axis;
  int64_t stride, offset, span;

  bool operator==(const Reach &other) const {
    return std::tie(axis, stride, offset, span) ==
           std::tie(other.axis, other.stride, other.offset, other.span);
  }
};

using Reaches = llvm::SmallVector<std::optional<Reach>, 4>;

/// One for each axis of a generic's `input`. There is none if any part of the
/// result may read the whole axis.
Reaches getReaches(mlir::OpOperand &input);

} // namespace onnxcc

#endif // ONNXCC_DIALECT_KERNEL_CHAIN_H
