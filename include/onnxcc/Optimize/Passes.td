//===- Passes.td - Layout, fusion and packing -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_OPTIMIZE_PASSES_TD
#define ONNXCC_OPTIMIZE_PASSES_TD

include "mlir/Pass/PassBase.td"

def ChooseLayout : Pass<"choose-layout", "::mlir::ModuleOp"> {
  let summary = "Choose the order of every tensor's axes in memory";
  let description = [{
    Drops unit axes, and permutes the rest so that convolutions and pooling run
    channels-last. Every other op follows its inputs, so a transpose costs
    nothing until a reshape or the caller needs the elements in order.
    Afterwards the loops of a generic are its result's axes, then its
    reductions in the order of memory. See `test/Optimize/layout.onnxtxt`.
  }];
}

def ExpandWeights : Pass<"expand-weights", "::mlir::ModuleOp"> {
  let summary = "Make generics of `core.dequantize`";
  let description = [{
    A contraction over whole rows can read them packed. Any other use reads a
    generic that expands them.
  }];
  let options = [Option<"keepPackable", "keep-packable", "bool", "false",
                        "Leave those that only contractions read">];
}

def WidenBytes : Pass<"widen-bytes", "::mlir::ModuleOp"> {
  let summary = "Give contractions words, where the CPU cannot multiply bytes";
  let description = [{
    Without VNNI, only products of 16-bit words are sure not to saturate. The
    operand that is not weights is widened once, mostly by the kernel that
    makes it, instead of once for each panel.
  }];
}

def FuseElementwise : Pass<"fuse-elementwise", "::mlir::ModuleOp"> {
  let summary = "Merge elementwise generics into the generics that use them";
  let description = [{
    No arithmetic is ever repeated: an op is merged when all its uses are, and
    none broadcasts it. See `test/Optimize/fusion.onnxtxt`.
  }];
}

def SinkReshapes : Pass<"sink-reshapes", "::mlir::ModuleOp"> {
  let summary = "Move reshapes from between a reduction and its epilogue";
  let description = [{
    See `test/Optimize/fusion.onnxtxt`.
  }];
}

def FormKernels : Pass<"form-kernels", "::mlir::ModuleOp"> {
  let summary = "Wrap each generic, or each fused group, in `core.kernel`";
  let description = [{
    A group is a contraction or window with its elementwise epilogue, or a
    chain of reductions and maps that runs one row at a time, such as a softmax
    or a norm. See `test/Optimize/kernels.onnxtxt`.
  }];
  let options = [Option<"fuse", "fuse", "bool", "true", "Form groups">];
  let dependentDialects = ["::onnxcc::core::CoreDialect"];
}

def PackWeights : Pass<"pack-weights", "::mlir::ModuleOp"> {
  let summary = "Store the weights of contractions as column panels";
  let description = [{
    The packed axes are the weights' other parallel loops, the panels, the
    reduction loops, and the columns of one panel. The last panel is filled up
    with zeros. Where Winograd's method is faster, a filter's reduction loops
    become its points and its channels. See `test/Optimize/kernels.onnxtxt`.
  }];
  let options = [Option<"winograd", "winograd", "bool", "true",
                        "Transform the filters of convolutions">];
  let dependentDialects = ["::onnxcc::core::CoreDialect"];
}

def FormChains : Pass<"form-chains", "::mlir::ModuleOp"> {
  let summary = "Join kernels that are faster when run one tile at a time";
  let description = [{
    Attention and the expanding blocks of mobile networks are such chains: what
    passes between their kernels is too large for the cache, and a tile of the
    result needs little of it. See `test/Optimize/chains.onnxtxt`.
  }];
}

#endif // ONNXCC_OPTIMIZE_PASSES_TD
