//===- Rounding.cpp - Which casts to float16 round ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// ONNX Runtime computes most operators on `float16` in `float`, and merges the
// cast that it inserts for that with one that the model has in front of it. So
// the model's cast neither rounds nor overflows, unless it is folded into a
// constant or the model casts its result again.
//
//===----------------------------------------------------------------------===//

#include "Legalizer.h"

#include "onnxcc/Dialect/ONNX/Ops/Elementwise.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace onnxcc::legalize {

/// Whether ONNX Runtime's CPU provider runs the operator on `float16` itself.
static bool readsHalves(StringRef type) {
  // The standard's operators and its own, as of version 1.32 on x86-64.
  static const llvm::StringSet<> types = {"Attention",
                                          "BitCast",
                                          "Cast",
                                          "CastLike",
                                          "Celu",
                                          "Clip",
                                          "Compress",
                                          "Concat",
                                          "DequantizeLinear",
                                          "Dropout",
                                          "Expand",
                                          "Flatten",
                                          "Gather",
                                          "GatherElements",
                                          "GatherND",
                                          "GroupQueryAttention",
                                          "Identity",
                                          "IsInf",
                                          "IsNaN",
                                          "LayerNormalization",
                                          "Loop",
                                          "MatMulNBits",
                                          "Max",
                                          "Min",
                                          "Mod",
                                          "Optional",
                                          "QuantizeLinear",
                                          "RMSNormalization",
                                          "Reshape",
                                          "ReverseSequence",
                                          "RotaryEmbedding",
                                          "Round",
                                          "Scan",
                                          "Scatter",
                                          "ScatterElements",
                                          "ScatterND",
                                          "SequenceConstruct",
                                          "SequenceInsert",
                                          "Shape",
                                          "Shrink",
                                          "Sign",
                                          "SimplifiedLayerNormalization",
                                          "SkipLayerNormalization",
                                          "SkipSimplifiedLayerNormalization",
                                          "Slice",
                                          "Split",
                                          "SplitToSequence",
                                          "Squeeze",
                                          "TensorScatter",
                                          "Transpose",
                                          "Unsqueeze"};
  return types.contains(type);
}

static bool isCast(Operation *op) {
  auto node = dyn_cast<onnx::NodeOp>(op);
  return node && node.getOpType() == "Cast";
}

void skipRounding(onnx::NodeOp op, Node &node) {
  if ((!node.domain.empty() && node.domain != "com.microsoft") ||
      readsHalves(node.type))
    return;
  for (auto [source, input] : llvm::zip(op.getInputs(), node.inputs)) {
    auto cast =
        input ? input.getValue().getDefiningOp<onnx::CastOp>() : nullptr;
    if (cast && input.getElementType().isF16() &&
        !cast.getInput().getDefiningOp<onnx::ConstantOp>() &&
        llvm::none_of(source.getUsers(), isCast))
      input = node.get(cast.getInput()).castLike(input);
  }
}

} // namespace onnxcc::legalize
