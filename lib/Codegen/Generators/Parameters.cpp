//===- Parameters.cpp - Schedules and packings as structs -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Parameters.h"

using namespace mlir;
using namespace onnxcc;

Attribute Parameters::take(StringRef name) {
  for (NamedAttribute &field : fields) {
    if (field.getName() == name) {
      Attribute value = field.getValue();
      fields.erase(&field);
      return value;
    }
  }
  return {};
}

void Parameters::refuse(StringRef name, const Twine &expected) {
  if (std::exchange(isValid, false))
    emitError() << "expected `" << name << "` " << expected;
}

LogicalResult Parameters::finish() {
  if (isValid && !fields.empty())
    return emitError() << "its generator has no parameter "
                       << fields.front().getName();
  return success(isValid);
}

void Parameters::map(StringRef name, int64_t &value, int64_t most) {
  if (context) {
    fields.emplace_back(
        name, Builder(context).getI64IntegerAttr(std::min(value, most)));
    return;
  }
  auto number = dyn_cast_if_present<IntegerAttr>(take(name));
  value = number ? number.getInt() : 0;
  if (value < 1 || value > most)
    refuse(name, "from 1 to " + Twine(most));
}

void Parameters::mapOptional(StringRef name, int64_t &value, int64_t most) {
  if (context ? value != 0 : NamedAttrList(fields).get(name) != nullptr)
    map(name, value, most);
}

void Parameters::map(StringRef name, SmallVectorImpl<int64_t> &values,
                     int64_t most) {
  if (context) {
    fields.emplace_back(name, DenseI64ArrayAttr::get(context, values));
    return;
  }
  auto list = dyn_cast_if_present<DenseI64ArrayAttr>(take(name));
  values.clear();
  if (list)
    llvm::append_range(values, list.asArrayRef());
  if (!list ||
      llvm::any_of(values, [&](int64_t x) { return x < 1 || x > most; }))
    refuse(name, "as a list of numbers from 1 to " + Twine(most));
}

void Parameters::map(StringRef name, int64_t &first, int64_t &second,
                     int64_t most) {
  SmallVector<int64_t, 2> values = {first, second};
  map(name, values, most);
  if (values.size() != 2)
    return refuse(name, "as a list of two numbers");
  first = values[0];
  second = values[1];
}

void Parameters::map(StringRef name, bool &flag) {
  if (context) {
    if (flag)
      fields.emplace_back(name, UnitAttr::get(context));
    return;
  }
  Attribute value = take(name);
  flag = value != nullptr;
  if (flag && !isa<UnitAttr>(value))
    refuse(name, "without a value");
}
