//===- ElementTypes.cpp - ONNX's element types in MLIR --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/ONNX/ElementTypes.h"

#include "onnxcc/Dialect/ONNX/ONNX.h"

using namespace mlir;
using namespace onnxcc;

template <typename T> static Type plain(MLIRContext *context) {
  return T::get(context);
}

template <unsigned Width> static Type signless(MLIRContext *context) {
  return IntegerType::get(context, Width);
}

template <unsigned Width> static Type unsignedOf(MLIRContext *context) {
  return IntegerType::get(context, Width, IntegerType::Unsigned);
}

template <typename T> static Type complexOf(MLIRContext *context) {
  return ComplexType::get(T::get(context));
}

namespace {
struct ElementType {
  StringLiteral name;
  Type (*get)(MLIRContext *);
};
} // namespace

/// In the order of their codes, from 1.
static constexpr ElementType elementTypes[] = {
    {"float", plain<Float32Type>},
    {"uint8", unsignedOf<8>},
    {"int8", signless<8>},
    {"uint16", unsignedOf<16>},
    {"int16", signless<16>},
    {"int32", signless<32>},
    {"int64", signless<64>},
    {"string", plain<onnx::StringType>},
    {"bool", signless<1>},
    {"float16", plain<Float16Type>},
    {"double", plain<Float64Type>},
    {"uint32", unsignedOf<32>},
    {"uint64", unsignedOf<64>},
    {"complex64", complexOf<Float32Type>},
    {"complex128", complexOf<Float64Type>},
    {"bfloat16", plain<BFloat16Type>},
    {"float8e4m3fn", plain<Float8E4M3FNType>},
    {"float8e4m3fnuz", plain<Float8E4M3FNUZType>},
    {"float8e5m2", plain<Float8E5M2Type>},
    {"float8e5m2fnuz", plain<Float8E5M2FNUZType>},
    {"uint4", unsignedOf<4>},
    {"int4", signless<4>},
    {"float4e2m1", plain<Float4E2M1FNType>},
    {"float8e8m0", plain<Float8E8M0FNUType>},
    {"uint2", unsignedOf<2>},
    {"int2", signless<2>},
    {"float6e2m3", plain<Float6E2M3FNType>},
    {"float6e3m2", plain<Float6E3M2FNType>},
};

static bool isElementTypeCode(int64_t code) {
  return code >= 1 && code <= static_cast<int64_t>(std::size(elementTypes));
}

Type onnx::getElementType(MLIRContext *context, int64_t code) {
  return isElementTypeCode(code) ? elementTypes[code - 1].get(context) : Type();
}

int32_t onnx::getElementTypeCode(Type type) {
  for (int32_t code = 1; isElementTypeCode(code); ++code)
    if (getElementType(type.getContext(), code) == type)
      return code;
  return 0;
}

StringRef onnx::getElementTypeName(int64_t code) {
  return isElementTypeCode(code) ? elementTypes[code - 1].name : "undefined";
}
