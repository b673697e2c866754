//===- RegisterTile.cpp - The shape of a contraction's accumulators -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Codegen/Machine/RegisterTile.h"

#include "onnxcc/Codegen/Machine/CostModel.h"
#include "onnxcc/Codegen/Machine/DotProducts.h"

#include "mlir/IR/BuiltinTypeInterfaces.h"

using namespace mlir;
using namespace onnxcc;

TargetInfo onnxcc::reserveRegisters(TargetInfo target, GroupKind kind) {
  // Each operand is then held as two halves.
  if (!hasGroupProduct(target, kind) ||
      (kind != GroupKind::Float && target.is(Architecture::AArch64)))
    target.vectorRegisters -= target.vectorRegisters >= 32 ? 7 : 5;
  // Their products are added by a second instruction.
  if (kind == GroupKind::Words)
    target.hasFMA = false;
  return target;
}

int64_t onnxcc::countFittingRows(const TargetInfo &target, int64_t vectors) {
  // One row of the panel and one broadcast element are live too, and without
  // FMA also a product.
  int64_t free = target.vectorRegisters - vectors - (target.hasFMA ? 1 : 2);
  return std::max<int64_t>(free, 0) / vectors;
}

int64_t onnxcc::getMaxTileRows(const TargetInfo &target, int64_t vectors) {
  // Each row may need an address register, and a way of the same cache set.
  constexpr int64_t most = 8;
  return std::min(countFittingRows(target, vectors), most);
}

/// Cycles for one step of the reduction, with the panel in the second-level
/// cache.
static double getStepCycles(const TargetInfo &target, double rows,
                            double vectors) {
  double loads = (rows + vectors) / cost::instructionsPerCycle;
  double stream = vectors * static_cast<double>(target.vectorBytes) /
                  cost::cacheBytesPerCycle;
  // The limits are soft: a tile that is near one of them loses a little.
  return std::max({rows * vectors / cost::instructionsPerCycle, loads, stream,
                   cost::fmaLatencyCycles}) +
         0.1 * loads + 0.05 * stream;
}

int64_t onnxcc::choosePanelVectors(const TargetInfo &target, int64_t rows,
                                   int64_t columns) {
  int64_t lanes = target.getLanes();
  // The last panel of a dynamic extent is computed whole, so keep it narrow.
  if (ShapedType::isDynamic(columns))
    return 2;
  auto getPanelCycles = [&](int64_t vectors, int64_t maxRows) {
    if (ShapedType::isDynamic(rows))
      return getStepCycles(target, maxRows, vectors) / maxRows;
    double tiles = llvm::divideCeil(rows, maxRows);
    return tiles * getStepCycles(target, rows / tiles, vectors);
  };

  int64_t total = llvm::divideCeil(columns, lanes);
  int64_t widest = rows == 1                      ? target.vectorRegisters / 4
                   : target.vectorRegisters >= 32 ? 4
                                                  : 3;
  int64_t best = 1;
  double bestCycles = std::numeric_limits<double>::infinity();
  for (int64_t vectors = 1; vectors <= std::min(widest, total); ++vectors) {
    int64_t maxRows = getMaxTileRows(target, vectors);
    if (maxRows == 0)
      break;
    int64_t whole = total / vectors;
    double cycles = whole * getPanelCycles(vectors, maxRows);
    // A last panel that is narrower doubles the code, so it must gain a little.
    constexpr double unevenCost = 1.02;
    if (total % vectors != 0)
      cycles = (cycles + getPanelCycles(total % vectors, maxRows)) * unevenCost;
    if (cycles < bestCycles) {
      best = vectors;
      bestCycles = cycles;
    }
  }
  return best;
}
