//===- General.cpp - What a general program is compiled from --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "General.h"

#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Frontend/Legalize/General.h"
#include "onnxcc/Support/Constants.h"

#include "mlir/IR/AttrTypeSubElements.h"

using namespace mlir;
using namespace onnxcc;

OwningOpRef<ModuleOp> onnxcc::copyForGeneralProgram(ModuleOp module,
                                                    GeneralProgram when) {
  if (when == GeneralProgram::Never || !legalize::isAsImported(module) ||
      (when == GeneralProgram::Auto && !legalize::isSmall(module)))
    return nullptr;

  AttrTypeReplacer copier;
  copier.addReplacement([](DenseResourceElementsAttr weights) -> Attribute {
    return createConstant(weights.getType(), [&](MutableArrayRef<char> copy) {
      llvm::copy(ConstantData::get(weights)->getBytes(), copy.begin());
    });
  });
  OwningOpRef<ModuleOp> copy = module.clone();
  copier.recursivelyReplaceElementsIn(*copy);
  return copy;
}

bool onnxcc::assumesUsualSizes(ModuleOp module) {
  return module.lookupSymbol("main")->hasAttr(onnx::assumesAttrName);
}
