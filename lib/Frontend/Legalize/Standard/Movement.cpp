//===- Movement.cpp - Operators that rearrange elements -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

using namespace mlir;

namespace onnxcc::legalize {

static void upgradeConcat(Node &node) {
  node.set({"axis", node.getInt("axis", 1)});
}

/// In opset 1 the sizes may be an input of the data's type.
static void upgradeSplitInput(Node &node) {
  if (node.input(1))
    node.setInput(1, node.input(1).toInt64());
}

/// Opset 1 repeats along one axis.
static void upgradeTile(Node &node) {
  Expr count = node.input(1).toInt64(), axis = node.input(2).toInt64();
  Expr axes = node.iota(node.input(0).rank());
  node.inputs = {node.input(0), where(equal(axes, axis), count, 1)};
}

/// ONNX Runtime skips an empty input, whatever its rank and its other extents.
static Exprs expandConcat(Node &node) {
  auto isEmpty = [](Expr x) { return product(x.getFacts().shape).is(0); };
  const Expr *found = llvm::find_if_not(node.inputs, isEmpty);
  if (node.isOurs() || found == node.inputs.end())
    return node.keep();
  int64_t rank = found->rank(), axis = node.getInt("axis");
  if (axis >= -rank && axis < rank)
    llvm::erase_if(node.inputs, [&](Expr x) {
      return isEmpty(x) && (x.rank() != rank || x.dim(axis).is(0));
    });
  return node.keep();
}

static Exprs expandTile(Node &node) {
  Expr x = node.input(0), repeats = node.input(1);
  if (!node.checkRank(repeats, "repeats", 1, 1) ||
      !node.checkExtent(repeats, "repeats", 0, x.rank()))
    return {};
  repeats = repeats.reshape({x.rank()});
  Ints newAxes;
  SmallVector<Operand> spread, shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    Expr count = repeats.gather(0, axis);
    newAxes.push_back(2 * axis);
    spread.append({count, 1});
    shape.push_back(count * x.size(axis));
  }
  return {x.unsqueeze(newAxes).expand(spread).reshape(shape)};
}

static Exprs expandDepthToSpace(Node &node) {
  Expr x = node.input(0);
  int64_t block = node.getInt("blocksize");
  if (!node.checkRank(x, "input", 4, 4) ||
      !node.checkRange("blocksize", block, 1) ||
      !node.checkChoice("mode", {"DCR", "CRD"}))
    return {};
  Expr n = x.size(0), c = x.size(1) / (block * block);
  Expr h = x.size(2), w = x.size(3);
  Expr blocks =
      node.getString("mode") == "DCR"
          ? x.reshape({n, block, block, c, h, w}).transpose({0, 3, 4, 1, 5, 2})
          : x.reshape({n, c, block, block, h, w}).transpose({0, 1, 4, 2, 5, 3});
  return {blocks.reshape({n, c, h * block, w * block})};
}

static Exprs expandSpaceToDepth(Node &node) {
  Expr x = node.input(0);
  int64_t block = node.getInt("blocksize");
  if (!node.checkRank(x, "input", 4, 4) ||
      !node.checkRange("blocksize", block, 1) ||
      !node.checkChoice("mode", {"DCR", "CRD"}))
    return {};
  Expr n = x.size(0), c = x.size(1);
  Expr h = x.size(2) / block, w = x.size(3) / block;
  return {x.reshape({n, c, h, block, w, block})
              .transpose(node.getString("mode") == "DCR"
                             ? Ints{0, 3, 5, 1, 2, 4}
                             : Ints{0, 1, 3, 5, 2, 4})
              .reshape({n, c * (block * block), h, w})};
}

static Exprs expandReverseSequence(Node &node) {
  Expr x = node.input(0), lengths = node.input(1);
  int64_t time = node.getInt("time_axis");
  if (!node.checkRank(x, "input", 2) ||
      !node.checkRank(lengths, "sequence_lens", 1, 1) ||
      !node.checkRange("time_axis", time, 0, 1) ||
      !node.checkRange("batch_axis", node.getInt("batch_axis"), 1 - time,
                       1 - time) ||
      !node.checkExtent(lengths, "sequence_lens", 0, x.dim(1 - time)))
    return {};
  Expr steps = node.iota(x.size(time)).along(time, x.rank());
  lengths = lengths.along(1 - time, x.rank());
  Expr source = where(steps < lengths, lengths - 1 - steps, steps);
  return {x.apply("GatherElements", {source.expand({x.sizes()})},
                  {{"axis", time}})};
}

void populateStandardMovement(Operators &operators) {
  operators.upgrade({"Concat"}, {1, 3}, upgradeConcat);
  operators.upgrade({"Pad"}, {1, 1}, attributeToInput("paddings", 1));
  operators.upgrade({"Pad"}, {2, 10}, attributeToInput("pads", 1));
  operators.upgrade({"Pad"}, {1, 10}, attributeToInput("value", 2));
  operators.upgrade({"Slice"}, {1, 9}, attributeToInput("starts", 1));
  operators.upgrade({"Slice"}, {1, 9}, attributeToInput("ends", 2));
  operators.upgrade({"Slice"}, {1, 9}, attributeToInput("axes", 3));
  operators.upgrade({"Split"}, {1, 1}, upgradeSplitInput);
  operators.upgrade({"Split"}, {1, 12}, attributeToInput("split", 1));
  operators.upgrade({"Tile"}, {1, 5}, upgradeTile);

  operators.expand({"Concat"}, expandConcat);
  operators.expand({"DepthToSpace"}, expandDepthToSpace);
  operators.expand({"ReverseSequence"}, expandReverseSequence);
  operators.expand({"SpaceToDepth"}, expandSpaceToDepth);
  operators.expand({"Tile"}, expandTile);
}

} // namespace onnxcc::legalize
