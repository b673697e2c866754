//===- Indexing.cpp - Picking and placing elements ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

using namespace mlir;

namespace onnxcc::legalize {

static Exprs expandCompress(Node &node) {
  Expr x = node.has("axis") ? node.input(0) : node.input(0).flatten();
  int64_t axis = node.getAxis("axis", x.rank());
  if (!node.checkRank(node.input(1), "condition", 1, 1))
    return {};
  return {x.gather(axis, node.input(1).apply("NonZero").squeeze({0}))};
}

static Exprs expandScatter(Node &node) {
  return {node.emit("ScatterElements", node.inputs, node.pick({"axis"}))};
}

static Exprs expandTensorScatter(Node &node) {
  Expr cache = node.input(0), update = node.input(1), starts = node.input(2);
  int64_t rank = cache.rank(), axis = node.getAxis("axis", rank);
  if (!node.checkRange("axis", axis, 1, rank - 1) ||
      !node.checkRank(update, "update", rank, rank) ||
      !node.checkRank(starts, "write_indices", 1, 1) ||
      !node.checkChoice("mode", {"linear", "circular"}))
    return {};
  for (int64_t other = 0; other < rank; ++other)
    if (other != axis &&
        node.checkExtent(update, "update", other, cache.dim(other)))
      update = update.withExtent(other, cache.size(other));
  // The usual cache of keys or values can be updated where it is.
  if (rank == 4 && axis == 2 && node.getString("mode") == "linear" &&
      cache.getElementType().isIntOrFloat())
    return {node.emit(
        "Append", {cache, update,
                   (starts ? starts : node.integer(0)).expand({cache.size(0)}),
                   cache.size(2)})};
  Expr places = node.iota(update.size(axis)).along(axis, rank);
  if (starts)
    places = places + starts.along(0, rank);
  if (node.getString("mode") == "circular")
    places = places % cache.size(axis);
  return {cache.apply("ScatterElements",
                      {places.expand({update.sizes()}), update},
                      {{"axis", axis}})};
}

void populateStandardIndexing(Operators &operators) {

  operators.expand({"Compress"}, expandCompress);
  operators.expand({"Scatter"}, expandScatter);
  operators.expand({"TensorScatter"}, expandTensorScatter);
}

} // namespace onnxcc::legalize
