//===- Kernel.cpp - The kernel dialect ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Kernel/Kernel.h"

#include "onnxcc/Support/Codebooks.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace onnxcc::kernel;

#include "onnxcc/Dialect/Kernel/KernelDialect.cpp.inc"

static ParseResult parseParameters(AsmParser &parser, StringAttr &generator,
                                   SmallVector<NamedAttribute> &parameters) {
  Builder &b = parser.getBuilder();
  StringRef name;
  if (parser.parseKeyword(&name))
    return failure();
  generator = b.getStringAttr(name);
  while (succeeded(parser.parseOptionalComma())) {
    if (parser.parseKeyword(&name))
      return failure();
    SmallVector<int64_t> numbers;
    auto parseNumber = [&] {
      return parser.parseInteger(numbers.emplace_back());
    };
    Attribute value = b.getUnitAttr();
    if (succeeded(parser.parseOptionalEqual())) {
      if (failed(parser.parseOptionalLSquare())) {
        if (parseNumber())
          return failure();
        value = b.getI64IntegerAttr(numbers.front());
      } else {
        if (parser.parseCommaSeparatedList(parseNumber) ||
            parser.parseRSquare())
          return failure();
        value = b.getDenseI64ArrayAttr(numbers);
      }
    }
    parameters.emplace_back(name, value);
  }
  return success();
}

static void printParameters(AsmPrinter &printer, StringAttr generator,
                            ArrayRef<NamedAttribute> parameters) {
  printer << generator.getValue();
  for (NamedAttribute parameter : parameters) {
    printer << ", " << parameter.getName().getValue();
    if (auto number = dyn_cast<IntegerAttr>(parameter.getValue())) {
      printer << " = " << number.getInt();
    } else if (auto list = dyn_cast<DenseI64ArrayAttr>(parameter.getValue())) {
      printer << " = ";
      list.print(printer);
    }
  }
}

static LogicalResult
verifyParameters(function_ref<InFlightDiagnostic()> emitError,
                 ArrayRef<NamedAttribute> parameters) {
  if (std::optional<NamedAttribute> twice =
          NamedAttrList(parameters).findDuplicate())
    return emitError() << "parameter " << twice->getName() << " is given twice";
  return success();
}

#define GET_ATTRDEF_CLASSES
#include "onnxcc/Dialect/Kernel/KernelAttributes.cpp.inc"

LogicalResult ScheduleAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                   StringAttr,
                                   ArrayRef<NamedAttribute> parameters) {
  return verifyParameters(emitError, parameters);
}

LogicalResult PackingAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                  StringAttr,
                                  ArrayRef<NamedAttribute> parameters) {
  return verifyParameters(emitError, parameters);
}

#define GET_OP_CLASSES
#include "onnxcc/Dialect/Kernel/KernelOps.cpp.inc"

void KernelDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "onnxcc/Dialect/Kernel/KernelAttributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "onnxcc/Dialect/Kernel/KernelOps.cpp.inc"
      >();
}

LogicalResult CheckOp::canonicalize(CheckOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

LogicalResult CheckOp::verify() {
  if ((*this)->getParentOfType<linalg::LinalgOp>() ||
      (*this)->getParentOfType<affine::AffineParallelOp>())
    return emitOpError("cannot end a call from a linalg op or a parallel loop");
  for (StringRef rest = getMessage(); rest.contains('{');) {
    rest = rest.split('{').second;
    size_t number = 0;
    if (!rest.consume_front("{") &&
        (rest.consumeInteger(10, number) || !rest.consume_front("}") ||
         number >= getValues().size()))
      return emitOpError("has a brace in its message that names none of its ")
             << getValues().size() << " values";
  }
  return success();
}

static Type getBufferType(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  return MemRefType::get(type.getShape(), type.getElementType());
}

void LoopsOp::build(OpBuilder &builder, OperationState &state,
                    ValueRange inputs, ValueRange inits,
                    function_ref<void(ValueRange, ValueRange)> buildBody) {
  build(builder, state, inits.getTypes(), inputs, inits,
        /*updates_input=*/false);
  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(state.regions.front().get());
  for (Value operand : state.operands)
    body->addArgument(getBufferType(operand.getType()), state.location);
  buildBody(body->getArguments().take_front(inputs.size()),
            body->getArguments().drop_front(inputs.size()));
  builder.setInsertionPointToEnd(body);
  YieldOp::create(builder, state.location);
}

LogicalResult LoopsOp::verify() {
  if (!llvm::all_of(getOperandTypes(), [](Type type) {
        return MemRefType::isValidElementType(getElementTypeOrSelf(type));
      }))
    return emitOpError("expects elements that a buffer can hold");
  if (getUpdatesInput() && (getInputs().empty() || getInits().empty()))
    return emitOpError("expects an input to update, and a result");
  if (!llvm::equal(getInits().getTypes(), getResultTypes()))
    return emitOpError("expects one result of the type of each init");
  if (!llvm::equal(llvm::map_range(getOperandTypes(), getBufferType),
                   getBody()->getArgumentTypes()))
    return emitOpError("expects one row-major memref for each operand");
  return success();
}

LogicalResult SplitOp::verify() {
  if (!llvm::equal(getBody()->getArgumentTypes(), getOperandTypes()))
    return emitOpError("expects its body to take two indices");
  auto isOutside = [&](Value value) {
    return !getRegion().isAncestor(value.getParentRegion());
  };
  for (auto memory : getOps<memref::AllocOp>())
    if (!memory.getType().getLayout().isIdentity() ||
        !llvm::all_of(memory.getOperands(), isOutside))
      return memory.emitOpError("must be row-major, with extents from outside");
  return success();
}

LogicalResult YieldOp::verify() {
  Operation *parent = (*this)->getParentOp();
  if (isa<LoopsOp, SplitOp>(parent))
    return getValues().empty()
               ? success()
               : emitOpError("of ") << parent->getName() << " takes no values";
  if (!llvm::equal(getOperandTypes(), parent->getResultTypes()))
    return emitOpError("expects one value of the type of each result");
  return success();
}

int64_t DequantizeOp::getBlockSize() {
  return getBytes().getType().getDimSize(2) * (8 / getBits());
}

LogicalResult DequantizeOp::verify() {
  if (getBits() != 2 && getBits() != 4 && getBits() != 8)
    return emitOpError("expects fields of 2, 4 or 8 bits");
  if (getCodebook() != 0 &&
      (getBits() != 4 || getIntegerProducts() ||
       onnxcc::getCodebook(static_cast<int64_t>(getCodebook())).empty()))
    return emitOpError(
        "expects a known codebook, for float products with 4 bits");
  ArrayRef<int64_t> blocks = getBytes().getType().getShape().drop_back();
  if (getScales().getType().getShape() != blocks ||
      getZeros().getType().getShape() != blocks)
    return emitOpError("expects a scale and a zero point for each block");
  if (getBlockSize() == 0 || getType().getDimSize(0) != blocks[0] ||
      llvm::divideCeilSigned(getType().getDimSize(1), getBlockSize()) !=
          blocks[1])
    return emitOpError("expects blocks that cover the rows of its result");
  return success();
}
