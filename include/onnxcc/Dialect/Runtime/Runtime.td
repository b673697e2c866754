//===- Runtime.td - Calls to the runtime ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_RUNTIME_RUNTIME_TD
#define ONNXCC_DIALECT_RUNTIME_RUNTIME_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Runtime_Dialect : Dialect {
  let name = "runtime";
  let cppNamespace = "::onnxcc::runtime";
  let summary = "What a model asks of the runtime that is linked into it";
}

class Runtime_Op<string mnemonic, list<Trait> traits = []>
    : Op<Runtime_Dialect, mnemonic, traits>;

/// Untyped storage, `memref<?xi8>`. Its extent is never read.
def Runtime_Bytes : Type<CPred<[{
  $_self == ::mlir::MemRefType::get({::mlir::ShapedType::kDynamic},
      ::mlir::IntegerType::get($_self.getContext(), 8))}]>,
  "memref<?xi8>", "::mlir::MemRefType">, BuildableType<[{
  ::mlir::MemRefType::get({::mlir::ShapedType::kDynamic},
                          $_builder.getI8Type())}]>;

def Runtime_EntropyOp : Runtime_Op<"entropy"> {
  let summary = "A number that differs each time that the op runs";
  let description = [{
    The key for random numbers that have no seed. Its bits are not yet mixed.
  }];
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict";
}

def Runtime_CallOp : Runtime_Op<"call"> {
  let summary = "Calls a function of the runtime";
  let description = [{
    `Runtime/ABI.h` declares the functions. An operand is an `i64`, an index or,
    within `kernel.loops`, a buffer. The model's call ends if the function fails.
  }];
  let arguments = (ins StrAttr:$callee, Variadic<AnyTypeOf<[I64, Index, AnyMemRef]>>:$arguments);
  let results = (outs I64:$result);
  let assemblyFormat = [{
    $callee `(` $arguments `)` attr-dict (`:` type($arguments)^)?
  }];
  let hasVerifier = 1;
}

def Runtime_InputOp : Runtime_Op<"input", [Pure]> {
  let summary = "The data of one of the model's inputs";
  let arguments = (ins I64Attr:$index);
  let results = (outs Runtime_Bytes:$result);
  let assemblyFormat = "$index attr-dict";
  let hasVerifier = 1;
}

def Runtime_InputDimOp : Runtime_Op<"input_dim", [Pure]> {
  let summary = "An extent of one of the model's inputs";
  let arguments = (ins I64Attr:$index, I64Attr:$axis);
  let results = (outs Index:$result);
  let assemblyFormat = "$index `,` $axis attr-dict";
  let hasVerifier = 1;
}

def Runtime_WantedOp : Runtime_Op<"wanted", [Pure]> {
  let summary = "Whether the call wants any of some outputs";
  let description = [{
    Output `i` is bit `i` of the mask, and all from 63 on share the last.
  }];
  let arguments = (ins I64Attr:$mask);
  let results = (outs I1:$result);
  let assemblyFormat = "$mask attr-dict";
}

def Runtime_OutputOp : Runtime_Op<"output"> {
  let summary = "Sets the shape of an output and gives its storage";
  let description = [{
    Runs once for each output in a call, and ends the call if it fails.
  }];
  let arguments = (ins I64Attr:$index, Variadic<Index>:$extents);
  let results = (outs Runtime_Bytes:$result);
  let assemblyFormat = "$index `[` $extents `]` attr-dict";
  let hasVerifier = 1;
}

class Runtime_MemoryOp<string mnemonic> : Runtime_Op<mnemonic> {
  let arguments = (ins Index:$bytes);
  let results = (outs Runtime_Bytes:$result);
  let assemblyFormat = "$bytes attr-dict";
}

def Runtime_ArenaOp : Runtime_MemoryOp<"arena"> {
  let summary = "The context's planned memory, aligned to 64 bytes";
  let description = [{
    Runs at most once in a call, and ends the call if it fails.
  }];
  let hasVerifier = 1;
}

