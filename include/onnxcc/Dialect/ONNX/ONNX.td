//===- ONNX.td - The ops that stand for no single operator ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_ONNX_ONNX_TD
#define ONNXCC_DIALECT_ONNX_ONNX_TD

include "onnxcc/Dialect/ONNX/ONNXBase.td"

def ONNX_NodeOp : ONNX_Op<"node"> {
  let summary = "A node of any operator, as the file has it";
  let description = [{
    `version` is the opset that the enclosing model or function imports for
    `domain`, which is empty for the default one. `node_attrs` holds the node's
    attributes, except that each graph is a region, named by `region_names`.
    A skipped input is an `onnx.none`, and a skipped output has type `none`.
    Its effects are unknown, since any node may draw random numbers.

    ```mlir
    %y = onnx.node "LeakyRelu" opset 16 (%x) attrs {alpha = 0.1 : f32}
        : (tensor<4xf32>) -> !onnx.unknown
    ```
  }];
  let arguments = (ins
    StrAttr:$op_type,
    DefaultValuedStrAttr<StrAttr, "">:$domain,
    DefaultValuedStrAttr<StrAttr, "">:$overload,
    I64Attr:$version,
    DefaultValuedAttr<DictionaryAttr, "{}">:$node_attrs,
    DefaultValuedAttr<StrArrayAttr, "{}">:$region_names,
    Variadic<AnyType>:$inputs);
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region VariadicRegion<SizedRegion<1>>:$graphs);
  let assemblyFormat = [{
    $op_type (`domain` $domain^)? (`overload` $overload^)? `opset` $version
    ` ` `(` $inputs `)` (`attrs` $node_attrs^)?
    (`graphs` $region_names^ $graphs)? attr-dict
    `:` functional-type($inputs, $outputs)
  }];
  let hasVerifier = 1;
}

def ONNX_ConstantOp : ONNX_Op<"constant", [
    Pure, ConstantLike, AllTypesMatch<["value", "result"]>]> {
  let summary = "An initializer, or a folded value";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs AnyStaticShapeTensor:$result);
  let builders = [OpBuilder<(ins "::mlir::ElementsAttr":$value), [{
    build($_builder, $_state, value.getType(), value);
  }]>];
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def ONNX_NoneOp : ONNX_Op<"none", [Pure]> {
  let summary = "Takes the place of a skipped optional input";
  let results = (outs NoneType:$result);
  let builders = [OpBuilder<(ins), [{
    $_state.addTypes($_builder.getNoneType());
  }]>];
  let assemblyFormat = "attr-dict";
}

def ONNX_CheckOp : ONNX_Op<"check", [MemoryEffects<[MemWrite]>]> {
  let summary = "A condition that a model states about its inputs";
  let description = [{
    The model is refused if the condition is known to be false, and otherwise
    a call ends unless it holds. In the message, `{0}`, `{1}`, ... stand for
    the values, which are integers.
  }];
  let arguments = (ins 0DTensorOf<[I1]>:$condition, StrAttr:$message,
                       Variadic<0DTensorOf<[I64]>>:$values);
  let assemblyFormat = [{
    $condition `,` $message (`(` $values^ `:` type($values) `)`)? attr-dict
    `:` type($condition)
  }];
}

def ONNX_DequantizeBlocksOp : ONNX_Op<"DequantizeBlocks", [ONNX_TypedOperator]> {
  let summary = "A matrix of weights whose rows are quantized in blocks";
  let description = [{
    No operator of the standard takes packed bytes. `bytes` is `uint8` of shape
    `[N, blocks, block size * bits / 8]`, with a byte's first element in its
    lowest bits. `scales` and `zeros` are `float` of shape `[N, blocks]`. The
    result is `float` of shape `[N, columns]`, and holds `(q - zero) * scale`.
    With `integer_products`, what multiplies it may be rounded to 8 bits. With a
    `codebook`, `q` is what a field of 4 bits stands for: as `float4e2m1` (1), or
    as bitsandbytes' FP4 (2) or NF4 (3).
  }];
  let arguments = (ins ONNX_TensorOf<[Uint8]>:$bytes,
                       ONNX_TensorOf<[Float]>:$scales,
                       ONNX_TensorOf<[Float]>:$zeros,
                       I64Attr:$bits, I64Attr:$columns,
                       I64Attr:$integer_products,
                       DefaultValuedOptionalAttr<I64Attr, "0">:$codebook);
  let results = (outs ONNX_TensorOf<[Float]>);
}

