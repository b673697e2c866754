//===- Sort.h - Sorting within `kernel.loops` ---------------------*- C++
//-*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_TOLINALG_SORT_H
#define ONNXCC_LIB_FRONTEND_TOLINALG_SORT_H

#include "Lowering.h"

namespace onnxcc::to_linalg {

/// A strict order of strings, or of numbers with all NaNs equal and last.
Scalar isLess(Scalar a, Scalar b);

/// A `uint64` in the same order, for a number. It has no more bits than the
/// number has in arithmetic.
Scalar getOrderKey(Scalar x);

/// A list of positions in a buffer, with the room that sorting it takes.
class Positions {
public:
  /// A list of at most `capacity`, within a part of `Lowering::split`.
  Positions(Lowering &l, Dim capacity)
      : l(l), storage(l.allocate(getShape(capacity), l.b.getI64Type())) {}

  /// Elsewhere, its storage is an init.
  static Tensor createStorage(Lowering &l, Dim capacity) {
    return l.empty(getShape(capacity), l.b.getI64Type());
  }
  Positions(Lowering &l, const Buffer &storage) : l(l), storage(storage) {}

  Scalar get(Scalar i) const { return storage.load({0, i}).toIndex(); }
  void set(Scalar i, Scalar position) const { storage.store(position, {0, i}); }

  /// Sorts the first `count` in n log n steps. Equal ones keep their order.
  void sort(Scalar count,
            llvm::function_ref<Scalar(Scalar, Scalar)> precedes) const;
  /// Likewise in the order of `isLess` on each position's number, or against
  /// it, in linear time.
  void sortBy(Scalar count, bool descends,
              llvm::function_ref<Scalar(Scalar)> getNumber) const;

private:
  /// Positions and keys each go back and forth between two rows.
  enum : uint8_t { Keys = 2, Counts = 4, Rows };
  static constexpr int usualDigit = 8;

  static Shape getShape(Dim capacity) {
    return {int{Rows}, capacity + (1 << usualDigit)};
  }
  void copyBack(Scalar row, Scalar count) const;
  void distribute(Scalar row, Scalar count, Scalar shift, Scalar mask) const;

  Lowering &l;
  Buffer storage;
};

} // namespace onnxcc::to_linalg

#endif // ONNXCC_LIB_FRONTEND_TOLINALG_SORT_H
