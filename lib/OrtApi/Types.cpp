//===- Types.cpp - ONNX Runtime's descriptions of types -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Values.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::host;
using namespace onnxcc::ort;

using TensorInfo = OrtTensorTypeAndShapeInfo;

ONNXTensorElementDataType ort::toOrtType(int32_t elementType) {
  if (elementType >= ONNXCC_FLOAT8E8M0 && elementType <= ONNXCC_INT2)
    elementType =
        elementType == ONNXCC_FLOAT8E8M0 ? ONNXCC_INT2 : elementType - 1;
  return static_cast<ONNXTensorElementDataType>(elementType);
}

int32_t ort::fromOrtType(ONNXTensorElementDataType type) {
  // The order is a cycle of three.
  return toOrtType(toOrtType(type));
}

size_t ort::countElements(ArrayRef<int64_t> shape) {
  return countBytes(ONNXCC_UINT8, shape);
}

static ONNXType toOrtKind(int32_t kind) {
  static constexpr ONNXType kinds[] = {ONNX_TYPE_UNKNOWN, ONNX_TYPE_TENSOR,
                                       ONNX_TYPE_SEQUENCE, ONNX_TYPE_OPTIONAL,
                                       ONNX_TYPE_MAP};
  return kinds[kind];
}

OrtTypeInfo ort::describe(const onnxcc_value_info &info) {
  OrtTypeInfo type{info.kind, {info.element_type}};
  type.tensor.hasShape = info.rank != ONNXCC_DYNAMIC;
  for (int32_t axis = 0; axis < info.rank; ++axis) {
    type.tensor.shape.push_back(info.shape[axis]);
    type.tensor.names.emplace_back(info.dim_names[axis]);
  }
  if (info.element)
    type.element = std::make_shared<OrtTypeInfo>(describe(*info.element));
  return type;
}

static OrtTypeInfo describeValue(const OrtValue &value) {
  OrtTypeInfo type{value.kind, {value.elementType, value.shape}};
  if (value.kind == ONNXCC_OPTIONAL)
    return {};
  if (value.kind == ONNXCC_TENSOR)
    return type;
  // The items' shapes may differ.
  OrtTypeInfo element{ONNXCC_TENSOR};
  if (!value.items.empty())
    element = describeValue(value.items.back());
  element.tensor.shape.clear();
  type.element = std::make_shared<OrtTypeInfo>(element);
  if (value.kind == ONNXCC_MAP)
    type.tensor.elementType = value.items.front().elementType;
  return type;
}

static void addTensorTypes(OrtApi &api) {
  set(api.CreateTensorTypeAndShapeInfo,
      [](TensorInfo **info) { *info = new TensorInfo; });
  setRelease(api.ReleaseTensorTypeAndShapeInfo);
  set(api.SetTensorElementType, [](TensorInfo *info, auto type) {
    info->elementType = fromOrtType(type);
  });
  set(api.SetDimensions,
      [](TensorInfo *info, const int64_t *shape, size_t rank) {
        info->shape.assign(shape, shape + rank);
      });
  set(api.SetSymbolicDimensions,
      [](TensorInfo *info, const char **names, size_t rank) {
        info->names.assign(names, names + rank);
      });
  set(api.GetTensorElementType, [](const TensorInfo *info, auto *type) {
    *type = toOrtType(info->elementType);
  });
  set(api.GetDimensionsCount,
      [](const TensorInfo *info, size_t *rank) { *rank = info->shape.size(); });
  set(api.GetDimensions,
      [](const TensorInfo *info, int64_t *shape, size_t rank) {
        copy(ArrayRef(info->shape).take_front(rank), shape);
      });
  set(api.GetSymbolicDimensions,
      [](const TensorInfo *info, const char **names, size_t rank) {
        for (size_t i = 0; i < std::min(rank, info->shape.size()); ++i)
          names[i] = i < info->names.size() ? info->names[i].c_str() : "";
      });
  set(api.GetTensorShapeElementCount,
      [](const TensorInfo *info, size_t *count) {
        *count = any_of(info->shape, [](int64_t extent) { return extent < 0; })
                     ? SIZE_MAX
                     : countElements(info->shape);
      });
  api.TensorTypeAndShape_HasShape = [](const TensorInfo *info) noexcept {
    return info->hasShape;
  };
}

template <int32_t Kind, typename View>
static void
addView(OrtStatus *(*&cast)(const OrtTypeInfo *, const View **) noexcept,
        OrtStatus *(*&getElement)(const View *, OrtTypeInfo **) noexcept) {
  set(cast, [](const OrtTypeInfo *type, const View **view) {
    *view = type->kind == Kind ? reinterpret_cast<const View *>(type) : nullptr;
  });
  set(getElement, [](const View *view, OrtTypeInfo **element) {
    *element =
        new OrtTypeInfo(*reinterpret_cast<const OrtTypeInfo *>(view)->element);
  });
}

void ort::addTypes(OrtApi &api) {
  addTensorTypes(api);
  setRelease(api.ReleaseTypeInfo);
  set(api.GetOnnxTypeFromTypeInfo, [](const OrtTypeInfo *type, ONNXType *kind) {
    *kind = toOrtKind(type->kind);
  });
  set(api.GetDenotationFromTypeInfo, [](auto, const char **text, size_t *size) {
    *text = "";
    *size = 0;
  });
  set(api.CastTypeInfoToTensorInfo,
      [](const OrtTypeInfo *type, const TensorInfo **info) {
        *info = type->kind == ONNXCC_TENSOR ? &type->tensor : nullptr;
      });
  addView<ONNXCC_MAP>(api.CastTypeInfoToMapTypeInfo, api.GetMapValueType);
  addView<ONNXCC_OPTIONAL>(api.CastTypeInfoToOptionalTypeInfo,
                           api.GetOptionalContainedTypeInfo);
  addView<ONNXCC_SEQUENCE>(api.CastTypeInfoToSequenceTypeInfo,
                           api.GetSequenceElementType);
  set(api.GetMapKeyType, [](const OrtMapTypeInfo *map, auto *type) {
    *type = toOrtType(
        reinterpret_cast<const OrtTypeInfo *>(map)->tensor.elementType);
  });

  set(api.GetTypeInfo, [](const OrtValue *value, OrtTypeInfo **type) {
    *type = new OrtTypeInfo(describeValue(*value));
  });
  set(api.GetValueType, [](const OrtValue *value, ONNXType *kind) {
    *kind = toOrtKind(value->kind == ONNXCC_OPTIONAL ? 0 : value->kind);
  });
  set(api.GetTensorTypeAndShape, [](const OrtValue *value, TensorInfo **info) {
    *info = new TensorInfo{requireTensor(value).elementType, value->shape};
  });
  set(api.GetTensorElementTypeAndShapeDataReference,
      [](const OrtValue *value, auto *type, const int64_t **shape,
         size_t *rank) {
        *type = toOrtType(requireTensor(value).elementType);
        *shape = value->shape.data();
        *rank = value->shape.size();
      });
}
