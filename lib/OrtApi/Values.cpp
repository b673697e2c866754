//===- Values.cpp - ONNX Runtime's values ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Values.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::host;
using namespace onnxcc::ort;

const OrtValue &ort::requireTensor(const OrtValue *value) {
  if (!value || value->kind != ONNXCC_TENSOR)
    refuse("the value is not a tensor");
  return *value;
}

static MutableArrayRef<std::string> getStrings(const OrtValue *value) {
  if (requireTensor(value).elementType != ONNXCC_STRING)
    refuse("the value is not a tensor of strings");
  return {static_cast<std::string *>(value->data), countElements(value->shape)};
}

static std::string &getString(const OrtValue *value, size_t index) {
  MutableArrayRef<std::string> strings = getStrings(value);
  if (index >= strings.size())
    refuse("the index is " + Twine(index) + ", and there are " +
           Twine(strings.size()) + " strings");
  return strings[index];
}

static size_t getBytes(const OrtValue *value) {
  if (requireTensor(value).elementType == ONNXCC_STRING)
    refuse("the value is a tensor of strings");
  return countBytes(value->elementType, value->shape);
}

/// A tensor that has no memory yet, unless it is of strings.
static OrtValue createTensor(int32_t elementType, ArrayRef<int64_t> shape) {
  if (onnxcc_element_bits(elementType) == 0)
    refuse("no element type has the number " + Twine(elementType));
  if (any_of(shape, [](int64_t extent) { return extent < 0; }))
    refuse("a tensor's shape has a negative extent");
  OrtValue tensor{ONNXCC_TENSOR, elementType, shape};
  if (elementType == ONNXCC_STRING) {
    auto strings =
        std::make_shared<std::vector<std::string>>(countElements(shape));
    tensor.data = strings->data();
    tensor.owner = strings;
  }
  return tensor;
}

static OrtValue wrapMemory(void *data, size_t bytes, ArrayRef<int64_t> shape,
                           ONNXTensorElementDataType type) {
  OrtValue tensor = createTensor(fromOrtType(type), shape);
  if (bytes < getBytes(&tensor))
    refuse("the tensor needs " + Twine(getBytes(&tensor)) +
           " bytes, but the buffer has " + Twine(bytes));
  tensor.data = data;
  return tensor;
}

static Block ownThrough(OrtAllocator *allocator, void *data) {
  return {data, [allocator](void *own) { allocator->Free(allocator, own); }};
}

OrtValue ort::copyValue(const onnxcc_value &value, Block owner) {
  if (value.kind != ONNXCC_TENSOR) {
    OrtValue list{value.kind};
    for (const onnxcc_value &item :
         ArrayRef(static_cast<const onnxcc_value *>(value.data),
                  value.kind == ONNXCC_MAP ? 2 : value.count))
      list.items.push_back(copyValue(item));
    return value.kind == ONNXCC_OPTIONAL && value.count ? list.items[0] : list;
  }
  OrtValue tensor = createTensor(value.element_type, getShape(value));
  if (value.element_type == ONNXCC_STRING) {
    const auto *next = static_cast<const onnxcc_string *>(value.data);
    for (std::string &text : getStrings(&tensor)) {
      text.assign(next->data, next->length);
      ++next;
    }
    return tensor;
  }
  if (!owner) {
    size_t bytes = getBytes(&tensor);
    owner = std::shared_ptr<char[]>(new char[bytes]);
    std::copy_n(static_cast<const char *>(value.data), bytes,
                static_cast<char *>(owner.get()));
  }
  tensor.data = owner.get();
  tensor.owner = std::move(owner);
  return tensor;
}

onnxcc_value Views::add(const OrtValue &value) {
  onnxcc_value view =
      onnxcc_tensor(value.elementType, static_cast<int64_t>(value.shape.size()),
                    value.shape.data(), value.data);
  view.kind = value.kind;
  if (value.kind != ONNXCC_TENSOR) {
    std::vector<onnxcc_value> &items = lists.emplace_back();
    for (const OrtValue &item : value.items)
      items.push_back(add(item));
    view.data = items.data();
    view.count = static_cast<int64_t>(value.kind == ONNXCC_MAP
                                          ? countElements(value.items[0].shape)
                                          : items.size());
  } else if (value.elementType == ONNXCC_STRING) {
    std::vector<onnxcc_string> &texts = strings.emplace_back();
    for (const std::string &text : getStrings(&value))
      texts.push_back({text.data(), text.size()});
    view.data = texts.data();
  }
  return view;
}

onnxcc_value Views::add(const OrtValue *value, const onnxcc_value_info &info) {
  if (info.kind != ONNXCC_OPTIONAL && !value)
    refuse("input \"" + Twine(info.name) + "\" is missing");
  if (info.kind != ONNXCC_OPTIONAL)
    return add(*value);
  onnxcc_value optional = {};
  optional.kind = ONNXCC_OPTIONAL;
  if (value && value->kind != ONNXCC_OPTIONAL) {
    optional.data = lists.emplace_back(1, add(*value)).data();
    optional.count = 1;
  }
  return optional;
}

