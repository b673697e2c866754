//===- Encoding.cpp - The types and attributes of StableHLO's bytecode ----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bytecode.h"

#include "onnxcc/Frontend/Import/Limits.h"
#include "onnxcc/Support/Constants.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

namespace onnxcc::payload {
namespace {
// Whatever has another code is of no use to us, and is passed over.
enum class TypeCode : uint64_t {
  Complex = 1,
  Tensor = 20,
  BoundedTensor = 21,
  Token = 22,
};

enum class AttributeCode : uint64_t {
  Array = 1,
  Bool = 2,
  ComparisonDirection = 3,
  ComparisonType = 4,
  Dictionary = 6,
  FftType = 7,
  Float = 8,
  Integer = 9,
  RngAlgorithm = 12,
  String = 14,
  Tensor = 15,
  Transpose = 16,
};
} // namespace

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

/// Null for the kinds of number that ONNX lacks too.
static Type getNumberType(uint64_t code, Builder builder) {
  auto getUnsigned = [&](unsigned width) {
    return builder.getIntegerType(width, /*isSigned=*/false);
  };
  if (code >= 10 && code <= 14)
    return builder.getIntegerType(4 << (code - 10));
  if (code >= 15 && code <= 19)
    return getUnsigned(4 << (code - 15));
  const std::pair<uint64_t, Type> others[] = {
      {0, builder.getI1Type()},
      {2, builder.getBF16Type()},
      {3, builder.getF16Type()},
      {4, builder.getF32Type()},
      {5, builder.getF64Type()},
      {6, builder.getType<Float8E4M3FNType>()},
      {7, builder.getType<Float8E5M2Type>()},
      {9, builder.getI64Type()}, // An index.
      {27, builder.getType<Float8E4M3FNUZType>()},
      {28, builder.getType<Float8E5M2FNUZType>()},
      {31, builder.getI2Type()},
      {32, getUnsigned(2)},
      {37, builder.getType<Float4E2M1FNType>()},
      {40, builder.getType<Float8E8M0FNUType>()}};
  for (auto [known, type] : others)
    if (known == code)
      return type;
  return {};
}

static Type readTensorType(DialectBytecodeReader &reader) {
  SmallVector<int64_t> shape;
  Type element;
  auto emitError = [&] { return reader.emitError("a tensor: "); };
  if (failed(reader.readSignedVarInts(shape)) ||
      failed(reader.readType(element)) || failed(checkShape(shape, emitError)))
    return {};
  // An element type that we lack is for the ops that use it to refuse.
  if (isa<NoneType>(element))
    return element;
  return RankedTensorType::getChecked(emitError, ArrayRef(shape), element,
                                      Attribute());
}

/// Consumes what is left of the entry that is being read.
static void skipRest(DialectBytecodeReader &reader) {
  ScopedDiagnosticHandler mute(reader.getContext(), [](Diagnostic &) {});
  for (bool byte = false; succeeded(reader.readBool(byte));)
    continue;
}

Type readType(DialectBytecodeReader &reader) {
  Builder builder(reader.getContext());
  uint64_t code = 0;
  if (failed(reader.readVarInt(code)))
    return {};
  if (Type number = getNumberType(code, builder))
    return number;

  switch (static_cast<TypeCode>(code)) {
  case TypeCode::Complex:
    if (FloatType part; succeeded(reader.readType(part)))
      return ComplexType::get(part);
    return {};
  case TypeCode::BoundedTensor:
    if (Attribute bounds; failed(reader.readAttribute(bounds)))
      return {};
    [[fallthrough]];
  case TypeCode::Tensor:
    return readTensorType(reader);
  case TypeCode::Token:
    // It only orders effects, and holds nothing.
    return RankedTensorType::get({0}, builder.getI1Type());
  }
  skipRest(reader);
  return builder.getNoneType();
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

static Attribute readTensor(DialectBytecodeReader &reader) {
  Type declared;
  ArrayRef<char> data;
  if (failed(reader.readType(declared)) || failed(reader.readBlob(data)))
    return {};
  auto type = dyn_cast<RankedTensorType>(declared);
  if (!type || !type.hasStaticShape() ||
      !isa<IntegerType, FloatType, ComplexType>(type.getElementType()))
    return UnitAttr::get(reader.getContext());

  // Booleans are packed, unless there is a byte for each.
  Type element = type.getElementType();
  if (static_cast<int64_t>(data.size()) ==
      type.getNumElements() * getElementBytes(element))
    return createConstant(type, [&](MutableArrayRef<char> bytes) {
      llvm::copy(data, bytes.begin());
      if (element.isInteger(1))
        for (char &byte : bytes)
          byte = static_cast<char>(byte != 0);
    });
  if (bool isSplat = false;
      DenseElementsAttr::isValidRawBuffer(type, data, isSplat))
    return DenseElementsAttr::getFromRawBuffer(type, data);
  reader.emitError() << "a constant of type " << type << " has " << data.size()
                     << " bytes";
  return {};
}

static Attribute readDictionary(DialectBytecodeReader &reader) {
  uint64_t count = 0;
  if (failed(reader.readVarInt(count)))
    return {};
  NamedAttrList entries;
  for (; count > 0; --count) {
    StringAttr key;
    Attribute value;
    if (failed(reader.readAttribute(key)) ||
        failed(reader.readAttribute(value)))
      return {};
    if (!key.empty())
      entries.set(key, value);
  }
  return entries.getDictionary(reader.getContext());
}

static Attribute readNumber(DialectBytecodeReader &reader) {
  Type type;
  if (failed(reader.readType(type)))
    return {};
  if (auto real = dyn_cast<FloatType>(type)) {
    FailureOr<APFloat> value =
        reader.readAPFloatWithKnownSemantics(real.getFloatSemantics());
    return failed(value) ? Attribute() : FloatAttr::get(type, *value);
  }
  if (!isa<IntegerType>(type))
    return skipAttribute(reader);
  FailureOr<APInt> value =
      reader.readAPIntWithKnownWidth(type.getIntOrFloatBitWidth());
  return failed(value) ? Attribute() : IntegerAttr::get(type, *value);
}

Attribute readAttribute(DialectBytecodeReader &reader) {
  Builder builder(reader.getContext());
  uint64_t code = 0;
  if (failed(reader.readVarInt(code)))
    return {};
  switch (static_cast<AttributeCode>(code)) {
  case AttributeCode::Array:
    if (SmallVector<Attribute> items; succeeded(reader.readAttributes(items)))
      return builder.getArrayAttr(items);
    return {};
  case AttributeCode::Bool:
  case AttributeCode::ComparisonDirection:
  case AttributeCode::ComparisonType:
  case AttributeCode::FftType:
  case AttributeCode::RngAlgorithm:
  case AttributeCode::Transpose:
    if (uint64_t value = 0; succeeded(reader.readVarInt(value)))
      return builder.getI64IntegerAttr(static_cast<int64_t>(value));
    return {};
  case AttributeCode::Dictionary:
    return readDictionary(reader);
  case AttributeCode::Float:
  case AttributeCode::Integer:
    return readNumber(reader);
  case AttributeCode::String:
    if (StringRef text; succeeded(reader.readString(text)))
      return builder.getStringAttr(text);
    return {};
  case AttributeCode::Tensor:
    return readTensor(reader);
  }
  return skipAttribute(reader);
}

Attribute skipAttribute(DialectBytecodeReader &reader) {
  skipRest(reader);
  return UnitAttr::get(reader.getContext());
}

} // namespace onnxcc::payload
