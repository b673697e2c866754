//===- Normalization.cpp - Operators that normalize -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

using namespace mlir;

namespace onnxcc::legalize {

/// Before opset 13, all axes from `axis` on count as one.
static Exprs expandOldSoftmax(Node &node) {
  Expr x = node.input(0);
  int64_t axis = node.getAxis("axis", x.rank());
  if (node.hasFailed())
    return {};
  if (product(ArrayRef(x.getFacts().shape).drop_front(axis + 1)).is(1))
    return {x.apply(node.type, {}, {{"axis", axis}})};
  return {x.apply("Flatten", {}, {{"axis", axis}})
              .apply(node.type)
              .reshape({x.sizes()})};
}

static Exprs expandHardmax(Node &node) {
  Expr x = node.input(0);
  int64_t axis = node.getAxis("axis", x.rank());
  Expr first = x.apply("ArgMax", {}, {{"axis", axis}});
  return {
      equal(first, node.iota(x.size(axis)).along(axis, x.rank())).castLike(x)};
}

/// Before opset 14, a node trains if it has more outputs than one, and may also
/// give the batch's own statistics.
static void upgradeBatchNormalization(Node &node) {
  bool saves = node.hasOutput(3) || node.hasOutput(4);
  node.outputs.resize(3);
  node.set({"saves", saves});
  node.set({"training_mode", saves || node.hasOutput(1) || node.hasOutput(2)});
}

/// Without `spatial`, each element of a sample has parameters of its own.
static Exprs expandOldBatchNormalization(Node &node) {
  Exprs inputs = node.inputs;
  if (!node.getInt("spatial", 1) && inputs[1].rank() != 1) {
    for (Expr &parameter : inputs)
      parameter = parameter.flatten();
    inputs[0] = node.input(0).apply("Flatten");
  }
  bool trains = node.getInt("training_mode");
  auto normalize = [&](double momentum) {
    return node.emit(trains ? 3 : 1, "BatchNormalization", inputs,
                     {{"epsilon", node.getFloat("epsilon")},
                      {"momentum", momentum},
                      {"training_mode", trains}});
  };
  Exprs results = normalize(node.getFloat("momentum"));
  if (node.getInt("saves"))
    llvm::append_range(results, llvm::drop_begin(normalize(0)));
  if (inputs[1].rank() != node.input(1).rank())
    for (auto [index, result] : llvm::enumerate(results))
      result = result.reshape({node.input(index == 0 ? 0 : 1).sizes()});

  return results;
}

/// Gives the trailing axes of `x`, from `axis` on, mean 0 and variance 1.
static Expr standardize(Node &node, Expr x, int64_t axis) {
  return x.apply("LayerNormalization", {1},
                 {{"axis", axis}, {"epsilon", node.getFloat("epsilon")}});
}

/// Applies inputs 1 and 2, which hold a scale and a bias for each channel.
static Expr scaleChannels(Node &node, Expr x) {
  for (auto [index, name] : {std::pair(1, "scale"), {2, "bias"}})
    if (node.checkRank(node.input(index), name, 1, 1))
      node.checkExtent(node.input(index), name, 0, x.dim(1));
  return x * node.input(1).along(1, x.rank()) +
         node.input(2).along(1, x.rank());
}

static Exprs expandInstanceNormalization(Node &node) {
  Expr x = node.input(0);
  if (!node.checkRank(x, "input", 3))
    return {};
  return {scaleChannels(node, standardize(node, x, 2))};
}

static Exprs expandGroupNormalization(Node &node) {
  Expr x = node.input(0);
  int64_t groups = node.getInt("num_groups");
  if (!node.checkRank(x, "X", 2) || !node.checkRange("num_groups", groups, 1))
    return {};
  Expr y = standardize(
      node, x.reshape({x.size(0), groups, x.size(1) / groups, x.sizes(2)}), 2);
  // Before opset 21 there is a scale and a bias for each group.
  if (node.version < 21)
    return {scaleChannels(node, y).reshape({x.sizes()})};
  return {scaleChannels(node, y.reshape({x.sizes()}))};
}

static Exprs expandMeanVarianceNormalization(Node &node) {
  Expr x = node.input(0).widen();
  Ints axes(node.getInts("axes"));
  if (axes.empty())
    axes = getRange(0, x.rank());
  Expr centered = x - x.reduce("ReduceMean", axes);
  // This is an attribute before opset 9.
  if (!node.getInt("normalize_variance", 1))
    return {centered.castLike(node.input(0))};
  Expr variance = (centered * centered).reduce("ReduceMean", axes);
  return {(centered / (variance.apply("Sqrt") + node.getFloat("epsilon")))
              .castLike(node.input(0))};
}

static Exprs expandLpNormalization(Node &node) {
  Expr x = node.input(0).widen();
  int64_t axis = node.getAxis("axis", x.rank());
  node.checkRange("p", node.getInt("p"), 1, 2);
  Expr norm = x.reduce(node.getInt("p") == 1 ? "ReduceL1" : "ReduceL2", {axis});
  return {where(equal(norm, 0), 0, x / norm).castLike(node.input(0))};
}

/// The mean of the squares of neighbouring channels is a pooling over them.
static Exprs expandLRN(Node &node) {
  Expr x = node.input(0).widen();
  int64_t size = node.getInt("size");
  if (!node.checkRank(x, "X", 2) || !node.checkRange("size", size, 1))
    return {};
  // A window must fit in its axis, so one that may be empty gets a spare place.
  size_t rank = x.rank() - 1;
  Ints kernel(rank, 1), pads(2 * rank, 0);
  for (size_t axis = 0; axis < rank; ++axis)
    pads[rank + axis] = !(x.dim(axis + 1) > 0).isTrue();
  kernel[0] = size;
  pads[0] = (size - 1) / 2;
  pads[rank] += size / 2;
  Expr mean = (x * x)
                  .unsqueeze({1})
                  .apply("AveragePool", {},
                         {{"kernel_shape", kernel},
                          {"pads", pads},
                          {"count_include_pad", 1}})
                  .squeeze({1});
  for (int64_t axis = 1; axis < x.rank(); ++axis)
    mean = mean.slice(axis, 0, x.size(axis));
  Expr base = node.getFloat("bias") + node.getFloat("alpha") * mean;
  return {(x * base.apply("Pow", {-node.getFloat("beta")}))
              .castLike(node.input(0))};
}

void populateStandardNormalization(Operators &operators) {
  // The outputs tell whether a node trains, and statistics are never narrow.
  operators.ignore({"BatchNormalization"}, {"is_test"});
  operators.ignore({"GroupNormalization"}, {"stash_type"});

  operators.upgrade({"BatchNormalization"}, {1, 13}, upgradeBatchNormalization);
  operators.expand({"BatchNormalization"}, {1, 13},
                   expandOldBatchNormalization);
  operators.expand({"Hardmax", "LogSoftmax", "Softmax"}, {1, 12},
                   expandOldSoftmax);
  operators.expand({"GroupNormalization"}, expandGroupNormalization);
  operators.expand({"Hardmax"}, expandHardmax);
  operators.expand({"InstanceNormalization"}, expandInstanceNormalization);
  operators.expand({"LRN"}, expandLRN);
  operators.expand({"LpNormalization"}, expandLpNormalization);
  operators.expand({"MeanVarianceNormalization"},
                   expandMeanVarianceNormalization);
}

} // namespace onnxcc::legalize
