//===- Values.h - ONNX Runtime's values and their types ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_ORTAPI_VALUES_H
#define ONNXCC_LIB_ORTAPI_VALUES_H

#include "Api.h"
#include "onnxcc/Host/Library.h"

#include <list>

/// A copy shares a tensor's elements.
struct OrtValue {
  /// As in `onnxcc_value`. An optional that has a value is that value.
  int32_t kind = ONNXCC_TENSOR, elementType = 0;
  std::vector<int64_t> shape = {};
  /// Of strings, these are `std::string`s.
  void *data = nullptr;
  onnxcc::host::Block owner = {};
  /// Of a sequence. A map has its keys, and then its values.
  std::vector<OrtValue> items = {};
};

struct OrtTensorTypeAndShapeInfo {
  int32_t elementType = 0;
  std::vector<int64_t> shape = {};
  std::vector<std::string> names = {};
  bool hasShape = true;
};

/// It also stands for the types of a map, a sequence and an optional.
struct OrtTypeInfo {
  int32_t kind = 0;
  /// For a map, the type of its keys.
  OrtTensorTypeAndShapeInfo tensor = {};
  std::shared_ptr<const OrtTypeInfo> element = {};
};

namespace onnxcc::ort {

/// ONNX Runtime numbers a few element types in another order.
ONNXTensorElementDataType toOrtType(int32_t elementType);
int32_t fromOrtType(ONNXTensorElementDataType type);

OrtTypeInfo describe(const onnxcc_value_info &info);

size_t countElements(llvm::ArrayRef<int64_t> shape);
const OrtValue &requireTensor(const OrtValue *value);

/// Copies `value`, but for a tensor's elements if they have an `owner`.
OrtValue copyValue(const onnxcc_value &value, host::Block owner = {});

/// Describes values to a library, for as long as it and they live.
class Views {
public:
  onnxcc_value add(const OrtValue &value);
  /// `value` may be null if `info` is an optional.
  onnxcc_value add(const OrtValue *value, const onnxcc_value_info &info);

private:
  std::list<std::vector<onnxcc_string>> strings;
  std::list<std::vector<onnxcc_value>> lists;
};

} // namespace onnxcc::ort

#endif // ONNXCC_LIB_ORTAPI_VALUES_H
