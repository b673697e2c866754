//===- Constraints.td - Type constraints of the typed ops -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_ONNX_CONSTRAINTS_TD
#define ONNXCC_DIALECT_ONNX_CONSTRAINTS_TD

include "mlir/IR/OpBase.td"

/// A set of element types, with a bit for each `TensorProto.DataType` code.
class ONNX_Elements<string text, int mask> {
  string summary = text;
  int codes = mask;
}

class ONNX_Element<int dataType>
    : ONNX_Elements<!tolower(NAME), !shl(1, dataType)>;

class ONNX_Union<list<ONNX_Elements> sets,
                 string text = !interleave(!foreach(x, sets, x.summary), " or ")>
    : ONNX_Elements<text, !foldl(0, sets, mask, x, !or(mask, x.codes))>;

def Float : ONNX_Element<1>;
def Uint8 : ONNX_Element<2>;
def Int8 : ONNX_Element<3>;
def Uint16 : ONNX_Element<4>;
def Int16 : ONNX_Element<5>;
def Int32 : ONNX_Element<6>;
def Int64 : ONNX_Element<7>;
def String : ONNX_Element<8>;
def Bool : ONNX_Element<9>;
def Float16 : ONNX_Element<10>;
def Double : ONNX_Element<11>;
def Uint32 : ONNX_Element<12>;
def Uint64 : ONNX_Element<13>;
def Complex64 : ONNX_Element<14>;
def Complex128 : ONNX_Element<15>;
def Bfloat16 : ONNX_Element<16>;
def Float8e4m3fn : ONNX_Element<17>;
def Float8e4m3fnuz : ONNX_Element<18>;
def Float8e5m2 : ONNX_Element<19>;
def Float8e5m2fnuz : ONNX_Element<20>;
def Uint4 : ONNX_Element<21>;
def Int4 : ONNX_Element<22>;
def Float4e2m1 : ONNX_Element<23>;
def Float8e8m0 : ONNX_Element<24>;
def Uint2 : ONNX_Element<25>;
def Int2 : ONNX_Element<26>;
def Float6e2m3 : ONNX_Element<27>;
def Float6e3m2 : ONNX_Element<28>;

def Floats : ONNX_Union<[
    Float4e2m1, Float6e2m3, Float6e3m2, Float8e4m3fn, Float8e4m3fnuz, Float8e5m2,
    Float8e5m2fnuz, Float8e8m0, Bfloat16, Float16, Float, Double], "any float">;
def Integers : ONNX_Union<[
    Int2, Int4, Int8, Int16, Int32, Int64,
    Uint2, Uint4, Uint8, Uint16, Uint32, Uint64], "any integer">;
def Numbers : ONNX_Union<[
    Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64,
    Float16, Float, Double], "8- to 64-bit integer or float16 or float or double">;
def Elements : ONNX_Union<[
    Floats, Integers, Bool, String, Complex64, Complex128], "any type">;

/// Until `--legalize` has run, any value may be `!onnx.unknown`.
class ONNX_Value<string test, string text>
    : Type<Or<[CPred<"::llvm::isa<::onnxcc::onnx::UnknownType>($_self)">,
               CPred<"::onnxcc::onnx::" # test>]>, text>;

class ONNX_Container<string test, string text, ONNX_Elements set>
    : ONNX_Value<test # "($_self, " # set.codes # ")", text # set.summary>;

class ONNX_TensorOf<list<ONNX_Elements> sets>
    : ONNX_Container<"isTensorOf", "tensor of ", ONNX_Union<sets>>;
class ONNX_SequenceOf<list<ONNX_Elements> sets>
    : ONNX_Container<"isSequenceOf", "sequence of ", ONNX_Union<sets>>;
class ONNX_MapOf<list<ONNX_Elements> sets>
    : ONNX_Container<"isMapOf", "map to ", ONNX_Union<sets>>;
def ONNX_Maps : ONNX_Value<"isSequenceOfMaps($_self)", "sequence of maps">;
def ONNX_AnyValue
    : ONNX_Value<"isValueType($_self)", "tensor, sequence, optional or map">;

class ONNX_OrNone<Type type>
    : Type<Or<[NoneType.predicate, type.predicate]>, type.summary # ", or none">;

/// The operands and results, by position, that share one of the schema's type
/// variables.
class ONNX_OneType<string names, list<int> operands, list<int> results>
    : PredOpTrait<"all of {" # names # "} have one type, shapes aside",
        CPred<"::onnxcc::onnx::haveOneType({" # !interleave(
            !listconcat(!foreach(i, operands, "getODSOperands(" # i # ")"),
                        !foreach(i, results, "getODSResults(" # i # ")")),
            ", ") # "})">>;

class ONNX_MinOperands<int count>
    : PredOpTrait<"it has at least " # count # " operands",
                  CPred<"$_op.getNumOperands() >= " # count>>;
class ONNX_MinResults<int count>
    : PredOpTrait<"it has at least " # count # " results",
                  CPred<"$_op.getNumResults() >= " # count>>;

#endif // ONNXCC_DIALECT_ONNX_CONSTRAINTS_TD
