//===- Text.cpp - Operators on strings ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Families.h"

#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Dialect/ONNX/Ops/Text.h"
#include "onnxcc/Frontend/Regex/Regex.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

static Scalar getCount(Lowering &l, const Tensor &x) {
  return l.index(product(x.shape));
}

Tensor onnxcc::to_linalg::convertText(Lowering &l, const Tensor &x,
                                      Type target) {
  bool parses = isa<StringType>(x.type);
  Type number = parses ? target : x.type, wide = l.b.getI64Type();
  if (isa<FloatType>(number))
    wide = l.b.getF64Type();
  else if (number.isUnsignedInteger(64))
    wide = number;
  Tensor y = l.empty(x.shape, parses ? wide : target);
  Scalar end = l.call(parses ? "onnxccParseNumbers" : "onnxccPrintNumbers",
                      parses ? x : l.convert(x, wide), y,
                      {getCount(l, x), getElementTypeCode(wide)});
  if (parses)
    l.check(end == getCount(l, x),
            "string {0} is not a number of type " + describeType(target), end);
  return y;
}

static void lowerConcat(StringConcatOp op, Lowering &l) {
  Shape shape = l.getResultShape();
  auto get = [&](Value operand) {
    return l.map(shape, l.broadcast(l.get(operand), shape));
  };
  Tensor y = l.empty(shape, l.getResultType());
  l.call("onnxccConcatStrings", {get(op.getX()), get(op.getY())}, y,
         getCount(l, y));
  l.setResult(y);
}

/// The plan's steps, and their number.
static std::pair<Tensor, int64_t> getProgram(Lowering &l) {
  SmallVector<int32_t> words;
  for (OnnxccRegexStep step : l.getPlan<RegexProgram>())
    words.append({step.kind, step.first, step.second});
  return {l.getConstant<int32_t>(words, l.b.getI32Type()), words.size() / 3};
}

static void lowerMatch(RegexFullMatchOp op, Lowering &l) {
  auto [program, numSteps] = getProgram(l);
  Tensor x = l.get(op.getX()), y = l.empty(x.shape, l.b.getI8Type());
  l.call("onnxccMatchStrings", {x, program}, y, {getCount(l, x), numSteps});
  l.setResult(y);
}

static void lowerTokenize(TokenizeOp op, Lowering &l) {
  std::pair<Tensor, int64_t> program = getProgram(l);
  Tensor x = l.get(op.getInput()), y;
  auto tokenize = [&](Dim width) {
    y = l.empty({product(x.shape) * width}, x.type);
    return l.call("onnxccTokenize", {x, program.first}, y,
                  {getCount(l, x), l.index(width), program.second,
                   op.getSeparatesAttr().getInt(),
                   op.getShortestAttr().getInt(), op.getMarksAttr().getInt(),
                   l.getNumber(op.getPadding())});
  };
  Dim width = l.getResultShape().back();
  l.define(width, tokenize(0).toIndex());
  tokenize(width);
  l.setResult(y);
}

static void lowerHash(HashOp op, Lowering &l) {
  Tensor x = l.get(op.getInput()), y = l.empty(x.shape, l.getResultType());
  l.call(
      "onnxccHash", x, y,
      {getCount(l, x), getElementTypeCode(x.type), op.getSeedAttr().getInt()});
  l.setResult(y);
}

static void lowerSplit(StringSplitOp op, Lowering &l) {
  Tensor x = l.get(op.getX());
  std::array<Tensor, 2> results;
  auto split = [&](Dim width) {
    results = {l.empty({product(x.shape) * width}, x.type),
               l.empty(x.shape, l.b.getI64Type())};
    return l.call("onnxccSplitStrings", x, results,
                  {getCount(l, x), l.index(width),
                   l.getNumber(op.getDelimiter().value_or("")),
                   op.getMaxsplit().value_or(-1)});
  };
  Dim width = l.getResultShape().back();
  l.define(width, split(0).toIndex());
  split(width);
  l.setResult(results[0], 0);
  l.setResult(results[1], 1);
}

static Tensor changeCase(Lowering &l, const Tensor &x, bool toUpper) {
  Tensor y = l.empty(x.shape, x.type);
  l.call("onnxccChangeCase", x, y, {getCount(l, x), int{toUpper}});
  return y;
}

static void lowerNormalizer(StringNormalizerOp op, Lowering &l) {
  Tensor x = l.get(op.getX());
  Dim length = x.shape.back();
  x = l.reshape(x, {length});
  Tensor stops = l.getConstant<StringRef>(
      llvm::to_vector(op.getStopwords().getAsValueRange<StringAttr>()), x.type);
  auto fold = [&](const Tensor &words) {
    return op.getIsCaseSensitive() ? words : changeCase(l, words, false);
  };
  Tensor positions = l.empty({length}, l.b.getI64Type());
  Scalar count = l.call("onnxccFindOthers", {fold(x), fold(stops)}, positions,
                        {getCount(l, x), getCount(l, stops)})
                     .toIndex();

  // If nothing is left, the result is one empty string.
  Dim width = l.getResultShape().back();
  l.define(width, max(count, 1));
  auto pick = [&](Lowering::Buffers in, Lowering::Buffers out) {
    l.forRange(0, count, {}, [&](Scalar i, Scalars) {
      out[0].store(in[0].load(in[1].load(i)), i);
      return Lowering::State();
    });
  };
  Tensor y = l.sequential({x, positions},
                          l.fill({width}, l.constant(0, x.type)), pick)[0];
  StringRef action = op.getCaseChangeAction();
  l.setResult(action == "NONE" ? y : changeCase(l, y, action == "UPPER"));
}

void onnxcc::to_linalg::populateTextLowerings(Lowerings &table) {
  table.add(lowerConcat);
  table.add(lowerHash);
  table.add(lowerMatch);
  table.add(lowerNormalizer);
  table.add(lowerSplit);
  table.add(lowerTokenize);
}
