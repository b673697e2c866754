//===- Inputs.h - The inputs of one tile ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_WINOGRAD_INPUTS_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_WINOGRAD_INPUTS_H

#include "../Subroutine.h"
#include "Transform.h"

namespace onnxcc {

struct TileInputs {
  /// If the filter slides along one axis only, `outer` is a unit axis.
  WinogradAxis outer, inner;
  Poly channels;
  /// From the tile's first input: along its rows, columns and channels.
  Access source;
  /// Its results. A tile that overhangs has fewer than its axes.
  Poly numRows, numColumns;

  /// Transforms them to `points`, which has a row of whole vectors for each
  /// piece, and gives whether that is safe.
  mlir::Value transform(KernelBuilder &b, const Access &points) const;

  /// The same tile, as `subroutine` sees it.
  TileInputs passTo(Subroutine &subroutine) const;

private:
  int64_t getPoints() const { return outer.getPoints() * inner.getPoints(); }
  Values transformPiece(KernelBuilder &b, const Poly &piece,
                        const Access &points) const;
  Values addUpWindows(KernelBuilder &b, llvm::ArrayRef<mlir::Value> energies,
                      const Poly &piece) const;
  mlir::Value isSafe(KernelBuilder &b,
                     llvm::ArrayRef<mlir::Value> energies) const;
  mlir::Value hasOnlyZeros(KernelBuilder &b) const;
};

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_WINOGRAD_INPUTS_H
