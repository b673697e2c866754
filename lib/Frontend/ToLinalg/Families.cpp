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
#define ONNXCC_LOWERED_FAMILY(Name) populate##Name##Lowerings(table);
#include "onnxcc/Dialect/ONNX/Ops/Families.def"
    return table;
  }();
  return all;
}
