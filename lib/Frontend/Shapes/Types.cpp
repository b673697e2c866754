//===- Types.cpp - Naming and joining the types of values -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Frontend/Shapes/Inference.h"

#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Dialect/ONNX/ONNX.h"

using namespace mlir;
using namespace onnxcc;

static bool isElement(Type type) { return onnx::getElementTypeCode(type) != 0; }

std::string onnxcc::describeType(Type type) {
  if (auto tensor = dyn_cast<TensorType>(type))
    return "tensor(" + describeType(tensor.getElementType()) + ")";
  if (auto sequence = dyn_cast<onnx::SequenceType>(type)) {
    Type item = sequence.getElementType();
    return "seq(" +
           describeType(isElement(item) ? UnrankedTensorType::get(item)
                                        : item) +
           ")";
  }
  if (auto optional = dyn_cast<onnx::OptionalType>(type))
    return "optional(" + describeType(optional.getElementType()) + ")";
  if (auto map = dyn_cast<onnx::MapType>(type))
    return "map(" + describeType(map.getKeyType()) + "," +
           describeType(map.getValueType()) + ")";
  return onnx::getElementTypeName(onnx::getElementTypeCode(type)).str();
}

static Type joinTensors(TensorType a, TensorType b) {
  if (!a.hasRank() || !b.hasRank() || a.getRank() != b.getRank())
    return UnrankedTensorType::get(a.getElementType());
  SmallVector<int64_t> shape;
  for (auto [x, y] : llvm::zip(a.getShape(), b.getShape()))
    shape.push_back(x == y ? x : ShapedType::kDynamic);
  return a.clone(shape);
}

Type onnxcc::joinTypes(Type a, Type b) {
  if (a == b)
    return a;
  if (describeType(a) != describeType(b))
    return {};
  if (auto tensor = dyn_cast<TensorType>(a))
    return joinTensors(tensor, cast<TensorType>(b));
  if (auto optional = dyn_cast<onnx::OptionalType>(a))
    return onnx::OptionalType::get(
        a.getContext(),
        joinTypes(optional.getElementType(),
                  cast<onnx::OptionalType>(b).getElementType()));
  auto sequence = dyn_cast<onnx::SequenceType>(a);
  if (!sequence)
    return a;
  Type x = sequence.getElementType();
  Type y = cast<onnx::SequenceType>(b).getElementType();
  if (isElement(x) || isElement(y))
    return isElement(x) ? b : a;
  return onnx::SequenceType::get(a.getContext(), joinTypes(x, y));
}
