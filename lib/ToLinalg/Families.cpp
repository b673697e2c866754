//===- Families.cpp - The table of lowerings ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Families.h"

using namespace onnxcc::to_linalg;

const Lowerings &onnxcc::to_linalg::getLowerings() {
  static const Lowerings all = [] {
    Lowerings table;
    populateContractionLowerings(table);
    populateConvolutionLowerings(table);
    populateElementwiseLowerings(table);
    populateGatherLowerings(table);
    populateGeneratorLowerings(table);
    populateMovementLowerings(table);
    populateNormalizationLowerings(table);
    populatePoolingLowerings(table);
    populateReductionLowerings(table);
    populateResizeLowerings(table);
    return table;
  }();
  return all;
}
