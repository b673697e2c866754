//===- Program.cpp - Runs scalar ops on many elements at a time -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Program.h"

#include "Evaluate.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::fold;

static Bits getMask(Type type) {
  return llvm::maskTrailingOnes<Bits>(getWidth(type));
}

Bits fold::getBits(TypedAttr scalar) {
  if (auto real = dyn_cast<FloatAttr>(scalar))
    return real.getValue().bitcastToAPInt().getZExtValue();
  return cast<IntegerAttr>(scalar).getValue().getZExtValue();
}

/// Calls `body` with the size of an element, as a constant for the usual ones
/// so that copying an element takes one instruction.
template <typename Body> static void withElementBytes(Type type, Body body) {
  size_t bytes = getElementBytes(type);
  if (bytes == 4)
    body(std::integral_constant<size_t, 4>());
  else if (bytes == 2)
    body(std::integral_constant<size_t, 2>());
  else
    body(bytes);
}

void fold::gather(const ConstantData &data, Type elementType, int64_t start,
                  const Bits *offsets, Bits *lanes, int64_t count) {
  const char *elements = data.getBytes().data();
  Bits mask = getMask(elementType), step = data.isSplat() ? 0 : 1;
  withElementBytes(elementType, [&](auto bytes) {
    for (int64_t i = 0; i < count; ++i) {
      Bits bits = 0;
      std::memcpy(&bits, elements + (start + offsets[i]) * step * bytes, bytes);
      lanes[i] = bits & mask;
    }
  });
}

void fold::store(const Bits *lanes, int64_t count, Type elementType,
                 char *elements) {
  withElementBytes(elementType, [&](auto bytes) {
    for (int64_t i = 0; i < count; ++i)
      std::memcpy(elements + i * bytes, &lanes[i], bytes);
  });
}

Bits *Program::allocate() { return storage.emplace_back(lanes).data(); }

Bits *Program::define(Value value) {
  if (!getWidth(value.getType()))
    return nullptr;
  return registers[value] = allocate();
}

Bits *Program::lookup(Value value) {
  if (Bits *known = registers.lookup(value))
    return known;
  TypedAttr scalar = getScalar(value);
  Bits *result = scalar ? define(value) : nullptr;
  if (result)
    std::fill_n(result, lanes, getBits(scalar));
  return result;
}

/// A step that sets each lane of `result` to `function(lane)`.
template <typename Function> static auto map(Bits *result, Function function) {
  return [=](int64_t count) {
    for (int64_t i = 0; i < count; ++i)
      result[i] = function(i);
    return true;
  };
}

/// Likewise, for a function that gives nothing where it is undefined.
template <typename Function>
static auto mapPartial(Bits *result, Bits mask, Function function) {
  return [=](int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      std::optional<Bits> bits = function(i);
      if (!bits)
        return false;
      result[i] = *bits & mask;
    }
    return true;
  };
}

static std::optional<Bits> toInteger(double value, unsigned width,
                                     bool isSigned) {
  value = std::trunc(value);
  double end = std::ldexp(1, static_cast<int>(width - isSigned));
  if (!(value >= (isSigned ? -end : 0) && value < end))
    return std::nullopt;
  return isSigned ? static_cast<Bits>(static_cast<int64_t>(value))
                  : static_cast<Bits>(value);
}

Program::Step Program::compileExtract(tensor::ExtractOp op, Bits *result) {
  ElementsAttr source = getConstant(op.getTensor());
  if (!source)
    return nullptr;
  FailureOr<ConstantData> data = ConstantData::get(source);
  SmallVector<std::pair<const Bits *, Bits>> axes;
  for (auto [index, extent] :
       llvm::zip_equal(op.getIndices(), source.getShapedType().getShape())) {
    axes.emplace_back(lookup(index), extent);
    if (!axes.back().first)
      return nullptr;
  }
  if (failed(data))
    return nullptr;
  return [=, type = op.getType(), offsets = allocate()](int64_t count) {
    std::fill_n(offsets, count, 0);
    for (auto [indices, extent] : axes) {
      for (int64_t i = 0; i < count; ++i) {
        if (indices[i] >= extent)
          return false;
        offsets[i] = offsets[i] * extent + indices[i];
      }
    }
    gather(*data, type, 0, offsets, result, count);
    return true;
  };
}

Program::Step Program::compile(Operation *op, Bits *result) {
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return compileExtract(extract, result);
  SmallVector<const Bits *> operands;
  for (Value operand : op->getOperands())
    operands.push_back(lookup(operand));
  if (operands.empty() || llvm::is_contained(operands, nullptr))
    return nullptr;

  // A unary op ignores its second operand.
  const Bits *a = operands.front(), *last = operands.back();
  const Bits *b = operands.size() > 1 ? operands[1] : a;
  Type inType = op->getOperand(0).getType(), outType = op->getResultTypes()[0];
  unsigned inWidth = getWidth(inType), outWidth = getWidth(outType);
  std::optional<FloatFormat> in = FloatFormat::get(inType);
  std::optional<FloatFormat> out = FloatFormat::get(outType);

  if (isa<arith::SelectOp>(op))
    return map(result, [=](int64_t i) { return a[i] ? b[i] : last[i]; });
  if (IntegerFunction function = getIntegerFunction(op))
    return mapPartial(result, getMask(outType), [=](int64_t i) {
      return function({a[i], b[i], llvm::SignExtend64(a[i], inWidth),
                       llvm::SignExtend64(b[i], inWidth), inWidth});
    });
  if (isa<arith::UIToFPOp>(op) && out)
    return map(result, [=, to = *out](int64_t i) {
      return to.encodeInteger(a[i], /*negative=*/false);
    });
  if (isa<arith::SIToFPOp>(op) && out)
    return map(result, [=, to = *out](int64_t i) {
      int64_t value = llvm::SignExtend64(a[i], inWidth);
      return to.encodeInteger(value < 0 ? -static_cast<Bits>(value) : value,
                              value < 0);
    });
  if (!in)
    return nullptr;

  FloatFormat from = *in;
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return mapPartial(result, getMask(outType),
                      [=, isSigned = isa<arith::FPToSIOp>(op)](int64_t i) {
                        return toInteger(from.decode(a[i]), outWidth, isSigned);
                      });
  if (isa<math::FmaOp>(op))
    return map(result, [=](int64_t i) {
      double x = from.decode(a[i]), y = from.decode(b[i]);
      double z = from.decode(last[i]);
      return from.encode(inWidth == 32 ? std::fma(static_cast<float>(x),
                                                  static_cast<float>(y),
                                                  static_cast<float>(z))
                                       : std::fma(x, y, z));
    });
  FloatFunction function = getFloatFunction(op);
  if (function && out)
    return map(result, [=, to = *out](int64_t i) {
      return to.encode(function(from.decode(a[i]), from.decode(b[i])));
    });
  if (function && outType.isInteger(1))
    return map(result, [=](int64_t i) {
      return function(from.decode(a[i]), from.decode(b[i])) != 0;
    });
  return nullptr;
}

LogicalResult Program::append(Operation *op) {
  // `lookup` finds constants, wherever they stand.
  if (isa<arith::ConstantOp>(op))
    return success();
  Bits *result = op->getNumResults() == 1 ? define(op->getResult(0)) : nullptr;
  Step step = result ? compile(op, result) : nullptr;
  if (!step)
    return failure();
  steps.push_back(std::move(step));
  return success();
}

LogicalResult Program::run(int64_t count) const {
  for (const Step &step : steps)
    if (!step(count))
      return failure();
  return success();
}
