//===- Signature.cpp - A model's inputs and outputs -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Output/Signature.h"

#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Runtime/API.h"
#include "onnxcc/Support/Text.h"

#include "mlir/IR/BuiltinTypes.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace onnxcc;

static constexpr char apiHeader[] =
#include "APIHeader.inc"
    ;

std::optional<ValueInfo> ValueInfo::get(Type type, ArrayAttr dims) {
  ValueInfo value;
  Type element;
  if (auto sequence = dyn_cast<onnx::SequenceType>(type)) {
    value.kind = ONNXCC_SEQUENCE;
    element = sequence.getElementType();
  } else if (auto optional = dyn_cast<onnx::OptionalType>(type)) {
    value.kind = ONNXCC_OPTIONAL;
    element = optional.getElementType();
  } else if (auto map = dyn_cast<onnx::MapType>(type)) {
    value.kind = ONNXCC_MAP;
    value.elementType = onnx::getElementTypeCode(map.getKeyType());
    element =
        RankedTensorType::get({}, getElementTypeOrSelf(map.getValueType()));
  }
  if (element) {
    std::optional<ValueInfo> inner = get(element);
    if (!inner)
      return std::nullopt;
    value.element = std::make_shared<ValueInfo>(*inner);
    return value;
  }

  value.kind = ONNXCC_TENSOR;
  value.elementType = onnx::getElementTypeCode(getElementTypeOrSelf(type));
  value.hasRank = isa<RankedTensorType>(type);
  if (value.hasRank)
    for (int64_t extent : cast<RankedTensorType>(type).getShape())
      value.shape.push_back(ShapedType::isDynamic(extent) ? ONNXCC_DYNAMIC
                                                          : extent);
  value.dimNames.resize(value.shape.size());
  if (dims)
    for (auto [dimName, dim] : llvm::zip(value.dimNames, dims))
      if (auto text = dyn_cast<StringAttr>(dim))
        dimName = text.str();
  return value.elementType ? std::optional(value) : std::nullopt;
}

static FailureOr<ValueInfo> readValue(Attribute attr, Location loc) {
  auto entry = dyn_cast<DictionaryAttr>(attr);
  auto name = entry ? entry.getAs<StringAttr>("onnx.name") : StringAttr();
  auto declared = entry ? entry.getAs<TypeAttr>("onnx.type") : TypeAttr();
  if (!name || !declared)
    return emitError(loc) << "expected onnx.name and onnx.type in " << attr;

  std::optional<ValueInfo> value =
      ValueInfo::get(declared.getValue(), entry.getAs<ArrayAttr>("onnx.dims"));
  if (!value)
    return emitError(loc) << quote(name) << " has the type " << declared
                          << ", expected one of ONNX's";
  value->name = name.str();
  value->takesList = entry.contains(onnx::takesListAttrName);
  if (auto input = entry.getAs<IntegerAttr>("onnxcc.updates"))
    value->updatedInput = input.getInt();
  return *value;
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
  if (auto strings =
          module->getAttrOfType<DenseStringElementsAttr>("onnxcc.strings"))
    for (StringRef text : strings.getValues<StringRef>())
      signature.strings.push_back(text.str());
  else
    signature.strings = {""};
  signature.properties = getProperties(module);
  return signature;
}

void ValueInfo::print(raw_ostream &os, bool quotesNames) const {
  if (kind == ONNXCC_MAP) {
    os << "map(" << onnxcc_element_name(elementType) << ", "
       << onnxcc_element_name(element->elementType) << ')';
    return;
  }
  if (element) {
    os << (kind == ONNXCC_SEQUENCE ? "seq(" : "optional(");
    element->print(os);
    os << ')';
    return;
  }
  os << onnxcc_element_name(elementType) << (hasRank ? "[" : "[...");
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    os << (axis ? ", " : "");
    if (extent != ONNXCC_DYNAMIC)
      os << extent;
    else if (const std::string &symbol = dimNames[axis]; !symbol.empty())
      os << (quotesNames ? quote(symbol) : escapeText(symbol));
    else
      os << '?';
  }
  os << ']';
}

/// Names are quoted, so none can end its comment line or continue it with a
/// backslash or a trigraph.
static void listSome(StringRef title, ArrayRef<ValueInfo> values,
                     raw_ostream &os) {
  os << "//\n// " << title << ":\n";
  for (auto [index, value] : llvm::enumerate(values)) {
    os << "//   " << index << "  " << quote(value.name) << "  ";
    value.print(os);
    os << '\n';
  }
}

void onnxcc::listValues(const Signature &signature, raw_ostream &os) {
  listSome("Inputs", signature.inputs, os);
  listSome("Outputs", signature.outputs, os);
}

void onnxcc::writeHeader(const Signature &signature, StringRef name,
                         raw_ostream &os) {
  std::string symbol = getLibrarySymbol(name);
  os << "// Written by onnx-translate. Start from " << symbol << "().\n";
  listValues(signature, os);
  os << '\n' << apiHeader << "\n#ifdef __cplusplus\nextern \"C\"\n#endif\n";
  os << "const onnxcc_library *" << symbol << "(void);\n";
}
