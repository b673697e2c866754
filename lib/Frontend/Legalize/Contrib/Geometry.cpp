//===- Geometry.cpp - Distances, inverses and crops -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Matrices.h"
#include "Contrib.h"

using namespace mlir;

namespace onnxcc::legalize {

static Exprs expandCDist(Node &node) {
  Expr a = node.input("A"), b = node.input("B");
  if (!node.checkRank(a, "A", 2, 2) || !node.checkRank(b, "B", 2, 2) ||
      (node.has("metric") &&
       !node.checkChoice("metric", {"euclidean", "sqeuclidean"})))
    return {};
  // In doubles, the difference of the squares keeps the precision of a float.
  Expr x = a.toDouble(),
       y = b.toDouble().withExtent(1, a.size(1)).transpose({1, 0});
  Expr squares =
      maximum((x * x).reduce("ReduceSum", {1}) +
                  (y * y).reduce("ReduceSum", {0}) - 2 * matmul(x, y),
              0);
  return {(node.getString("metric") == "euclidean" ? squares.apply("Sqrt")
                                                   : squares)
              .castLike(a)};
}

static Exprs expandInverse(Node &node) {
  Expr x = node.input("X");
  if (!checkMatrices(x, "X", /*areSquare=*/true))
    return {};
  LUFactors lu = factorLU({x.toDouble(), {}});
  Complex y = {
      equal(lu.permutation.unsqueeze({-1}), node.iota(x.size(-1))).toDouble(),
      {}};
  y = solveTriangular(lu.factors, y, /*isLower=*/true,
                      /*hasUnitDiagonal=*/true);
  return {solveTriangular(lu.factors, y, /*isLower=*/false,
                          /*hasUnitDiagonal=*/false)
              .real.castLike(x)};
}

/// A box is `y1, x1, y2, x2`, where 1 is the last pixel.
static Exprs expandCropAndResize(Node &node) {
  Expr x = node.input("X"), boxes = node.input("rois"),
       images = node.input("batch_indices");
  std::string mode =
      node.has("mode") ? node.getString("mode").lower() : "bilinear";
  if (!node.checkRank(x, "X", 4, 4) || !node.checkRank(boxes, "rois", 2, 2) ||
      !node.checkRank(images, "batch_indices", 1, 1) ||
      (mode != "bilinear" && mode != "nearest" &&
       !node.checkChoice("mode", {"bilinear", "nearest"})))
    return {};
  boxes = boxes.widen().withExtent(1, 4).withExtent(0, images.size(0));
  // These broadcast to `[boxes, height, width]`.
  Expr isInside = node.scalar(1, node.getTypes().getI1Type());
  Exprs taps[2], fractions;
  for (int64_t axis : {0, 1}) {
    Expr steps = node.iota(
        node.input("crop_size").reshape({2}).toInt64().gather(0, axis));
    Expr count = steps.size(0).castLike(boxes), last = x.size(axis + 2) - 1,
         span = last.castLike(boxes);
    Expr low = boxes.gather(1, axis).along(0, 3),
         high = boxes.gather(1, axis + 2).along(0, 3);
    steps = steps.castLike(boxes).along(axis + 1, 3);
    Expr place =
        where(equal(steps, count - 1), high * span,
              low * span + steps * ((high - low) * span / (count - 1)));
    place = where(count > 1, place, 0.5 * (low + high) * span);
    Expr fits = (place >= 0) & (place <= span);
    isInside = isInside & fits;
    place = where(fits, place, 0);
    taps[axis] = mode == "nearest"
                     ? Exprs{(place + 0.5).apply("Floor")}
                     : Exprs{place.apply("Floor"), place.apply("Ceil")};
    fractions.push_back((place - taps[axis][0]).unsqueeze({3}));
  }
  Expr pixels = x.widen().moveAxis(1, 3).merge(0, 3);
  auto blend = [&](int64_t axis, function_ref<Expr(Expr)> read) {
    Expr first = read(taps[axis][0].toInt64());
    return mode == "nearest" ? first
                             : first + (read(taps[axis][1].toInt64()) - first) *
                                           fractions[axis];
  };
  Expr y = blend(0, [&](Expr row) {
    return blend(1, [&](Expr column) {
      return pixels.gather(0, (images.toInt64().along(0, 3) * x.size(2) + row) *
                                      x.size(3) +
                                  column);
    });
  });
  return {
      where(isInside.unsqueeze({3}), y, node.getFloat("extrapolation_value"))
          .moveAxis(3, 1)
          .castLike(x)};
}

void populateContribGeometry(Operators &operators) {
  using namespace vendor;
  addVendorOp(operators, "CDist",
              {{{"A", Floats}, {"B", Floats}}, {{"metric", AttrKind::String}}},
              expandCDist);
  addVendorOp(
      operators, "CropAndResize",
      {{{"X", Floats},
        {"rois", Floats},
        {"batch_indices", Integers},
        {"crop_size", Integers}},
       {{"extrapolation_value", AttrKind::Float}, {"mode", AttrKind::String}}},
      expandCropAndResize);
  addVendorOp(operators, "Inverse", {{{"X", Floats}}}, expandInverse);
}

} // namespace onnxcc::legalize
