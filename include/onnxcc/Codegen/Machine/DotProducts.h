//===- DotProducts.h - Instructions that sum products within a lane *- C++
//-*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_CODEGEN_MACHINE_DOTPRODUCTS_H
#define ONNXCC_CODEGEN_MACHINE_DOTPRODUCTS_H

#include "onnxcc/Codegen/Machine/TargetInfo.h"
#include "onnxcc/Dialect/Kernel/Structure.h"

namespace onnxcc {

/// An instruction that multiplies two vectors of narrow elements, and sums the
/// products of neighbours.
struct DotProduct {
  enum Kind : uint8_t {
    /// Two `bf16` by two, added to an `f32`.
    BF16,
    /// Two `i16` by two, which give an `i32`.
    Words,
    /// Four unsigned bytes by four signed ones, added to an `i32`.
    Bytes,
    /// Four signed bytes by four, added to an `i32`.
    SignedBytes,
    /// Two unsigned bytes by two signed ones, which give an `i16` that
    /// saturates.
    BytePairs,
  };

  Kind kind;
  /// What the target must have.
  llvm::StringLiteral feature;
  int64_t vectorBytes;
  /// LLVM's name for it, and the width of the elements that it declares.
  llvm::StringLiteral intrinsic;
  unsigned operandBits;

  /// The target's instruction of that kind, if it has one.
  static const DotProduct *find(const TargetInfo &target, Kind kind);

  /// The one that LLVM's function `name` is, if the target has it.
  static const DotProduct *find(const TargetInfo &target, llvm::StringRef name);
};

/// Whether one instruction sums the products of such a group.
bool hasGroupProduct(const TargetInfo &target, GroupKind kind);

} // namespace onnxcc

#endif // ONNXCC_CODEGEN_MACHINE_DOTPRODUCTS_H