def Runtime_AllocateOp : Runtime_MemoryOp<"allocate"> {
  let summary = "A block outside the arena, with one reference";
  let description = [{
    Aligned to 64 bytes. Ends the call if it fails. Blocks that are still
    referenced when the call ends are released then.
  }];
}

def Runtime_GrowOp : Runtime_Op<"grow"> {
  let summary = "A new reference to a block that has room for more bytes";
  let description = [{
    Gives the block itself if it is large enough, and otherwise a copy of its
    first `kept` bytes, with room to spare. Ends the call if it fails.
  }];
  let arguments = (ins Runtime_Bytes:$block, Index:$kept, Index:$bytes);
  let results = (outs Runtime_Bytes:$result);
  let assemblyFormat = "$block `,` $kept `,` $bytes attr-dict";
}

def Runtime_ScratchOp : Runtime_MemoryOp<"scratch"> {
  let summary = "Memory private to one iteration of a parallel loop";
  let description = [{
    Aligned to 64 bytes. An `affine.parallel` holds at most one, directly in
    its body, whose size is defined outside the loop. Each thread keeps its
    memory from one iteration to the next, and first finds 8 zero bytes at
    its start, so an iteration can leave notes for the next.
  }];
  let hasVerifier = 1;
}

class Runtime_ReferenceOp<string mnemonic> : Runtime_Op<mnemonic> {
  let arguments = (ins Runtime_Bytes:$block);
  let assemblyFormat = "$block attr-dict";
}

def Runtime_RetainOp : Runtime_ReferenceOp<"retain"> {
  let summary = "Adds a reference to a block from `runtime.allocate`";
}

def Runtime_ReleaseOp : Runtime_ReferenceOp<"release"> {
  let summary = "Drops a reference to a block from `runtime.allocate`";
}

def Runtime_StrandsOp : Runtime_Op<"strands", [NoRegionArguments,
    SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "Runs two regions, each on a thread of its own if that pays";
  let description = [{
    Neither region writes, retains or releases memory from outside it. The
    results are what the first yields, and then what the second does. If both
    fail, the error is the first one's.

    Each is a loop, in whose step the generics have about `work` iterations.
    Where that is enough for more threads, they run in turn, and their kernels
    are cut into tasks.
  }];
  let arguments = (ins Index:$work);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$first, SizedRegion<1>:$second);
  let assemblyFormat = [{
    $work (`->` type($results)^)? $first `,` $second attr-dict
  }];
  let hasRegionVerifier = 1;
}

def Runtime_SubroutineOp : Runtime_Op<"subroutine", [IsolatedFromAbove,
    SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "Runs a region whose code is generated once for all equal ones";
  let description = [{
    The region gets the arguments, which are scalars and flat buffers. Like a
    task, it cannot fail, and asks nothing of the runtime.
  }];
  let arguments = (ins Variadic<AnyType>:$arguments);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    ($arguments^ `:` type($arguments))? $region attr-dict
  }];
  let hasRegionVerifier = 1;
}

def Runtime_YieldOp : Runtime_Op<"yield", [Pure, Terminator,
    ParentOneOf<["StrandsOp", "SubroutineOp"]>]> {
  let summary = "Ends a region. A strand hands on its references to blocks";
  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{ }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Runtime_BeginSpanOp : Runtime_Op<"begin_span"> {
  let summary = "Starts the profile's record of one kernel call";
  let arguments = (ins StrAttr:$kernel, StrAttr:$nodes, Index:$operations,
                       Index:$multiplyAdds, Index:$bytes);
  let assemblyFormat = [{
    $kernel `,` $nodes `,` $operations `,` $multiplyAdds `,` $bytes attr-dict
  }];
}

def Runtime_EndSpanOp : Runtime_Op<"end_span"> {
  let summary = "Ends the record that was started last";
  let assemblyFormat = "attr-dict";
}

#endif // ONNXCC_DIALECT_RUNTIME_RUNTIME_TD
