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

/// A mean is a sum over a count, each of which is scattered.
static Exprs expandScatterMean(Node &node) {
  if (node.getString("reduction") != "mean")
    return node.keep();
  Expr data = node.input(0), updates = node.input(2);
  Type type = data.getElementType();
  if (!type.isIntOrFloat() || type.isInteger(1))
    return node.refuse("data has type " + describeType(type) +
                       ", of which there is no mean");
  auto add = [&](Expr start, Expr terms) {
    SmallVector<Attr> attrs = node.pick({"axis"});
    attrs.emplace_back("reduction", StringRef("add"));
    return start.apply(node.type, {node.input(1), terms}, attrs);
  };
  Expr one = node.integer(1);
  Expr count = add(one.expand({data.sizes()}), one.expand({updates.sizes()}));
  if (isa<FloatType>(type))
    return {(add(data.toDouble(), updates.toDouble()) / count.toDouble())
                .castLike(data)};
  // Each half of 64 bits is summed alone, so that nothing overflows.
  Type wide = type.isUnsignedInteger(64) ? type : one.getElementType();
  constexpr int64_t half = int64_t{1} << 32;
  Expr start = data.cast(wide), terms = updates.cast(wide),
       n = count.cast(wide);
  Expr low = add(start % half, terms % half),
       high = add((start - start % half) / half, (terms - terms % half) / half);
  return {((high - high % n) / n * half + (high % n * half + low) / n)
              .castLike(data)};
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
  operators.expand({"ScatterElements", "ScatterND"}, expandScatterMean);
  operators.expand({"TensorScatter"}, expandTensorScatter);
}

} // namespace onnxcc::legalize
