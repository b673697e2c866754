//===- Passes.td - Folding, layout and fusion -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_TRANSFORMS_PASSES_TD
#define ONNXCC_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def NormalizeLinalg : Pass<"normalize-linalg", "::mlir::ModuleOp"> {
  let summary = "Bring upstream's linalg on tensors into the linalg stage's form";
  let description = [{
    Inlines calls, and makes generics of one result from named ops, from other
    generics and from arithmetic on tensors. What must run in order becomes
    `kernel.loops`. A module that states no stage also gets checks of its
    dynamic sizes. Ops that have the form already stay as they are. See
    `test/Transforms/Normalize/normalize.mlir`.
  }];
  let dependentDialects = ["::mlir::affine::AffineDialect",
                           "::mlir::arith::ArithDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::tensor::TensorDialect",
                           "::onnxcc::kernel::KernelDialect"];
}

def LowerToUpstream : Pass<"lower-to-upstream", "::mlir::ModuleOp"> {
  let summary = "Replace our ops in the linalg stage, for stock `mlir-opt`";
  let description = [{
    `kernel.check` becomes `cf.assert`, and `kernel.loops` its body over
    buffers. An op that needs our runtime is an error. See
    `test/Transforms/lower-to-upstream.onnxtxt`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::bufferization::BufferizationDialect",
                           "::mlir::cf::ControlFlowDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::tensor::TensorDialect"];
}

def FoldConstants : Pass<"fold-constants", "::mlir::ModuleOp"> {
  let summary = "Compute the tensors that depend on no input";
  let description = [{
    Expects the form of the linalg stage. Replaces each `linalg.generic`,
    `tensor` op and scalar op whose operands are constants by its result, and
    frees the data of constants that lose their last use. An op stays if its
    result is undefined, or too costly to store or to compute. See
    `test/Transforms/Fold/generic.mlir` and `test/Transforms/Fold/budget.mlir`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def FormQuantizedProducts
    : Pass<"form-quantized-products", "::mlir::ModuleOp"> {
  let summary = "Make operators on dequantized tensors work on the integers";
  let description = [{
    Expects typed ONNX ops, as `--legalize=keep-qdq` leaves them. Where the
    scales allow it, Conv becomes ConvInteger, MatMul and Gemm become
    MatMulInteger or take packed weights, MaxPool compares the integers, and
    QuantizeLinear multiplies them by one factor. No QuantizeLinear or
    DequantizeLinear is left. See `test/Transforms/quantized-products.mlir`.
  }];
  let dependentDialects = ["::onnxcc::onnx::ONNXDialect"];
}

def HoistSlices : Pass<"hoist-slices", "::mlir::ModuleOp"> {
  let summary = "Compute only the part of a tensor that is used";
  let description = [{
    If all uses of a generic or a reshape take the same few positions along one
    axis, its operands are sliced instead. A classifier's last layer then runs
    on one token. See `test/Transforms/hoist-slices.onnxtxt`.
  }];
}

def HoistBroadcasts : Pass<"hoist-broadcasts", "::mlir::ModuleOp"> {
  let summary = "Repeat the operands of a contraction, and not its result";
  let description = [{
    Where only a run knows whether an axis is broadcast, a map copies the
    tensor. Attention's scores are far larger than its queries and keys, and
    must stay in a chain. Likewise, a computed mask is repeated or cut through the
    values for its rows and columns. See `test/Transforms/hoist-broadcasts.onnxtxt`.
  }];
}

def ScaleSubnormals : Pass<"scale-subnormals", "::mlir::ModuleOp"> {
  let summary = "Make the subnormal weights of sums of products normal";
  let description = [{
    A channel or a filter whose weights are all tiny is scaled up by a power of
    two, and its inputs or its sums are scaled down. See
    `test/Transforms/scale-subnormals.py`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::tensor::TensorDialect"];
}

def ChooseLayout : Pass<"choose-layout", "::mlir::ModuleOp"> {
  let summary = "Choose the order of every tensor's axes in memory";
  let description = [{
    Drops unit axes, and permutes the rest so that convolutions and pooling run
    channels-last. Every other op follows its inputs, so a transpose costs
    nothing until a reshape or the caller needs the elements in order.
    Afterwards the loops of a generic are its result's axes, then its
    reductions in the order of memory. See `test/Transforms/choose-layout.mlir`.
  }];
}

def FuseElementwise : Pass<"fuse-elementwise", "::mlir::ModuleOp"> {
  let summary = "Merge elementwise generics into the generics that use them";
  let description = [{
    An op is merged when all its uses are, and none broadcasts it. The only
    arithmetic that is repeated is that of a large mask which follows from its
    rows and columns. See `test/Transforms/fuse-elementwise.mlir`.
  }];
}

def ShareKeys : Pass<"share-keys", "::mlir::ModuleOp"> {
  let summary = "Lets attention read a cache where it lies";
  let description = [{
    Where a product's operand repeats each of its heads, the other operand's
    heads are split into groups that share one. A constant factor on a cache
    moves to the queries. See `test/Transforms/share-keys.py`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::tensor::TensorDialect"];
}

def SinkReshapes : Pass<"sink-reshapes", "::mlir::ModuleOp"> {
  let summary = "Move reshapes from between a reduction and its epilogue";
  let description = [{
    A map that reads a reshaped contraction is rewritten on the contraction's
    shape, and the reshape follows it. See `test/Transforms/sink-reshapes.mlir`.
  }];
}

def FormKernels : Pass<"form-kernels", "::mlir::ModuleOp"> {
  let summary = "Wrap each generic, or each fused group, in `kernel.group`";
  let description = [{
    A group is a contraction or window with its elementwise epilogue, or a
    chain of reductions and maps that runs one row at a time, such as a softmax
    or a norm. See `test/Transforms/form-kernels.mlir`.
  }];
  let options = [Option<"fuse", "fuse", "bool", "true", "Form groups">];
  let dependentDialects = ["::onnxcc::kernel::KernelDialect"];
}

#endif // ONNXCC_TRANSFORMS_PASSES_TD
