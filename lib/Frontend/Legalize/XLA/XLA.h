//===- XLA.h - What the expansions of XLA's ops share -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// StableHLO's specification defines the ops. Nothing in a payload has been
// verified, so an expansion checks each number before it uses it.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_LEGALIZE_XLA_XLA_H
#define ONNXCC_LIB_FRONTEND_LEGALIZE_XLA_XLA_H

#include "../Operators.h"

namespace onnxcc::legalize {

/// The number of inputs of an op that takes any number of them.
constexpr int anyCount = -1;

/// Adds the expansion of the ops `types`, which have `numInputs` tensors as
/// inputs. The results are held to the types that a payload gives them.
void addCheckedOp(Operators &operators, llvm::StringRef domain,
                  Operators::Names types, int numInputs,
                  const Expansion &expansion);
/// Likewise for StableHLO's ops.
void addXlaOp(Operators &operators, Operators::Names types, int numInputs,
              const Expansion &expansion);
/// Likewise for the targets of custom calls.
void addCustomCall(Operators &operators, Operators::Names targets,
                   int numInputs, const Expansion &expansion);
/// Expands `node` as the StableHLO op `type`.
Exprs expandAsXlaOp(Node &node, llvm::StringRef type);

/// The element type that the payload gives a result, or else `absent`.
mlir::Type getResultElementType(Node &node, mlir::Type absent = {},
                                size_t result = 0);
/// The list of the extents that the payload gives a result.
Expr getResultShape(Node &node, size_t result = 0);

/// Region `index` of the node, if it has that many inputs and outputs.
const Graph *getRegion(Node &node, size_t index, size_t numInputs,
                       size_t numOutputs);

/// Checks that `axes` are distinct axes of a tensor of rank `rank`.
bool checkAxes(Node &node, llvm::StringRef name, IntsRef axes, int64_t rank);
/// The axes up to `rank` that are not among `axes`.
Ints getOtherAxes(IntsRef axes, int64_t rank);
/// The lists one after the other.
Ints join(llvm::ArrayRef<IntsRef> lists);
/// `x`, whose axes have `labels`, with its axes in the order of `wanted`.
Expr arrange(Expr x, IntsRef labels, IntsRef wanted);

/// Refuses the numbers that there is no arithmetic on.
bool checkArithmetic(Node &node, Expr x);
/// `x`, which must have the shape of `model`. XLA never broadcasts by itself.
Expr match(Expr x, Expr model);
/// Makes each of `tensors` match the first.
void matchAll(llvm::MutableArrayRef<Expr> tensors);

/// The integer scalar `x` as an `int64` that size formulas can hold.
Expr toIndex(Expr x);
/// The `length` integers of `list`, likewise.
Exprs getIndices(Node &node, Expr list, llvm::StringRef name, int64_t length);
/// Likewise for an attribute. Its entries are all `absent` if it has none.
Exprs getIndices(Node &node, llvm::StringRef name, int64_t length,
                 std::optional<int64_t> absent = std::nullopt);

/// How many binary digits a size has. For 0 or less, none.
Expr countBits(Expr size);

/// Puts `interior` copies of `fill` between the elements along each axis. Then
/// pads the ends, or crops them by negative amounts.
Expr padAxes(Expr x, Expr fill, llvm::ArrayRef<Expr> low,
             llvm::ArrayRef<Expr> high, llvm::ArrayRef<Expr> interior);

/// The bits of `x` as an integer of the same width.
Expr getBits(Expr x, bool isSigned);
/// Integers that are ordered as `x`, or for floats as -NaN, -Inf, ..., -0, 0,
/// ..., Inf, NaN.
Expr getTotalOrderKey(Expr x);
/// `x` as another type of the same width.
Expr reinterpret(Expr x, mlir::Type type);
/// Converts as XLA does: to integers it saturates, and makes 0 of NaN.
Expr convertElements(Expr x, mlir::Type type);

Expr copySign(Expr magnitude, Expr sign);
Expr expMinusOne(Expr x);
Expr logOnePlus(Expr x);
/// The angle of the point `x`, `y`.
Expr arcTangent(Expr y, Expr x);

/// An elementwise op on complex numbers.
Exprs expandComplexOp(Node &node);

} // namespace onnxcc::legalize

#endif // ONNXCC_LIB_FRONTEND_LEGALIZE_XLA_XLA_H
