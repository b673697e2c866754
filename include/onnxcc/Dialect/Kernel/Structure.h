//===- Structure.h - What kind of kernel a linalg op needs ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Kernels are chosen by the structure of loops, maps and bodies, never by the
// operator that an op came from.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_KERNEL_STRUCTURE_H
#define ONNXCC_DIALECT_KERNEL_STRUCTURE_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace onnxcc {

enum class Structure : uint8_t {
  /// No reduction.
  Map,
  /// A sum of products in which each operand is reused.
  Contraction,
  /// A reduction that runs along memory and may be reordered.
  Row,
  /// Any other reduction with a parallel loop: depthwise, pooling, columns.
  Window,
  /// Only plain loops will do.
  Plain,
};

/// Classifies an op that `--choose-layout` has seen.
Structure getStructure(mlir::linalg::GenericOp op);

/// Why only plain loops will do for `op`. Empty if it has another structure.
llvm::StringRef explainPlain(mlir::linalg::GenericOp op);

/// Whether the map `op` alone uses the result of `reduction`, each element
/// once, and stores along the loop that the reduction holds in vectors.
bool isEpilogueOf(mlir::linalg::GenericOp reduction,
                  mlir::linalg::GenericOp op);

/// Whether `op` reads results of `earlier`, which start with a row's reduction,
/// and needs only the current row of each.
bool continuesRows(llvm::ArrayRef<mlir::linalg::GenericOp> earlier,
                   mlir::linalg::GenericOp op);

/// Whether `ops` are one op, or a reduction and its epilogue.
bool isOneWithEpilogue(llvm::ArrayRef<mlir::linalg::GenericOp> ops);

/// Whether `ops` are a row's reduction, and ops that each continue the row.
bool formsRows(llvm::ArrayRef<mlir::linalg::GenericOp> ops);

/// Whether `op` looks up rows, along which its last parallel loop runs.
bool extractsRows(mlir::linalg::GenericOp op);

/// Whether `op` sums the products of its two inputs: of floats as `f32`, or as
/// `i32` of a signed byte and an unsigned one, or of a signed word and a signed
/// byte or word.
bool isSumOfProducts(mlir::linalg::GenericOp op);

/// The input of a contraction that is read in vectors along the last parallel
/// loop. The other one is read an element at a time.
unsigned getVectorInput(mlir::linalg::GenericOp op);

/// Whether that input is a constant that can be stored as panels.
bool hasPackableWeights(mlir::linalg::GenericOp op);

/// What one 32-bit lane of a contraction multiplies at once.
enum class GroupKind : uint8_t {
  Float,
  /// Two of `bf16`, by weights of that type.
  BF16,
  /// Two of `i16`, by weights of bytes or of words.
  Words,
  /// Four unsigned bytes by four signed ones.
  Bytes,
};
GroupKind getGroupKind(mlir::linalg::GenericOp op);

/// The elements of each operand in a group.
inline int64_t getGroupSize(GroupKind kind) {
  return kind == GroupKind::Float ? 1 : kind == GroupKind::Bytes ? 4 : 2;
}

/// The associative op that adds one element to a reduction's result, if any.
mlir::Operation *getCombiner(mlir::linalg::GenericOp op);

/// Whether `op` adds up `f32`s, whose rounding errors grow with their number.
bool isFloatSum(mlir::linalg::GenericOp op);

/// Such sums start anew after about this many terms. Half as many again still
/// round by less than 1e-4 of their magnitudes.
inline constexpr int64_t sumBlockTerms = 1024;

/// An affine expression as `constant + sum(coefficients[i] * d_i)`.
struct LinearForm {
  llvm::SmallVector<int64_t> coefficients;
  int64_t constant = 0;
};
std::optional<LinearForm> getLinearForm(mlir::AffineExpr expr,
                                        unsigned numLoops);

/// The operand and axis that give `loop` its extent, a static one if possible.
std::pair<mlir::Value, unsigned> getLoopSource(mlir::linalg::GenericOp op,
                                               unsigned loop);

/// Each loop's extent, or `ShapedType::kDynamic`.
llvm::SmallVector<int64_t> getLoopExtents(mlir::linalg::GenericOp op);

} // namespace onnxcc

#endif // ONNXCC_DIALECT_KERNEL_STRUCTURE_H
