//===- Core.td - What upstream dialects cannot say ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_CORE_CORE_TD
#define ONNXCC_DIALECT_CORE_CORE_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Core_Dialect : Dialect {
  let name = "core";
  let cppNamespace = "::onnxcc::core";
  let summary = "The few ops that stand beside linalg, affine and memref";
}

class Core_Op<string mnemonic, list<Trait> traits = []>
    : Op<Core_Dialect, mnemonic, traits>;

/// Untyped storage, `memref<?xi8>`. Its extent is never read.
def Core_Bytes : MemRefRankOf<[I8], [1]>, BuildableType<[{
  ::mlir::MemRefType::get({::mlir::ShapedType::kDynamic},
                          $_builder.getI8Type())}]>;

//===----------------------------------------------------------------------===//
// Beside linalg on tensors
//===----------------------------------------------------------------------===//

def Core_CheckOp : Core_Op<"check"> {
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

def Core_LoopsOp : Core_Op<"loops", [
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

def Core_EntropyOp : Core_Op<"entropy"> {
  let summary = "A number that differs each time that the op runs";
  let description = [{
    The key for random numbers that have no seed. Its bits are not yet mixed.
  }];
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict";
}

def Core_CallOp : Core_Op<"call"> {
  let summary = "Calls a function of the runtime on strings or boxes";
  let description = [{
    `Runtime/ABI.h` declares the functions. An operand is an `i64`, an index or,
    within `core.loops`, a buffer. The model's call ends if the function fails.
  }];
  let arguments = (ins StrAttr:$callee, Variadic<AnyType>:$arguments);
  let results = (outs I64:$result);
  let assemblyFormat = [{
    $callee `(` $arguments `)` attr-dict `:` type($arguments)
  }];
}

def Core_KernelOp : Core_Op<"kernel", [RecursiveMemoryEffects, SingleBlock]> {
  let summary = "A fused group of ops on tensors";
  let description = [{
    The group becomes one function. Only the yielded tensors reach memory.
  }];
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$region attr-dict `:` type($results)";
}

def Core_YieldOp : Core_Op<"yield", [
    Pure, Terminator, ParentOneOf<["LoopsOp", "KernelOp"]>]> {
  let summary = "Ends the body of `core.loops` or `core.kernel`";
  let arguments = (ins Variadic<AnyRankedTensor>:$values);
  let builders = [OpBuilder<(ins), [{ /* Yields nothing. */ }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Core_DequantizeOp : Core_Op<"dequantize", [Pure]> {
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

def Core_UnpackOp : Core_Op<"unpack", [Pure]> {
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

//===----------------------------------------------------------------------===//
// Calls to the runtime, once tensors are buffers
//===----------------------------------------------------------------------===//

def Core_InputOp : Core_Op<"input", [Pure]> {
  let summary = "The data of one of the model's inputs";
  let arguments = (ins I64Attr:$index);
  let results = (outs Core_Bytes:$result);
  let assemblyFormat = "$index attr-dict";
}

def Core_InputDimOp : Core_Op<"input_dim", [Pure]> {
  let summary = "An extent of one of the model's inputs";
  let arguments = (ins I64Attr:$index, I64Attr:$axis);
  let results = (outs Index:$result);
  let assemblyFormat = "$index `,` $axis attr-dict";
}

def Core_OutputOp : Core_Op<"output"> {
  let summary = "Sets the shape of an output and gives its storage";
  let description = [{
    Runs once for each output in a call, and ends the call if it fails.
  }];
  let arguments = (ins I64Attr:$index, Variadic<Index>:$extents);
  let results = (outs Core_Bytes:$result);
  let assemblyFormat = "$index `[` $extents `]` attr-dict";
}

class Core_MemoryOp<string mnemonic> : Core_Op<mnemonic> {
  let arguments = (ins Index:$bytes);
  let results = (outs Core_Bytes:$result);
  let assemblyFormat = "$bytes attr-dict";
}

def Core_ArenaOp : Core_MemoryOp<"arena"> {
  let summary = "The context's planned memory, aligned to 64 bytes";
  let description = [{
    Runs at most once in a call, and ends the call if it fails.
  }];
}

def Core_AllocateOp : Core_MemoryOp<"allocate"> {
  let summary = "A block outside the arena, with one reference";
  let description = [{
    Aligned to 64 bytes. Ends the call if it fails. Blocks that are still
    referenced when the call ends are released then.
  }];
}

def Core_GrowOp : Core_Op<"grow"> {
  let summary = "A new reference to a block that has room for more bytes";
  let description = [{
    Gives the block itself if it is large enough, and otherwise a copy of its
    first `kept` bytes, with room to spare. Ends the call if it fails.
  }];
  let arguments = (ins Core_Bytes:$block, Index:$kept, Index:$bytes);
  let results = (outs Core_Bytes:$result);
  let assemblyFormat = "$block `,` $kept `,` $bytes attr-dict";
}

def Core_ScratchOp : Core_MemoryOp<"scratch"> {
  let summary = "Memory private to one iteration of a parallel loop";
  let description = [{
    Aligned to 64 bytes. An `affine.parallel` holds at most one, directly in
    its body, whose size is defined outside the loop. Each thread keeps its
    memory from one iteration to the next, and first finds 8 zero bytes at
    its start, so an iteration can leave notes for the next.
  }];
}

class Core_ReferenceOp<string mnemonic> : Core_Op<mnemonic> {
  let arguments = (ins Core_Bytes:$block);
  let assemblyFormat = "$block attr-dict";
}

def Core_RetainOp : Core_ReferenceOp<"retain"> {
  let summary = "Adds a reference to a block from `core.allocate`";
}

def Core_ReleaseOp : Core_ReferenceOp<"release"> {
  let summary = "Drops a reference to a block from `core.allocate`";
}

def Core_BeginSpanOp : Core_Op<"begin_span"> {
  let summary = "Starts the profile's record of one kernel call";
  let arguments = (ins StrAttr:$kernel, StrAttr:$nodes, Index:$operations,
                       Index:$multiplyAdds, Index:$bytes);
  let assemblyFormat = [{
    $kernel `,` $nodes `,` $operations `,` $multiplyAdds `,` $bytes attr-dict
  }];
}

def Core_EndSpanOp : Core_Op<"end_span"> {
  let summary = "Ends the record that was started last";
  let assemblyFormat = "attr-dict";
}

#endif // ONNXCC_DIALECT_CORE_CORE_TD