static void addCreation(OrtApi &api) {
  set(api.CreateTensorAsOrtValue,
      [](OrtAllocator *allocator, const int64_t *shape, size_t rank, auto type,
         OrtValue **value) {
        OrtValue tensor = createTensor(fromOrtType(type), {shape, rank});
        if (!tensor.owner) {
          tensor.data = allocate(allocator, getBytes(&tensor));
          tensor.owner = ownThrough(allocator, tensor.data);
        }
        *value = new OrtValue(tensor);
      });
  set(api.CreateTensorWithDataAsOrtValue,
      [](const OrtMemoryInfo *memory, void *data, size_t bytes,
         const int64_t *shape, size_t rank, auto type, OrtValue **value) {
        requireCPU(memory);
        *value = new OrtValue(wrapMemory(data, bytes, {shape, rank}, type));
      });
  set(api.CreateTensorWithDataAndDeleterAsOrtValue,
      [](OrtAllocator *deleter, void *data, size_t bytes, const int64_t *shape,
         size_t rank, auto type, OrtValue **value) {
        *value = new OrtValue(wrapMemory(data, bytes, {shape, rank}, type));
        (*value)->owner = ownThrough(deleter, data);
      });
  set(api.CreateValue, [](const OrtValue *const *items, size_t count,
                          ONNXType kind, OrtValue **value) {
    if (kind != ONNX_TYPE_SEQUENCE &&
        (kind != ONNX_TYPE_MAP || count != 2 ||
         countElements(requireTensor(items[0]).shape) !=
             countElements(requireTensor(items[1]).shape)))
      refuse("expected a sequence, or a map of as many keys as values");
    OrtValue list{kind == ONNX_TYPE_MAP ? ONNXCC_MAP : ONNXCC_SEQUENCE};
    for (const OrtValue *item : ArrayRef(items, count)) {
      list.items.push_back(copyValue(Views().add(*item)));
      if (kind == ONNX_TYPE_MAP)
        list.items.back().shape = {
            static_cast<int64_t>(countElements(item->shape))};
    }
    *value = new OrtValue(std::move(list));
  });
  setRelease(api.ReleaseValue);
}

static void addStrings(OrtApi &api) {
  set(api.FillStringTensor,
      [](OrtValue *value, const char *const *texts, size_t count) {
        if (getStrings(value).size() != count)
          refuse("expected a string for each element");
        std::copy_n(texts, count, getStrings(value).begin());
      });
  set(api.FillStringTensorElement,
      [](OrtValue *value, const char *text, size_t index) {
        getString(value, index) = text;
      });
  set(api.GetResizedStringTensorElementBuffer,
      [](OrtValue *value, size_t index, size_t length, char **text) {
        getString(value, index).resize(length);
        *text = getString(value, index).data();
      });
  set(api.GetStringTensorDataLength, [](const OrtValue *value, size_t *length) {
    *length = 0;
    for (const std::string &text : getStrings(value))
      *length += text.size();
  });
  set(api.GetStringTensorContent,
      [](const OrtValue *value, void *buffer, size_t room, size_t *offsets,
         size_t count) {
        if (getStrings(value).size() != count)
          refuse("expected an offset for each element");
        size_t end = 0;
        for (const std::string &text : getStrings(value)) {
          if (text.size() > room - end)
            refuse("the buffer is too small for the strings");
          *offsets++ = end;
          end += text.copy(static_cast<char *>(buffer) + end, text.size());
        }
      });
  set(api.GetStringTensorElementLength,
      [](const OrtValue *value, size_t index, size_t *length) {
        *length = getString(value, index).size();
      });
  set(api.GetStringTensorElement,
      [](const OrtValue *value, size_t room, size_t index, void *buffer) {
        if (getString(value, index).size() > room)
          refuse("the buffer is too small for the string");
        getString(value, index).copy(static_cast<char *>(buffer), room);
      });
}

static void addElements(OrtApi &api) {
  auto getData = [](const OrtValue *value, auto *data) {
    *data = requireTensor(value).data;
  };
  set(api.GetTensorData, getData);
  set(api.GetTensorMutableData, getData);
  set(api.GetTensorSizeInBytes,
      [](const OrtValue *value, size_t *bytes) { *bytes = getBytes(value); });
  set(api.GetTensorMemoryInfo,
      [](const OrtValue *value, const OrtMemoryInfo **memory) {
        requireTensor(value);
        *memory = getCPUMemory();
      });
  set(api.TensorAt, [](OrtValue *value, const int64_t *indices, size_t rank,
                       void **element) {
    if (getBytes(value) == 0 || rank != value->shape.size())
      refuse("expected an index for each axis of a tensor that has elements");
    int64_t position = 0;
    for (auto [index, extent] :
         zip_equal(ArrayRef(indices, rank), value->shape)) {
      if (index < 0 || index >= extent)
        refuse("an index is " + Twine(index) + ", expected less than " +
               Twine(extent));
      position = position * extent + index;
    }
    *element = static_cast<char *>(value->data) +
               position * onnxcc_element_bits(value->elementType) / 8;
  });
  set(api.CopyTensors, [](auto, const OrtValue *const *sources,
                          OrtValue *const *targets, auto, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      if (getBytes(sources[i]) != getBytes(targets[i]))
        refuse("the tensors differ in size");
      std::memmove(targets[i]->data, sources[i]->data, getBytes(sources[i]));
    }
  });
}

void ort::addValues(OrtApi &api) {
  addCreation(api);
  addStrings(api);
  addElements(api);
  set(api.IsTensor, [](const OrtValue *value, int *is) {
    *is = value->kind == ONNXCC_TENSOR;
  });
  set(api.IsSparseTensor, [](auto, int *is) { *is = 0; });
  set(api.HasValue, [](const OrtValue *value, int *has) {
    *has = value->kind != ONNXCC_OPTIONAL;
  });
  set(api.GetValueCount, [](const OrtValue *value, size_t *count) {
    if (value->kind != ONNXCC_SEQUENCE && value->kind != ONNXCC_MAP)
      refuse("the value is neither a sequence nor a map");
    *count = value->items.size();
  });
  set(api.GetValue,
      [](const OrtValue *value, int index, auto, OrtValue **item) {
        if (static_cast<size_t>(index) >= value->items.size())
          refuse("the value has no item " + Twine(index));
        *item = new OrtValue(copyValue(Views().add(value->items[index])));
      });
}
