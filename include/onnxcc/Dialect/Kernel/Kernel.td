//===- Kernel.td - Groups of linalg ops, and what linalg cannot say -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_KERNEL_KERNEL_TD
#define ONNXCC_DIALECT_KERNEL_KERNEL_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kernel_Dialect : Dialect {
  let name = "kernel";
  let cppNamespace = "::onnxcc::kernel";
  let summary = "The few ops that stand beside linalg on tensors";
}

class Kernel_Op<string mnemonic, list<Trait> traits = []>
    : Op<Kernel_Dialect, mnemonic, traits>;

def Kernel_CheckOp : Kernel_Op<"check"> {
  let summary = "Ends the call with an error unless a condition holds";
  let description = [{
    In the message, `{0}`, `{1}`, ... stand for the values, and `{{` for a
    brace. A check may stand anywhere but in a linalg body or a parallel loop.
  }];
  let arguments = (ins I1:$condition, StrAttr:$message,
                       Variadic<AnyTypeOf<[Index, I64]>>:$values);
  let assemblyFormat = [{
    $condition `,` $message (`(` $values^ `:` type($values) `)`)? attr-dict
  }];
  let hasCanonicalizeMethod = 1;
}

def Kernel_LoopsOp : Kernel_Op<"loops", [
    AttrSizedOperandSegments, RecursiveMemoryEffects,
    SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "A sequential algorithm over the buffers of tensors";
  let description = [{
    For what linalg cannot say: sorting, scattering, scanning. The body gets
    one row-major memref for each input and then each init. It reads the
    former and writes the latter, which become the results. A result starts
    as a copy of its init, or undefined if that is a `tensor.empty`; one that
    nobody uses is working memory. The body may use scalars defined outside. With `updates_input`, it also works
    if its first input and its first result start at one address.
  }];
  let arguments = (ins Variadic<AnyRankedTensor>:$inputs,
                       Variadic<AnyRankedTensor>:$inits,
                       UnitAttr:$updates_input);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let builders = [OpBuilder<(ins "::mlir::ValueRange":$inputs,
      "::mlir::ValueRange":$inits,
      "::llvm::function_ref<void(::mlir::ValueRange inputs, "
      "::mlir::ValueRange outputs)>":$buildBody)>];
  let assemblyFormat = [{
    (`ins` `(` $inputs^ `:` type($inputs) `)`)?
    `outs` `(` $inits `:` type($inits) `)` $region attr-dict `->` type($results)
  }];
  let hasVerifier = 1;
}

def Kernel_GroupOp : Kernel_Op<"group", [RecursiveMemoryEffects, SingleBlock]> {
  let summary = "A fused group of ops on tensors";
  let description = [{
    The group becomes one function. Only the yielded tensors reach memory.
  }];
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$region attr-dict `:` type($results)";
}

def Kernel_YieldOp : Kernel_Op<"yield", [
    Pure, Terminator, ParentOneOf<["LoopsOp", "GroupOp"]>]> {
  let summary = "Ends the body of `kernel.loops` or `kernel.group`";
  let arguments = (ins Variadic<AnyRankedTensor>:$values);
  let builders = [OpBuilder<(ins), [{ /* Yields nothing. */ }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Kernel_DequantizeOp : Kernel_Op<"dequantize", [Pure]> {
  let summary = "Weights whose rows are quantized in blocks";
  let description = [{
    As `onnx.DequantizeBlocks`. A contraction reads such weights packed, and
    `--expand-weights` makes a generic of the op for any other use.
  }];
  let arguments = (ins AnyStaticShapeTensor:$bytes, AnyStaticShapeTensor:$scales,
                       AnyStaticShapeTensor:$zeros, I64Attr:$bits, UnitAttr:$integer_products);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

def Kernel_UnpackOp : Kernel_Op<"unpack", [Pure]> {
  let summary = "Stands for weights that are stored in packed form";
  let description = [{
    The source holds the result's elements in the order in which the
    contraction that uses it reads them. The op itself runs no code.

    With `winograd`, the source holds the transform of a convolution's filters
    for tiles of that many results, given for each parallel loop, and `direct`
    the filters themselves, for tiles that are not safe to transform. With
    `blocks`, the source holds quantized weights, as `Analysis/BlockLayout.h` describes.
  }];
  let arguments = (ins AnyStaticShapeTensor:$source,
                       Optional<AnyStaticShapeTensor>:$direct,
                       OptionalAttr<DenseI64ArrayAttr>:$winograd,
                       OptionalAttr<DenseI64ArrayAttr>:$blocks);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = [{
    $source (`direct` `(` $direct^ `:` type($direct) `)`)? attr-dict `:`
    type($source) `to` type($result)
  }];
}

#endif // ONNXCC_DIALECT_KERNEL_KERNEL_TD
