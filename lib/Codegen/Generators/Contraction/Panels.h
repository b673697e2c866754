//===- Panels.h - A contraction's operand as panels of columns --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_CONTRACTION_PANELS_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_CONTRACTION_PANELS_H

#include "../Parameters.h"
#include "Product.h"

#include "onnxcc/Support/Constants.h"

namespace onnxcc {

/// The operand of a contraction that is read in vectors.
mlir::OpOperand &getWeights(mlir::linalg::GenericOp op);

/// Whether `op` is a contraction of `f32` whose weights can be packed.
bool isFloatProductByWeights(mlir::linalg::GenericOp op);

/// Its axes are the weights' other parallel loops, the panels, the reduction
/// loops, and the columns of one panel. An element is a group.
mlir::RankedTensorType getPanelType(mlir::linalg::GenericOp op, int64_t width);

int64_t countBytes(mlir::RankedTensorType panels);

/// The columns of a panel: those of packed weights, or else the fastest for
/// so many `rows`.
int64_t chooseWidth(const Workload &work, int64_t rows);

/// Constant weights, from which panels are copied one at a time.
class PanelSource {
public:
  /// One axis of the packed tensor, and its step through the original.
  struct Axis {
    int64_t extent;
    int64_t stride;
  };

  /// As for `packPanels`.
  static std::optional<PanelSource> get(mlir::linalg::GenericOp op,
                                        int64_t width, mlir::Type narrow = {});

  mlir::RankedTensorType getType() const { return type; }
  /// For `Packer::getPanels`.
  const void *getOrigin() const { return attr.getAsOpaquePointer(); }
  llvm::SmallVector<int64_t> getOrder() const;

  /// Copies part `i` along the first axis to `packed`, which is zeros.
  void copy(int64_t i, char *packed) const;

private:
  mlir::ElementsAttr attr;
  ConstantData data;
  mlir::RankedTensorType type;
  mlir::Type narrow;
  llvm::SmallVector<Axis> axes;
  size_t panelAxis = 0;
  int64_t columns = 0, depth = 0;
};

/// The weights of `op` as panels, the last of which is filled up with zeros.
/// Null unless they are a constant whose data is there. `narrow` may be what
/// `findNarrowType` gives.
mlir::ElementsAttr packPanels(mlir::linalg::GenericOp op, int64_t width,
                              Packer &packer, mlir::Type narrow = {});

/// A 16-bit type that holds each of the `float` weights exactly, or null. Many
/// models were trained in one, and are widened when they are exported.
mlir::Type findNarrowType(const Workload &work);

/// Checks that weights which are packed already are so in this way.
llvm::LogicalResult verifyPacking(const Workload &work,
                                  kernel::PackingAttr packing,
                                  mlir::TypeRange panels,
                                  EmitErrorFn emitError);

/// Copies a block of a matrix, whose last stride runs along its `columns`,
/// to rows of `width` elements. `panel` has room for one vector's width more
/// rows. Elements past the columns are left undefined.
void emitPackPanel(KernelBuilder &b, const Access &source,
                   llvm::ArrayRef<Poly> rows, const Poly &columns,
                   const Buffer &panel, int64_t width);

/// Likewise for bytes. Each of the last `rows` is a group of the source's rows.
void emitPackGroups(KernelBuilder &b, const Access &source,
                    llvm::ArrayRef<Poly> rows, const Poly &columns,
                    const Groups &groups, const Buffer &panel, int64_t width);

/// The target as a tile sees it. A vector has as many lanes of doubles as of
/// floats, and so takes two registers.
TargetInfo getTileTarget(const Workload &work);

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_CONTRACTION_PANELS_H
