//===- Text.cpp - Shape rules for operators on text -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/Ops/Text.h"
#include "onnxcc/Frontend/Regex/Regex.h"
#include "onnxcc/Support/Text.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

static LogicalResult inferConcat(StringConcatOp op, Inference &s) {
  Facts x = s.get(op.getX());
  return s.setResult(s.broadcast(x.shape, s.get(op.getY()).shape),
                     x.elementType);
}

static LogicalResult inferMatch(RegexFullMatchOp op, Inference &s) {
  StringRef pattern = op.getPattern().value_or("");
  llvm::Expected<RegexProgram> program = compileRegex(pattern);
  if (!program)
    return s.error() << "pattern is " << quote(pattern) << ": "
                     << toString(program.takeError());
  s.setPlan(*program);
  return s.setResult(s.get(op.getX()).shape, Builder(op).getI1Type());
}

static LogicalResult inferSplit(StringSplitOp op, Inference &s) {
  Facts x = s.get(op.getX());
  (void)s.setResult(x.shape, Builder(op).getI64Type(), 1);
  x.shape.push_back(s.createExtent());
  return s.setResult(x.shape, x.elementType);
}

static LogicalResult inferNormalizer(StringNormalizerOp op, Inference &s) {
  Facts x = s.get(op.getX());
  if (failed(s.checkRank(x, "X", 1, 2)) ||
      failed(s.checkChoice(op.getCaseChangeAction(), "case_change_action",
                           {"NONE", "LOWER", "UPPER"})))
    return failure();
  if (std::string locale = op.getLocale().value_or("").lower();
      llvm::is_contained({"az", "tr", "turkish"},
                         StringRef(locale).take_while(llvm::isAlpha)))
    return s.error() << "locale has its own rules for the letter i, which are "
                        "not supported";
  if (x.rank() == 2)
    s.require(x.shape[0] == 1, "X has {0} rows, expected 1", {x.shape[0]});
  x.shape.back() = s.createExtent();
  return s.setResult(x.shape, x.elementType);
}

/// The plan has the programs of all patterns, one after the other.
static LogicalResult inferTokenize(TokenizeOp op, Inference &s) {
  RegexProgram programs;
  for (StringRef pattern : op.getPatterns().getAsValueRange<StringAttr>()) {
    llvm::Expected<RegexProgram> program = compileRegex(pattern);
    if (!program)
      return s.error() << "a pattern is " << quote(pattern) << ": "
                       << toString(program.takeError());
    llvm::append_range(programs, *program);
  }
  constexpr size_t maxSeparators = 1000;
  if (op.getPatterns().empty() ||
      op.getPatterns().size() > (op.getSeparates() ? maxSeparators : 1))
    return s.error() << "expected one pattern, or at most " << maxSeparators
                     << " separators";
  s.setPlan(programs);
  Facts x = s.get(op.getInput());
  x.shape.push_back(s.createExtent());
  return s.setResult(x.shape, x.elementType);
}

static LogicalResult inferHash(HashOp op, Inference &s) {
  Facts x = s.get(op.getInput());
  if (!isa<StringType>(x.elementType) &&
      !(x.elementType.isIntOrFloat() &&
        x.elementType.getIntOrFloatBitWidth() >= 32))
    return s.error() << "X has type " << describeType(x.elementType)
                     << ", expected strings, or numbers of 32 or 64 bits";
  return s.setResult(x.shape,
                     Builder(op).getIntegerType(32, /*isSigned=*/false));
}

void onnxcc::populateTextRules(ShapeRules &rules) {
  rules.add<HashOp, inferHash>();
  rules.add<TokenizeOp, inferTokenize>();
  rules.add<RegexFullMatchOp, inferMatch>();
  rules.add<StringConcatOp, inferConcat>();
  rules.add<StringNormalizerOp, inferNormalizer>();
  rules.add<StringSplitOp, inferSplit>();
}
