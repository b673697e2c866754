//===- Constraints.cpp - Tests on the types of ONNX values ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/ONNX/Constraints.h"

#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Support/Shapes.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

static constexpr uint32_t allCodes = ~uint32_t{1};

static bool isElementOf(Type type, uint32_t codes) {
  return (codes >> getElementTypeCode(type) & 1) != 0;
}

bool onnx::isTensorOf(Type type, uint32_t codes) {
  if (auto ranked = dyn_cast<RankedTensorType>(type);
      ranked && (ranked.getEncoding() || !isWithinLimits(ranked.getShape())))
    return false;
  return isa<TensorType>(type) &&
         isElementOf(getElementTypeOrSelf(type), codes);
}

/// A sequence that is known to be empty has a bare element type.
bool onnx::isSequenceOf(Type type, uint32_t codes) {
  auto sequence = dyn_cast<SequenceType>(type);
  return sequence && (isTensorOf(sequence.getElementType(), codes) ||
                      isElementOf(sequence.getElementType(), codes));
}

bool onnx::isMapOf(Type type, uint32_t codes) {
  auto map = dyn_cast<MapType>(type);
  return map &&
         (map.getKeyType().isSignlessInteger(64) ||
          isa<StringType>(map.getKeyType())) &&
         (isTensorOf(map.getValueType(), codes) ||
          isElementOf(map.getValueType(), codes));
}

bool onnx::isSequenceOfMaps(Type type) {
  auto sequence = dyn_cast<SequenceType>(type);
  return sequence && isMapOf(sequence.getElementType(), allCodes);
}

bool onnx::isValueType(Type type) {
  if (auto optional = dyn_cast<OptionalType>(type))
    return isValueType(optional.getElementType());
  if (auto sequence = dyn_cast<SequenceType>(type))
    return isSequenceOf(type, allCodes) ||
           isValueType(sequence.getElementType());
  if (auto map = dyn_cast<MapType>(type))
    return isElementOf(map.getKeyType(), allCodes) &&
           (isElementOf(map.getValueType(), allCodes) ||
            isValueType(map.getValueType()));
  return isTensorOf(type, allCodes);
}

bool onnx::isTensorAttr(Attribute attr) {
  return isa<DenseElementsAttr, DenseResourceElementsAttr>(attr) &&
         isTensorOf(cast<ElementsAttr>(attr).getType(), allCodes) &&
         cast<ElementsAttr>(attr).getShapedType().hasStaticShape();
}

bool onnx::isInferred(Type type) {
  return !isa<UnknownType, UnrankedTensorType>(type);
}

/// Within a sequence or a map, a bare element type stands for any tensor of it.
static bool match(Type a, Type b, bool comparesShapes) {
  if (a == b || isa<UnknownType>(a) || isa<UnknownType>(b))
    return true;
  if (isa<TensorType>(a) || isa<TensorType>(b))
    return getElementTypeOrSelf(a) == getElementTypeOrSelf(b) &&
           (!comparesShapes || a.getTypeID() != b.getTypeID() ||
            succeeded(verifyCompatibleShape(a, b)));
  if (a.getTypeID() != b.getTypeID())
    return false;
  // Tensors of any shape may join a sequence.
  if (auto sequence = dyn_cast<SequenceType>(a))
    return match(sequence.getElementType(),
                 cast<SequenceType>(b).getElementType(), false);
  if (auto optional = dyn_cast<OptionalType>(a))
    return match(optional.getElementType(),
                 cast<OptionalType>(b).getElementType(), false);
  auto map = dyn_cast<MapType>(a);
  return map && map.getKeyType() == cast<MapType>(b).getKeyType() &&
         match(map.getValueType(), cast<MapType>(b).getValueType(), false);
}

bool onnx::areCompatible(Type a, Type b) { return match(a, b, true); }

bool onnx::haveOneType(ArrayRef<ValueRange> groups) {
  Type first;
  for (ValueRange group : groups) {
    for (Type type : group.getTypes()) {
      if (isa<NoneType, UnknownType>(type))
        continue;
      if (first && !match(first, type, false))
        return false;
      first = type;
    }
  }
  return true;
}
