//===- Nest.h - A generic as loops over flat buffers ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_NEST_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_NEST_H

#include "KernelBuilder.h"

#include "onnxcc/Dialect/Kernel/Outlined.h"

namespace onnxcc {

/// A position in a buffer that is linear in some coordinates.
struct Access {
  Buffer buffer;
  Poly offset;
  Polys strides;

  /// Coordinates that `point` leaves out at its end are zero.
  Poly at(llvm::ArrayRef<Poly> point) const {
    return offset +
           dot(point, llvm::ArrayRef(strides).take_front(point.size()));
  }
};

/// A part of a tensor.
struct Box {
  Polys starts, sizes;
};

/// Where the tensors of one kernel are, by axis.
class TensorMap {
public:
  /// Finds the arguments and the destinations in `kernel`.
  TensorMap(KernelBuilder &b, mlir::Block &kernel);

  bool contains(mlir::Value tensor) const { return places.contains(tensor); }
  const Access &lookup(mlir::Value tensor) const { return places.at(tensor); }
  void define(mlir::Value tensor, const Access &place) {
    places[tensor] = place;
  }

  /// The part of a result that is to be computed: all, unless it is restricted.
  Box getBox(mlir::Value tensor) const;
  void restrict(mlir::Value tensor, const Box &box) { boxes[tensor] = box; }
  /// Likewise, the part of the last loop of the reduction that gives `tensor`.
  const Box *getTerms(mlir::Value tensor) const {
    auto entry = terms.find(tensor);
    return entry == terms.end() ? nullptr : &entry->second;
  }
  void restrictTerms(mlir::Value tensor, const Box &box) {
    terms[tensor] = box;
  }

private:
  llvm::DenseMap<mlir::Value, Access> places;
  llvm::DenseMap<mlir::Value, Box> boxes, terms;
};

/// The scalar ops of a generic, and where their inputs come from, by loop.
struct Body {
  mlir::Block *block = nullptr;
  /// The arguments that are loaded. For `linalg.index` the access has no
  /// buffer, and the position is the value.
  llvm::SmallVector<std::pair<mlir::Value, Access>, 2> reads;
  /// The arguments that stand for the running or the finished reduction.
  Values carried;
};

/// Parallel loops, then reductions. A map has only an epilogue.
struct Nest {
  /// `epilogue`, if any, is the one user of `op`, which is then a reduction.
  /// An input that `tensors` lacks is left out of the reads. The parallel loops
  /// cover the box of `op`'s result.
  Nest(const TensorMap &tensors, mlir::linalg::GenericOp op,
       mlir::linalg::GenericOp epilogue = {});

  /// From loop `first` on, drops unit loops and merges neighbours that step
  /// through every buffer as one. The last parallel loop, and the last of all,
  /// can be left alone.
  void coalesce(unsigned first = 0, bool keepLastParallel = false,
                bool keepLast = false);

  void swapLoops(unsigned first, unsigned second);

  /// Adds a parallel loop of one iteration.
  void insertUnitLoop(unsigned position);
  /// Adds a reduction loop of one iteration, if `coalesce` has left none.
  void ensureReductionLoop();

  llvm::ArrayRef<Poly> getParallelExtents() const {
    return llvm::ArrayRef(extents).take_front(numParallel);
  }
  llvm::ArrayRef<Poly> getReductionExtents() const {
    return llvm::ArrayRef(extents).drop_front(numParallel);
  }

  const TensorMap &tensors;
  Polys extents;
  unsigned numParallel;
  /// The scalar that the reduction starts from.
  mlir::Value init;
  Body reduction;
  Body epilogue;
  Access output;

private:
  llvm::SmallVector<Access *> getAccesses();
  void eraseLoop(unsigned loop);
};

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_NEST_H
