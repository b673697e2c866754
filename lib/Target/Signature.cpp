//===- Signature.cpp - A model's inputs and outputs -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Target/Signature.h"

#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Runtime/API.h"
#include "onnxcc/Support/Text.h"

#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;
using namespace onnxcc;

static constexpr char apiHeader[] =
#include "APIHeader.inc"
    ;

static FailureOr<ValueInfo> readValue(Attribute attr, Location loc) {
  auto entry = dyn_cast<DictionaryAttr>(attr);
  auto name = entry ? entry.getAs<StringAttr>("onnx.name") : StringAttr();
  auto declared = entry ? entry.getAs<TypeAttr>("onnx.type") : TypeAttr();
  if (!name || !declared)
    return emitError(loc) << "expected onnx.name and onnx.type in " << attr;

  ValueInfo value;
  value.name = name.str();
  auto type = dyn_cast<RankedTensorType>(declared.getValue());
  if (type)
    value.elementType = onnx::getElementTypeCode(type.getElementType());
  if (value.elementType == 0)
    return emitError(loc) << quote(name) << " has the type " << declared
                          << ", expected a tensor of a known rank";
  auto dims = entry.getAs<ArrayAttr>("onnx.dims");
  for (auto [axis, extent] : llvm::enumerate(type.getShape())) {
    value.shape.push_back(ShapedType::isDynamic(extent) ? ONNXCC_DYNAMIC
                                                        : extent);
    auto dim = dims && axis < dims.size() ? dyn_cast<StringAttr>(dims[axis])
                                          : StringAttr();
    value.dimNames.push_back(dim ? dim.str() : "");
  }
  return value;
}

static LogicalResult readValues(ModuleOp module, StringRef attrName,
                                std::vector<ValueInfo> &values) {
  auto entries = module->getAttrOfType<ArrayAttr>(attrName);
  if (!entries)
    return emitError(module.getLoc())
           << "expected the module to have the array " << attrName;
  for (Attribute entry : entries) {
    FailureOr<ValueInfo> value = readValue(entry, module.getLoc());
    if (failed(value))
      return failure();
    values.push_back(std::move(*value));
  }
  return success();
}

FailureOr<Signature> Signature::get(ModuleOp module) {
  Signature signature;
  if (failed(readValues(module, "onnxcc.inputs", signature.inputs)) ||
      failed(readValues(module, "onnxcc.outputs", signature.outputs)))
    return failure();
  return signature;
}

/// Names are quoted, so none can end its comment line or continue it with a
/// backslash or a trigraph.
static void listValues(StringRef title, ArrayRef<ValueInfo> values,
                       raw_ostream &os) {
  os << "//\n// " << title << ":\n";
  for (auto [index, value] : llvm::enumerate(values)) {
    os << "//   " << index << "  " << quote(value.name) << "  "
       << onnxcc_element_name(value.elementType) << '[';
    for (auto [axis, extent] : llvm::enumerate(value.shape)) {
      os << (axis ? ", " : "");
      if (extent != ONNXCC_DYNAMIC)
        os << extent;
      else if (const std::string &name = value.dimNames[axis]; !name.empty())
        os << quote(name);
      else
        os << '?';
    }
    os << "]\n";
  }
}

void onnxcc::writeHeader(const Signature &signature, StringRef name,
                         raw_ostream &os) {
  std::string symbol = getLibrarySymbol(name);
  os << "// Written by onnx-translate. Start from " << symbol << "().\n";
  listValues("Inputs", signature.inputs, os);
  listValues("Outputs", signature.outputs, os);
  os << '\n' << apiHeader << "\n#ifdef __cplusplus\nextern \"C\"\n#endif\n";
  os << "const onnxcc_library *" << symbol << "(void);\n";
}