def ONNX_AppendOp : ONNX_Op<"Append", [ONNX_TypedOperator]> {
  let summary = "Adds rows to a cache of keys or values";
  let description = [{
    `past` is `[batch, heads, rows, width]`, and `update` the same with other
    rows. The result has `length` rows: for batch `b`, those of `past`, then
    zeros, with `update` in their place from `starts[b]` on. If `past` is an input
    and the result an output, the caller may give both the same memory.

    With `used`, a sequence ends with its update. The rows after that are zeros,
    except that those from `used` on stay as they are if the memory is shared.
  }];
  let arguments = (ins ONNX_TensorOf<[Bool, Floats, Integers]>:$past,
                       ONNX_TensorOf<[Bool, Floats, Integers]>:$update,
                       ONNX_TensorOf<[Int64]>:$starts,
                       ONNX_TensorOf<[Int64]>:$length,
                       Optional<ONNX_TensorOf<[Int64]>>:$used);
  let results = (outs ONNX_TensorOf<[Bool, Floats, Integers]>);
}

def ONNX_NarrowOp : ONNX_Op<"Narrow", [ONNX_TypedOperator]> {
  let summary = "Gives floats a 16-bit type without rounding them";
  let description = [{
    Activations of `float16` and `bfloat16` are computed as `float`, and round
    only where they are stored or a Cast says so. This is how an expansion gives
    its `float` result the type that the node has. `to` is as in Cast.
  }];
  let arguments = (ins ONNX_TensorOf<[Float]>:$input, I64Attr:$to);
  let results = (outs ONNX_TensorOf<[Bfloat16, Float16]>);
}

def ONNX_TokenizeOp : ONNX_Op<"Tokenize", [ONNX_TypedOperator]> {
  let summary = "Finds the tokens of each string";
  let description = [{
    The result has a further axis, filled up with `padding`. A token is a match of
    the one pattern or, if they `separates`, what lies between the matches of each
    in turn. Matches are the leftmost and longest. Tokens of fewer characters than
    `shortest` are dropped. With `marks`, the characters 2 and 3 stand around them.
  }];
  let arguments = (ins ONNX_TensorOf<[String]>:$input, StrArrayAttr:$patterns,
                       I64Attr:$separates, I64Attr:$shortest, I64Attr:$marks,
                       StrAttr:$padding);
  let results = (outs ONNX_TensorOf<[String]>);
}

def ONNX_HashOp : ONNX_Op<"Hash", [ONNX_TypedOperator]> {
  let summary = "The 32-bit MurmurHash3 of the bytes of each element";
  let arguments = (ins ONNX_TensorOf<[Elements]>:$input, I64Attr:$seed);
  let results = (outs ONNX_TensorOf<[Uint32]>);
}

def ONNX_ComplexOp : ONNX_Op<"Complex", [ONNX_TypedOperator]> {
  let summary = "Complex numbers from their parts, which broadcast";
  let arguments = (ins ONNX_TensorOf<[Double, Float]>:$real,
                       ONNX_TensorOf<[Double, Float]>:$imaginary);
  let results = (outs ONNX_TensorOf<[Complex128, Complex64]>);
}

def ONNX_PartOp : ONNX_Op<"Part", [ONNX_TypedOperator]> {
  let summary = "The real or the imaginary parts of complex numbers";
  let arguments = (ins ONNX_TensorOf<[Complex128, Complex64]>:$input,
                       I64Attr:$imaginary);
  let results = (outs ONNX_TensorOf<[Double, Float]>);
}

def ONNX_FourierOp : ONNX_Op<"Fourier", [ONNX_TypedOperator]> {
  let summary = "The discrete Fourier transform of each row, in n log n steps";
  let description = [{
    `input` and the result are `[rows, length, 2]`. With `inverse`, the exponents
    are positive. Neither direction scales.
  }];
  let arguments = (ins ONNX_TensorOf<[Double]>:$input, I64Attr:$inverse);
  let results = (outs ONNX_TensorOf<[Double]>);
}

def ONNX_RankOp : ONNX_Op<"Rank", [ONNX_TypedOperator]> {
  let summary = "The rank of a tensor, which may be known only at run time";
  let arguments = (ins ONNX_TensorOf<[Elements]>:$input);
  let results = (outs ONNX_TensorOf<[Int64]>);
}

def ONNX_RankedOp : ONNX_Op<"Ranked", [ONNX_TypedOperator]> {
  let summary = "An unranked tensor as one of a given rank";
  let description = [{
    A call ends unless `input` has that rank. Besides this op and `onnx.Rank`,
    only the terminators of an If and of the model take an unranked tensor.
  }];
  let arguments = (ins ONNX_TensorOf<[Elements]>:$input, I64Attr:$rank);
  let results = (outs ONNX_TensorOf<[Elements]>);
}

def ONNX_YieldOp : ONNX_Op<"yield", [Pure, Terminator]> {
  let summary = "The outputs of a subgraph";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
  let hasVerifier = 1;
}

#endif // ONNXCC_DIALECT_ONNX_ONNX_TD
