//===- Shapes.h - Limits on shapes, and their text --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_SUPPORT_SHAPES_H
#define ONNXCC_SUPPORT_SHAPES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace onnxcc {

/// No tensor has more axes.
constexpr size_t maxRank = 64;
/// No tensor has a larger extent, or more elements.
constexpr int64_t maxExtent = int64_t{1} << 48;

/// Whether `shape` keeps to both limits. A negative extent is a dynamic one.
bool isWithinLimits(llvm::ArrayRef<int64_t> shape);

/// A number, a symbol, or neither for an anonymous dynamic size.
struct ParsedExtent {
  /// Without a number, as in MLIR's types.
  int64_t value = INT64_MIN;
  llvm::StringRef symbol;
};
using ParsedShape = llvm::SmallVector<ParsedExtent>;

/// The value of `--dim`. A symbol is an identifier, or one of `symbols`.
std::optional<ParsedExtent>
parseExtent(llvm::StringRef text, llvm::ArrayRef<llvm::StringRef> symbols = {});

/// The value of `--shape`, such as `1x3x?`, `1,3,n` or `[1, 3, None]`.
std::optional<ParsedShape>
parseShape(llvm::StringRef text, llvm::ArrayRef<llvm::StringRef> symbols = {});

} // namespace onnxcc

#endif // ONNXCC_SUPPORT_SHAPES_H
