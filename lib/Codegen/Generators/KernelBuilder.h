//===- KernelBuilder.h - Loops, addresses and vectors -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Sizes are polynomials, and whatever is static folds while it is built, so a
// generator is written once for static and dynamic shapes.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_KERNELBUILDER_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_KERNELBUILDER_H

#include "onnxcc/Codegen/Machine/TargetInfo.h"
#include "onnxcc/Dialect/Kernel/Polynomial.h"
#include "onnxcc/Dialect/Runtime/Runtime.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

#include <map>

namespace onnxcc {

/// Elements in a flat memref. Those narrower than a byte take a byte each.
struct Buffer {
  mlir::Value memref;
  mlir::Type element;
};

/// The lanes that an op works on. A width of zero means a scalar.
struct Lanes {
  int64_t width = 0;
  /// Null if all lanes count.
  mlir::Value mask;
};

/// The part of a loop that one vector covers.
struct Chunk {
  Poly start;
  Poly count;
  Lanes lanes;
};

using Values = llvm::SmallVector<mlir::Value>;

class KernelBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// Inserts before `op`.
  KernelBuilder(mlir::Operation *op, const TargetInfo &target);

  const TargetInfo &target;
  const int64_t vectorWidth;
  /// The scratch memory of the task that is being built, if it has any.
  runtime::ScratchOp scratch;

  mlir::Value index(const Poly &value);
  /// `value` as one variable, unless it is a constant. What is built from it
  /// is then short, but no term of it cancels.
  Poly compute(const Poly &value) {
    return value.getConstant() ? value : Poly::variable(index(value));
  }
  /// An integer as an index. A bool is 0 or 1.
  Poly toIndex(mlir::Value number);
  /// Divides values that are not negative.
  Poly floorDiv(const Poly &a, const Poly &b);
  Poly ceilDiv(const Poly &a, const Poly &b) { return floorDiv(a + b - 1, b); }
  Poly min(const Poly &a, const Poly &b);
  Poly max(const Poly &a, const Poly &b);
  Poly distance(const Poly &a, const Poly &b) { return max(a - b, b - a); }
  /// The coordinates of the `position`th point of a row-major space.
  Polys delinearize(Poly position, llvm::ArrayRef<Poly> extents);

  /// Runs `then` if `a < b`, and else `otherwise`.
  Values ifLess(const Poly &a, const Poly &b, llvm::function_ref<Values()> then,
                llvm::function_ref<Values()> otherwise);
  /// Likewise, without results.
  void branch(
      const Poly &a, const Poly &b, llvm::function_ref<void()> then,
      llvm::function_ref<void()> otherwise = [] {});

  /// A loop updates the `carried` values in place: its body finds the current
  /// ones there, and leaves the next ones.
  void loop(const Poly &count, Values &carried,
            llvm::function_ref<void(const Poly &)> body);
  void loop(const Poly &count, llvm::function_ref<void(const Poly &)> body);

  /// Nested loops.
  void loops(llvm::ArrayRef<Poly> counts, Values &carried,
             llvm::function_ref<void(Polys)> body);

  /// Covers `count` iterations in steps of `factor`, and then singly. The body
  /// gets the first iteration of a step and their number.
  void unrolledLoop(const Poly &count, int64_t factor, Values &carried,
                    llvm::function_ref<void(const Poly &, int64_t)> body);

  /// Likewise, but the rest of a dynamic count is covered in steps of two
  /// first.
  void taperedLoop(const Poly &count, int64_t factor,
                   llvm::function_ref<void(const Poly &, int64_t)> body);
  /// Covers `count` elements, up to `unroll` vectors at a time.
  void vectorLoop(const Poly &count, int64_t unroll, Values &carried,
                  llvm::function_ref<void(llvm::ArrayRef<Chunk>)> body);

  /// The first `count` lanes of a vector.
  Lanes firstLanes(const Poly &count) { return firstLanes(count, vectorWidth); }
  Lanes firstLanes(const Poly &count, int64_t width);

  /// `number` in the type of `like`, a scalar or a vector.
  mlir::Value constantLike(mlir::Value like, double number);
  mlir::Value constantF32(double number);

  /// `x` as `f32`, if it is a narrower float.
  mlir::Value widen(mlir::Value x);

  mlir::Value toDouble(mlir::Value x);
  /// Of floats or of integers.
  mlir::Value add(mlir::Value x, mlir::Value y);
  /// `x * y + z`, for vectors. It is fused if the target has that.
  mlir::Value multiplyAdd(mlir::Value x, mlir::Value y, mlir::Value z);
  /// The sum of a vector's floats, in any order.
  mlir::Value addLanes(mlir::Value x);
  mlir::Value compare(mlir::arith::CmpFPredicate predicate, mlir::Value x,
                      double y);

  /// Repeats a scalar in each lane. Vectors pass unchanged.
  mlir::Value splat(mlir::Value value, const Lanes &lanes);
  /// `start + step * lane`.
  mlir::Value ramp(const Poly &start, const Poly &step, const Lanes &lanes);

  Buffer viewAs(mlir::Value bytes, const Poly &byteOffset, mlir::Type element);
  /// `buffer` from the element at `position` on.
  Buffer advance(const Buffer &buffer, const Poly &position);
  /// Reads elements `step` apart, or one scalar if the step is zero.
  mlir::Value load(const Buffer &buffer, const Poly &position,
                   const Poly &step = 0, const Lanes &lanes = {});
  /// One vector for each of `rows` neighbouring positions, whose lanes are
  /// `step` apart. The first `columns` lanes count.
  Values loadTransposed(const Buffer &buffer, const Poly &position,
                        const Lanes &rows, const Poly &step,
                        const Poly &columns);
  mlir::Value gather(const Buffer &buffer, const Poly &position,
                     mlir::Value offsets, const Lanes &lanes);
  void store(mlir::Value value, const Buffer &buffer, const Poly &position,
             const Poly &step = 0, const Lanes &lanes = {});
  /// Copies `count` elements, which do not overlap where they go.
  void copy(const Buffer &source, const Poly &from, const Buffer &destination,
            const Poly &to, const Poly &count);
  /// Starts to bring an element into the cache of that level.
  void prefetch(const Buffer &buffer, const Poly &position, unsigned level = 2);
  /// For a loop that reads `count` elements at `position`, and then those after
  /// them. The CPU's own prefetching stops at the end of each page.
  void prefetchStream(const Buffer &buffer, const Poly &position,
                      int64_t count);
  /// Prefetches `usual` elements, or `most` if the `share` that is wanted is
  /// more than those.
  void prefetchShare(const Buffer &buffer, const Poly &position,
                     const Poly &share, int64_t usual, int64_t most);

  /// Makes LLVM compute `vectors` before any later load. On x86 it may
  /// otherwise load so far ahead that it runs out of registers. It is no
  /// instruction.
  void fence(llvm::ArrayRef<mlir::Value> vectors);

  /// Builds at the start of `block`, and then returns to where it was.
  void buildIn(mlir::Block *block, llvm::function_ref<void()> build);

private:
  Values transpose(Values rows);
  mlir::Value getMask(const Lanes &lanes);
  mlir::Value getOffsets(const Poly &step, const Lanes &lanes);
  mlir::Value fromStored(mlir::Value value, mlir::Type element);

  /// Each constant index is made once, at the start of the outermost block.
  mlir::Block *outermost;
  std::map<int64_t, mlir::Value> constants;
  /// The other indices that were computed in the enclosing blocks.
  std::vector<std::pair<Poly, mlir::Value>> computed;
};

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_KERNELBUILDER_H
