//===- Passes.td - Choosing how kernels run -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_CODEGEN_SCHEDULE_PASSES_TD
#define ONNXCC_CODEGEN_SCHEDULE_PASSES_TD

include "mlir/Pass/PassBase.td"

def ExpandWeights : Pass<"expand-weights", "::mlir::ModuleOp"> {
  let summary = "Make generics of `kernel.dequantize`";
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

def PackWeights : Pass<"pack-weights", "::mlir::ModuleOp"> {
  let summary = "Store the weights of contractions as column panels";
  let description = [{
    The packed axes are the weights' other parallel loops, the panels, the
    reduction loops, and the columns of one panel. The last panel is filled up
    with zeros. Where Winograd's method is faster, a filter's reduction loops
    become its points and its channels. See `test/Transforms/kernels.onnxtxt`.
  }];
  let options = [Option<"winograd", "winograd", "bool", "true",
                        "Transform the filters of convolutions">];
  let dependentDialects = ["::onnxcc::kernel::KernelDialect"];
}

def FormChains : Pass<"form-chains", "::mlir::ModuleOp"> {
  let summary = "Join kernels that are faster when run one tile at a time";
  let description = [{
    Attention and the expanding blocks of mobile networks are such chains: what
    passes between their kernels is too large for the cache, and a tile of the
    result needs little of it. See `test/Codegen/Schedule/chains.onnxtxt`.
  }];
}

#endif // ONNXCC_CODEGEN_SCHEDULE_PASSES_TD
