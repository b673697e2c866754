//===- ONNXBase.td - The ONNX dialect and its types -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_ONNX_ONNXBASE_TD
#define ONNXCC_DIALECT_ONNX_ONNXBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "onnxcc/Dialect/ONNX/Constraints.td"

def ONNX_Dialect : Dialect {
  let name = "onnx";
  let cppNamespace = "::onnxcc::onnx";
  let summary = "ONNX graphs, as imported and in their current form";
  let useDefaultTypePrinterParser = 1;
  // With hundreds of ops, code generated for each one dominates the build. So
  // they have no properties, and share one parser, one printer and one model of
  // their effects.
  let usePropertiesForAttributes = 0;
  let hasOperationInterfaceFallback = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let extraClassDeclaration = [{
    std::optional<ParseOpHook>
    getParseOperationHook(::llvm::StringRef name) const override;
    ::llvm::unique_function<void(::mlir::Operation *, ::mlir::OpAsmPrinter &)>
    getOperationPrinter(::mlir::Operation *op) const override;
  }];
}

class ONNX_Op<string mnemonic, list<Trait> traits = []>
    : Op<ONNX_Dialect, mnemonic, traits>;

class ONNX_Trait<string name> : NativeOpTrait<name> {
  let cppNamespace = "::onnxcc::onnx";
}

/// Verifies by the op's shape rule, and has no effects but for the next trait's.
def ONNX_TypedOperator : ONNX_Trait<"TypedOperator">;
def ONNX_DrawsRandomNumbers : ONNX_Trait<"DrawsRandomNumbers">;

/// The current form of a standard operator. It has every operand and result:
/// one that the node skips has type `none`.
class ONNX_Operator<string name, list<Trait> traits>
    : ONNX_Op<name, !listconcat(traits, [ONNX_TypedOperator])> {
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::mlir::TypeRange":$results,
                                 "::mlir::ValueRange":$operands), [{
    $_state.addTypes(results);
    $_state.addOperands(operands);
  }]>];
}

/// An attribute whose accessor gives a plain C++ value.
class ONNX_Attr<Attr base, string result, string convert>
    : Attr<base.predicate, base.summary> {
  let storageType = base.storageType;
  let constBuilderCall = base.constBuilderCall;
  let returnType = result;
  let convertFromStorage = convert;
}

def ONNX_Int : ONNX_Attr<I64Attr, "int64_t", "$_self.getInt()">;
def ONNX_Float : ONNX_Attr<F32Attr, "double", "$_self.getValueAsDouble()">;
defvar ONNX_String = StrAttr;
defvar ONNX_Ints = DenseI64ArrayAttr;
defvar ONNX_Floats = DenseF32ArrayAttr;
defvar ONNX_Strings = StrArrayAttr;
def ONNX_TensorAttr
    : ElementsAttrBase<CPred<"::onnxcc::onnx::isTensorAttr($_self)">,
                       "dense tensor of one of the standard's element types">;
def ONNX_TypeAttr : TypeAttrOf<ONNX_AnyValue>;

class ONNX_Default<Attr attr, string value>
    : DefaultValuedOptionalAttr<attr, value>;

class ONNX_Type<string name, string keyword> : TypeDef<ONNX_Dialect, name> {
  let mnemonic = keyword;
}

def ONNX_UnknownType : ONNX_Type<"Unknown", "unknown"> {
  let summary = "a type that is not inferred yet";
}

def ONNX_StringType : ONNX_Type<"String", "string"> {
  let summary = "the element of a string tensor";
}

def ONNX_SequenceType : ONNX_Type<"Sequence", "sequence"> {
  let summary = "a sequence of values of one type";
  let parameters = (ins "::mlir::Type":$elementType);
  let assemblyFormat = "`<` $elementType `>`";
}

def ONNX_OptionalType : ONNX_Type<"Optional", "optional"> {
  let summary = "a value that may be absent at run time";
  let parameters = (ins "::mlir::Type":$elementType);
  let assemblyFormat = "`<` $elementType `>`";
}

def ONNX_MapType : ONNX_Type<"Map", "map"> {
  let summary = "a map from integers or strings to values of one type";
  let parameters = (ins "::mlir::Type":$keyType, "::mlir::Type":$valueType);
  let assemblyFormat = "`<` $keyType `,` $valueType `>`";
}

#endif // ONNXCC_DIALECT_ONNX_ONNXBASE_TD
