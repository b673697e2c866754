//===- ONNXBase.td - The ONNX dialect and its types -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_ONNX_ONNXBASE_TD
#define ONNXCC_DIALECT_ONNX_ONNXBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def ONNX_Dialect : Dialect {
  let name = "onnx";
  let cppNamespace = "::onnxcc::onnx";
  let summary = "ONNX graphs, as imported and in their current form";
  let useDefaultTypePrinterParser = 1;
}

class ONNX_Op<string mnemonic, list<Trait> traits = []>
    : Op<ONNX_Dialect, mnemonic, traits>;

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
