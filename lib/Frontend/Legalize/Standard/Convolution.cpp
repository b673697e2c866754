//===- Convolution.cpp - Operators made of convolutions -------------------===//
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

/// Puts `count` zeros after each element along `axis`.
static Expr spread(Expr x, int64_t axis, int64_t count) {
  if (count == 0)
    return x;
  return x.unsqueeze({axis + 1})
      .pad(axis + 1, 0, count, {})
      .merge(axis, axis + 2);
}

namespace {
/// A transposed convolution before any cropping, and perhaps with zeros after
/// its end. No filter is filled up with zeros, since their products with a NaN
/// or an infinity would reach results that the element has no part in.
class TransposedConv {
public:
  TransposedConv(Node &node, int64_t groups, const WindowAttrs &window)
      : node(node), x(node.input(0)), w(node.input(1)), groups(groups),
        rank(x.rank() - 2), strides(window.strides),
        dilations(window.dilations) {}

  Expr build();

private:
  Expr convolveLike(Expr taps, int64_t axis);
  Expr convolve(Expr taps);

  Node &node;
  Expr x, w;
  int64_t groups, rank;
  Ints strides, dilations;
  /// The zeros after each axis of `x`, which make all phases equally long.
  Expr margins;
};
} // namespace

/// The outputs whose positions leave one remainder by the strides are a phase,
/// and an ordinary convolution.
Expr TransposedConv::build() {
  // To (channel, filter, tap, phase, tap, phase, ...).
  Expr taps = w;
  for (int64_t i = rank - 1; i >= 0; --i) {
    if (dilations[i] > 1 || !w.dim(i + 2).isConstant())
      x = spread(x, i + 2, std::exchange(strides[i], 1) - 1);
    taps = splitAxis(taps, i + 2, strides[i]);
  }
  margins = (w.sizes(2) - 1) / node.ints(strides) * node.ints(dilations);
  Expr y = convolveLike(taps, 0);
  Ints interleaved = {0, 1};
  for (int64_t i = 0; i < rank; ++i)
    interleaved.append({2 + rank + i, 2 + i});
  return y.transpose(interleaved)
      .reshape({y.sizes(0, 2), y.sizes(2 + rank) * node.ints(strides)});
}

/// Parts the phases by their numbers of taps, along the axes from `axis` on.
Expr TransposedConv::convolveLike(Expr taps, int64_t axis) {
  if (axis == rank)
    return convolve(taps);
  int64_t stride = strides[axis], tapAxis = 2 + 2 * axis;
  int64_t size = stride == 1 ? 0 : w.dim(axis + 2).getConstant();
  int64_t numLonger = size % stride;
  if (numLonger == 0)
    return convolveLike(taps, axis + 1);
  Expr longer = convolveLike(taps.slice(tapAxis + 1, 0, numLonger), axis + 1);
  if (size < stride)
    return longer.pad(axis + 2, 0, stride - size, {});
  taps = taps.slice(tapAxis + 1, numLonger, stride).slice(tapAxis, 0, -1);
  return concat({longer, convolveLike(taps, axis + 1)}, axis + 2);
}

/// Phases with equally many taps run as one convolution with more filters. The
/// result is (batch, filter, phases, positions).
Expr TransposedConv::convolve(Expr taps) {
  // From (group, channel, filter, tap, phase, ...) to Conv's order, in which
  // group, filter and phases are one axis. With many filters the phases come
  // first, so that each pixel's results stay together.
  constexpr int64_t manyFilters = 8;
  bool isByPhase = groups == 1 && (w.dim(1) >= manyFilters).isTrue();
  Ints order = {0};
  for (int64_t i = 0; i < rank; ++i) {
    taps = taps.reverse(2 + 2 * i);
    order.push_back(4 + 2 * i);
  }
  order.insert(isByPhase ? order.end() : order.begin() + 1, 2);
  order.push_back(1);
  for (int64_t i = 0; i < rank; ++i)
    order.push_back(3 + 2 * i);
  taps = taps.reshape({groups, w.size(0) / groups, taps.sizes(1)})
             .transpose(order);
  Expr filters = taps.merge(0, 2 + rank);
  Expr before = (filters.sizes(2) - 1) * node.ints(dilations);
  Expr y = x.apply("Pad", {node.list({0, 0, before, 0, 0, margins})})
               .apply("Conv", {filters},
                      {{"group", groups}, {"dilations", dilations}});
  if (isByPhase)
    return y.reshape({y.size(0), taps.sizes(1, 2 + rank), y.sizes(2)})
        .moveAxis(1 + rank, 1);
  return y.reshape(
      {y.size(0), w.size(1) * groups, taps.sizes(2, 2 + rank), y.sizes(2)});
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

  Expr y = TransposedConv(node, groups, window).build();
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
  // The other lists settle the length, and without them an image has two axes.
  if (!image.dim(0).isConstant()) {
    Expr length = block.dim(0).isConstant() ? block.size(0) : node.integer(2);
    for (auto [name, entriesPerAxis] :
         {std::pair("dilations", 1), {"strides", 1}, {"pads", 2}})
      if (node.has(name))
        length = node.integer(node.getInts(name).size() / entriesPerAxis);
    image = image.withExtent(0, length);
  }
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

/// The standard's function needs the number of channels as an attribute.
static Exprs expandCausalConv(Node &node) {
  Expr x = node.input(0), w = node.input(1), bias = node.input(2),
       past = node.input(3);
  if (!node.checkRank(x, "input", 3, 3) || !node.checkRank(w, "weight", 3, 3) ||
      (bias && !node.checkRank(bias, "bias", 1, 1)) ||
      (past && !node.checkRank(past, "past_state", 3, 3)) ||
      !node.checkChoice("activation", {"none", "silu", "swish"}) ||
      !node.checkRange("dilation", node.getInt("dilation"), 1))
    return {};
  int64_t dilation = node.getInt("dilation");
  Expr length = x.size(2), kept = (w.size(2) - 1) * dilation;
  Expr all = past ? concat({past.withExtent(2, kept), x}, 2)
                  : x.pad(2, kept, 0, Expr());
  w = w.withExtent(0, x.size(1)).withExtent(1, 1).widen();
  Expr y;
  // Conv needs room for one window, so no tokens get a spare one.
  if (Dim channels = w.dim(0); channels.isConstant() && w.dim(2).isConstant())
    y = (all.dim(2).isConstant() && !x.dim(2).is(0)
             ? all
             : all.pad(2, 0, maximum(1 - length, 0), {}))
            .widen()
            .apply("Conv", {w},
                   {{"group", channels.getConstant()},
                    {"dilations", IntsRef(dilation)}})
            .slice(2, 0, length)
            .withExtent(2, length);
  else
    y = (all.widen().gather(2, node.iota(length).unsqueeze({1}) +
                                   node.iota(w.size(2)) * dilation) *
         w)
            .reduce("ReduceSum", {3}, /*keepDims=*/false);
  if (bias)
    y = y + bias.widen().along(1, 3);
  if (node.getString("activation") != "none")
    y = y * y.apply("Sigmoid");
  return {y.castLike(x), all.slice(2, length, length + kept)};
}

void populateStandardConvolution(Operators &operators) {
  operators.expand({"CausalConvWithState"}, expandCausalConv);
  operators.expand({"Col2Im"}, expandCol2Im);
  operators.expand({"ConvTranspose"}, expandConvTranspose);
}

} // namespace onnxcc::legalize
