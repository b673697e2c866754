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
    populateControlFlowLowerings(table);
    populateConvolutionLowerings(table);
    populateCumulativeLowerings(table);
    populateDeterminantLowerings(table);
    populateElementwiseLowerings(table);
    populateGatherLowerings(table);
    populateGeneratorLowerings(table);
    populateLookupLowerings(table);
    populateMovementLowerings(table);
    populateNormalizationLowerings(table);
    populatePoolingLowerings(table);
    populateQuantizedLowerings(table);
    populateRandomLowerings(table);
    populateReductionLowerings(table);
    populateResizeLowerings(table);
    populateScatterLowerings(table);
    populateSearchLowerings(table);
    populateSequenceLowerings(table);
    populateSuppressionLowerings(table);
    populateTextLowerings(table);
    populateTreeLowerings(table);
    return table;
  }();
  return all;
}
