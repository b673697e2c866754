//===- ONNX.cpp - The ONNX dialect ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/ONNX/ONNX.h"

#include "Registration.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace onnxcc::onnx;

#include "onnxcc/Dialect/ONNX/ONNXDialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "onnxcc/Dialect/ONNX/ONNXTypes.cpp.inc"

#define GET_OP_CLASSES
#include "onnxcc/Dialect/ONNX/ONNXOps.cpp.inc"

void ONNXDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "onnxcc/Dialect/ONNX/ONNXTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "onnxcc/Dialect/ONNX/ONNXOps.cpp.inc"
      >();
#define ONNXCC_OP_FAMILY(Name) register##Name##Ops(*this);
#include "onnxcc/Dialect/ONNX/Ops/Families.def"
}

/// Parses `(operands) {attributes} (regions) : type`, the form of typed ops.
static ParseResult parseOperator(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  auto parseRegion = [&] { return parser.parseRegion(*state.addRegion()); };
  FunctionType type;
  if (parser.parseOperandList(operands, AsmParser::Delimiter::Paren) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::OptionalParen,
                                     parseRegion) ||
      parser.parseColonType(type))
    return failure();
  state.addTypes(type.getResults());
  return parser.resolveOperands(operands, type.getInputs(), parser.getNameLoc(),
                                state.operands);
}

static void printOperator(Operation *op, OpAsmPrinter &printer) {
  printer << '(' << op->getOperands() << ')';
  printer.printOptionalAttrDict(op->getAttrs());
  if (op->getNumRegions()) {
    printer << " (";
    llvm::interleaveComma(op->getRegions(), printer,
                          [&](Region &region) { printer.printRegion(region); });
    printer << ')';
  }
  printer << " : ";
  printer.printFunctionalType(op);
}

std::optional<Dialect::ParseOpHook>
ONNXDialect::getParseOperationHook(StringRef name) const {
  if (!RegisteredOperationName::lookup(name, getContext()))
    return std::nullopt;
  return ParseOpHook(parseOperator);
}

llvm::unique_function<void(Operation *, OpAsmPrinter &)>
ONNXDialect::getOperationPrinter(Operation *op) const {
  return printOperator;
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }
