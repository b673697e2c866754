//===- Attention.cpp - Attention whose scores pass through subgraphs ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

using namespace mlir;

namespace onnxcc::legalize {

/// Passes `x` through the subgraph `name`, if the node has it.
static Expr modify(Node &node, StringRef name, Expr x) {
  auto graph = node.graphs.find(name);
  if (graph == node.graphs.end())
    return x;
  if (graph->second.numOutputs != 1)
    node.error() << name << " has " << graph->second.numOutputs
                 << " outputs, expected 1";
  return node.hasFailed() ? x : node.call(graph->second, {x}).front();
}

static Exprs expandFlexAttention(Node &node) {
  Expr q = node.input(0), k = node.input(1), v = node.input(2);
  if (!node.checkRank(q, "Q", 4, 4) || !node.checkRank(k, "K", 4, 4) ||
      !node.checkRank(v, "V", 4, 4))
    return {};
  Type type =
      node.getElementType("softmax_precision", q.widen().getElementType());
  // Consecutive heads of Q share a head of K and V.
  auto share = [&](Expr x) {
    return x.cast(type)
        .unsqueeze({2})
        .expand({q.size(1) / x.size(1), 1, 1})
        .merge(1, 3);
  };
  Expr scale = node.has("scale")
                   ? node.scalar(node.getFloat("scale"), type)
                   : (1 / q.size(3).toDouble().apply("Sqrt")).cast(type);
  Expr scores = matmul(q.cast(type), share(k).transpose({0, 1, 3, 2})) * scale;
  Expr weights = modify(node, "prob_mod",
                        modify(node, "score_mod", scores).apply("Softmax"));
  return {matmul(weights, share(v)).castLike(q)};
}

void populateAttention(Operators &operators) {
  operators.expand({"ai.onnx.preview.FlexAttention"}, expandFlexAttention);
}

} // namespace onnxcc::legalize
