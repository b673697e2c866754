//===- Convolution.cpp - Operators that undo a convolution or a pooling ---===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"
#include "../Window.h"

using namespace mlir;

namespace onnxcc::legalize {

/// Splits `axis` into a multiple of `count` and `count`, with zeros at its end.
static Expr splitAxis(Expr x, int64_t axis, int64_t count) {
  Expr groups = (x.size(axis) + (count - 1)) / count;
  return x.pad(axis, 0, groups * count - x.size(axis), {})
      .reshape({x.sizes(0, axis), groups, count, x.sizes(axis + 1)});
}

/// Puts `dilation - 1` zeros between the elements along `axis`.
static Expr dilate(Expr x, int64_t axis, int64_t dilation) {
  if (dilation == 1)
    return x;
  return x.unsqueeze({axis + 1})
      .pad(axis + 1, 0, dilation - 1, {})
      .merge(axis, axis + 2)
      .slice(axis, 0, 1 - dilation);
}

/// The transposed convolution before any cropping, and perhaps with zeros after
/// its end. The outputs whose positions leave one remainder by the strides are
/// an ordinary convolution, and all these run as one with more filters.
static Expr convolveByPhases(Node &node, Expr x, Expr w, int64_t groups,
                             const WindowAttrs &window) {
  int64_t rank = x.rank() - 2;
  Expr filters = w.size(1) * groups;
  for (int64_t i = rank - 1; i >= 0; --i)
    w = splitAxis(dilate(w, i + 2, window.dilations[i]), i + 2,
                  window.strides[i])
            .reverse(i + 2);
  // From (group, channel, filter, tap, phase, ...) to Conv's order, in which
  // (group, filter, phases) is one axis.
  w = w.reshape({groups, w.size(0) / groups, w.sizes(1)});
  Ints order = {0, 2}, interleaved = {0, 1};
  for (int64_t i = 0; i < rank; ++i)
    order.push_back(4 + 2 * i);
  order.push_back(1);
  for (int64_t i = 0; i < rank; ++i) {
    order.push_back(3 + 2 * i);
    interleaved.append({2 + rank + i, 2 + i});
  }
  w = w.transpose(order).merge(0, 2 + rank);

  Expr margins = w.sizes(2) - 1;
  x = x.apply("Pad", {node.list({0, 0, margins, 0, 0, margins})});
  Expr y = x.apply("Conv", {w}, {{"group", groups}});
  Expr strides = node.ints(window.strides);
  return y.reshape({y.size(0), filters, strides, y.sizes(2)})
      .transpose(interleaved)
      .reshape({y.size(0), filters, y.sizes(2) * strides});
}

static Exprs expandConvTranspose(Node &node) {
  Expr x = node.input(0), w = node.input(1), bias = node.input(2);
  int64_t groups = node.getInt("group");
  if (node.getString("auto_pad").empty())
    node.set({"auto_pad", "NOTSET"});
  if (!node.checkRank(x, "X", 3) ||
      !node.checkRank(w, "W", x.rank(), x.rank()) ||
      !node.checkRank(bias, "B", 1, 1) ||
      !node.checkRange("group", groups, 1) ||
      !node.checkExtent(x, "X", 1, w.dim(0)) ||
      !node.checkExtent(bias, "B", 0, w.dim(1) * groups) ||
      !node.checkChoice("auto_pad",
                        {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"}))
    return {};
  int64_t rank = x.rank() - 2;
  WindowAttrs window(node, rank);
  Ints extra = getWindowList(node, "output_padding", rank, 0);
  if (!node.getInts("kernel_shape").empty())
    for (auto [i, extent] :
         llvm::enumerate(getWindowList(node, "kernel_shape", rank, 1)))
      node.checkExtent(w, "W", static_cast<int64_t>(i) + 2, extent);
  // Some exporters list the batch and the channels too.
  if (node.getInts("output_shape").size() == static_cast<size_t>(x.rank()))
    node.set({"output_shape", node.getInts("output_shape").drop_front(2)});
  bool isShaped = !node.getInts("output_shape").empty();
  Ints shape = getWindowList(node, "output_shape", rank, 0);
  if (node.hasFailed())
    return {};

  Expr y = convolveByPhases(node, x, w, groups, window);
  StringRef autoPad = node.getString("auto_pad");
  SmallVector<Operand> before = {0, 0}, after = {0, 0};
  for (int64_t i = 0; i < rank; ++i) {
    Expr full = (x.size(i + 2) - 1) * window.strides[i] +
                (w.size(i + 2) - 1) * window.dilations[i] + (1 + extra[i]);
    Expr crop = node.integer(autoPad == "NOTSET" ? window.before[i] : 0);
    Expr size = full - crop - (autoPad == "NOTSET" ? window.after[i] : 0);
    if (isShaped || autoPad.starts_with("SAME")) {
      size =
          isShaped ? node.integer(shape[i]) : x.size(i + 2) * window.strides[i];
      crop = (maximum(full - size, 0) + (autoPad != "SAME_UPPER")) / 2;
    }
    before.push_back(-crop);
    after.push_back(size + crop - y.size(i + 2));
  }
  y = y.apply("Pad", {node.list({node.list(before), node.list(after)})});
  return {bias ? y + bias.along(1, rank + 2) : y};
}

/// Adds each element of each block to its place in the padded image.
static Exprs expandCol2Im(Node &node) {
  Expr x = node.input(0), image = node.input(1), block = node.input(2);
  if (!node.checkRank(x, "input", 3, 3) ||
      !node.checkRank(image, "image_shape", 1, 1) ||
      !node.checkRank(block, "block_shape", 1, 1) ||
      !node.checkExtent(block, "block_shape", 0, image.dim(0)))
    return {};
  if (!image.dim(0).isConstant())
    return node.refuse("the length of image_shape is known only at run time, "
                       "expected a static one; --shape may settle it");
  int64_t rank = image.dim(0).getConstant();
  if (!node.checkRange("the length of image_shape", rank, 1, 16))
    return {};
  WindowAttrs window(node, rank);
  Exprs kernel, counts;
  for (int64_t i = 0; i < rank; ++i) {
    kernel.push_back(block.gather(0, i));
    counts.push_back(window.getCount(i, image.gather(0, i), kernel.back()));
  }
  Expr padded = image + node.ints(window.before) + node.ints(window.after);
  Expr places = node.integer(0);
  for (int64_t i = 0; i < rank; ++i)
    places =
        places * padded.gather(0, i) + window.getPositions(i, kernel, counts);
  places = places.merge(0, rank).merge(1, rank + 1);

  Expr channels = x.size(1) / places.size(0);
  x = x.withExtent(2, places.size(1));
  places = places.flatten();
  x = x.reshape({x.size(0), channels, places.size(0)});
  Expr y = x.like(0)
               .expand({x.sizes(0, 2), padded.reduce("ReduceProd", {0})})
               .apply("ScatterElements", {places.expand({x.sizes()}), x},
                      {{"axis", 2}, {"reduction", "add"}})
               .reshape({x.sizes(0, 2), padded});
  return {y.apply("Pad", {-node.list({0, 0, node.ints(window.before), 0, 0,
                                      node.ints(window.after)})})};
}

/// The indices count in the result's shape, which `output_shape` overrides.
static Exprs expandMaxUnpool(Node &node) {
  Expr x = node.input(0), indices = node.input(1), wanted = node.input(2);
  if (!node.checkRank(x, "X", 3) ||
      !node.checkRank(indices, "I", x.rank(), x.rank()))
    return {};
  int64_t rank = x.rank() - 2;
  WindowAttrs window(node, rank);
  Expr kernel = node.ints(getWindowList(node, "kernel_shape", rank, 1));
  Expr shape = node.list(
      {x.sizes(0, 2), (x.sizes(2) - 1) * node.ints(window.strides) + kernel -
                          node.ints(window.before) - node.ints(window.after)});
  if (wanted)
    shape = wanted.reshape({rank + 2});
  return {x.like(0)
              .expand({shape})
              .flatten()
              .apply("ScatterElements", {indices.flatten(), x.flatten()})
              .reshape({shape})};
}

/// The standard's function needs the number of channels as an attribute.
static Exprs expandCausalConv(Node &node) {
  Expr x = node.input(0), w = node.input(1), bias = node.input(2),
       past = node.input(3);
  if (!node.checkRank(x, "input", 3, 3) || !node.checkRank(w, "weight", 3, 3) ||
      (bias && !node.checkRank(bias, "bias", 1, 1)) ||
      (past && !node.checkRank(past, "past_state", 3, 3)) ||
      !node.checkChoice("activation", {"none", "silu", "swish"}))
    return {};
  Expr length = x.size(2), kept = w.size(2) - 1;
  Expr all = past ? concat({past.withExtent(2, kept), x}, 2)
                  : x.pad(2, kept, 0, Expr());
  w = w.withExtent(0, x.size(1)).withExtent(1, 1).widen();
  Expr y;
  if (Dim channels = w.dim(0); channels.isConstant() && w.dim(2).isConstant())
    y = all.widen().apply("Conv", {w}, {{"group", channels.getConstant()}});
  else
    y = (all.widen().gather(2, node.iota(length).unsqueeze({1}) +
                                   node.iota(w.size(2))) *
         w)
            .reduce("ReduceSum", {3}, /*keepDims=*/false);
  if (bias)
    y = y + bias.widen().along(1, 3);
  if (node.getString("activation") != "none")
    y = y * y.apply("Sigmoid");
  return {y.castLike(x), all.slice(2, length, length + kept)};
}

void populateConvolution(Operators &operators) {
  operators.expand({"CausalConvWithState"}, expandCausalConv);
  operators.expand({"Col2Im"}, expandCol2Im);
  operators.expand({"ConvTranspose"}, expandConvTranspose);
  operators.expand({"MaxUnpool"}, expandMaxUnpool);
}

} // namespace onnxcc::legalize
