//===- Reduction.cpp - XLA's reduce and reduce_window ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A sum, product, maximum or minimum becomes the standard operator. Any other
// body is applied to whole tensors, a logarithmic number of times, and always
// to neighbours, so that it need not be commutative.
//
//===----------------------------------------------------------------------===//

#include "ScalarBody.h"
#include "XLA.h"

using namespace mlir;

namespace onnxcc::legalize {

/// A window with more elements along an axis is not computed as a pooling.
static constexpr int64_t maxPooledExtent = 64;

namespace {
/// The operands of a reduction, its initial values and its body.
struct Reducer {
  Reducer(Node &node, size_t count);

  /// `result`, which a standard operator gave, with the initial value.
  Expr includeInitial(Expr result) const;
  Exprs expandInitial(Expr shape) const;

  Node &node;
  Exprs operands, initial;
  ScalarBody body;
  /// The body's operator, unless it has none that the standard can reduce by.
  StringRef type;
};

struct WindowAxis {
  Expr size, stride, dilation, low, high, interior;

  bool isPlain() const {
    return stride.getConstant() == 1 && dilation.getConstant() == 1 &&
           interior.getConstant() == 0;
  }
  bool isTrivial() const {
    return isPlain() && size.getConstant() == 1 && low.getConstant() == 0 &&
           high.getConstant() == 0;
  }
};
} // namespace

template <typename Function>
static Exprs mapAll(ArrayRef<Expr> tensors, Function function) {
  return llvm::map_to_vector<4>(tensors, function);
}

Reducer::Reducer(Node &node, size_t count)
    : node(node), operands(ArrayRef(node.inputs).take_front(count)),
      initial(ArrayRef(node.inputs).slice(count, count)),
      body(ScalarBody::getCombiner(node, initial)),
      type(body.getOperator() == "Replace" ? "" : body.getOperator()) {
  matchAll(operands);
  for (auto [operand, value] : llvm::zip(operands, initial))
    if (node.checkRank(value, "an initial value", 0, 0))
      operand = convertElements(operand, value.getElementType());
}

Expr Reducer::includeInitial(Expr result) const {
  Facts facts = initial[0].getFacts();
  if (facts.contents && isa<FloatType>(facts.elementType)) {
    double identity = type == "Add"   ? 0
                      : type == "Mul" ? 1
                      : type == "Max" ? -HUGE_VAL
                                      : HUGE_VAL;
    if (decodeFloat(facts.contents->front()) == identity)
      return result;
  }
  return combine(type, initial[0], result);
}

Exprs Reducer::expandInitial(Expr shape) const {
  return mapAll(initial, [&](Expr x) { return x.expand({shape}); });
}

/// Combines neighbours along the first axis, and keeps an odd one at the end.
static Exprs halve(const Reducer &reducer, ArrayRef<Expr> tensors) {
  Expr length = tensors[0].size(0), half = length / 2;
  auto takeEveryOther = [&](int64_t first) {
    return mapAll(tensors, [&](Expr x) {
      return x.slice(0, first, 2 * half, 2).withExtent(0, half);
    });
  };
  Exprs results = reducer.body(takeEveryOther(0), takeEveryOther(1));
  if ((length % 2).getConstant() != 0)
    for (auto [result, x] : llvm::zip(results, tensors))
      result = concat({result, x.slice(0, 2 * half, length)}, 0);
  return results;
}

static Exprs expandReduce(Node &node) {
  if (node.inputs.empty() || node.inputs.size() % 2)
    return node.refuse("expected operands and as many initial values");
  Reducer reducer(node, node.inputs.size() / 2);
  Ints axes(node.getInts("dimensions"));
  int64_t rank = reducer.operands[0].rank();
  if (!checkAxes(node, "dimensions", axes, rank))
    return {};
  if (StringRef type = reducer.type; !type.empty()) {
    std::string name = type == "Add"   ? "ReduceSum"
                       : type == "Mul" ? "ReduceProd"
                                       : "Reduce" + type.str();
    return {reducer.includeInitial(
        reducer.operands[0].reduce(name, axes, /*keepDims=*/false))};
  }

  llvm::sort(axes);
  Exprs rest = mapAll(reducer.operands, [&](Expr x) {
    return x.transpose(join({axes, getOtherAxes(axes, rank)}))
        .merge(0, static_cast<int64_t>(axes.size()));
  });
  for (auto [x, first] :
       llvm::zip(rest, reducer.expandInitial(node.list({1, rest[0].sizes(1)}))))
    x = concat({first, x}, 0);
  if (!rest[0].dim(0).isConstant())
    rest = node.loop(countBits(rest[0].size(0) - 1), rest, 0,
                     [&](Expr, ArrayRef<Expr> state) {
                       Exprs tensors(state);
                       matchAll(tensors);
                       return halve(reducer, tensors);
                     });
  else
    while (!node.hasFailed() && rest[0].dim(0).getConstant() > 1)
      rest = halve(reducer, rest);
  return mapAll(rest, [](Expr x) { return x.gather(0, 0); });
}

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

/// JAX writes a running total as windows as long as the axis.
static Expr tryCumulative(const Reducer &reducer, ArrayRef<WindowAxis> window) {
  const auto *found =
      llvm::find_if_not(window, std::mem_fn(&WindowAxis::isTrivial));
  if ((reducer.type != "Add" && reducer.type != "Mul") ||
      found == window.end() || !found->isPlain() ||
      !std::all_of(found + 1, window.end(),
                   std::mem_fn(&WindowAxis::isTrivial)))
    return {};
  Expr x = reducer.operands[0];
  int64_t axis = found - window.begin();
  bool isReversed = found->low.getConstant() == 0;
  auto [margin, none] = isReversed ? std::pair(found->high, found->low)
                                   : std::pair(found->low, found->high);
  if (none.getConstant() != 0 ||
      (equal(found->size, x.size(axis)) & equal(margin, found->size - 1))
              .getConstant() != 1)
    return {};
  return reducer.includeInitial(
      x.apply(reducer.type == "Add" ? "CumSum" : "CumProd",
              {reducer.node.integer(axis)}, {{"reverse", isReversed}}));
}

static Expr padForWindow(Expr x, Expr fill, ArrayRef<WindowAxis> window) {
  auto pick = [&](Expr WindowAxis::*member) {
    return llvm::map_to_vector(window, std::mem_fn(member));
  };
  return padAxes(x, fill, pick(&WindowAxis::low), pick(&WindowAxis::high),
                 pick(&WindowAxis::interior));
}

/// The first and the last axis that no window spans are the batch and the
/// channels.
static Expr tryPooling(const Reducer &reducer, ArrayRef<WindowAxis> window) {
  Expr x = reducer.operands[0];
  bool isFloat = isa<FloatType>(x.getElementType());
  if (reducer.type != "Max" &&
      (!isFloat || (reducer.type != "Add" && reducer.type != "Min")))
    return {};
  int64_t rank = x.rank();
  Ints outer = getRange(0, rank), sizes, strides, dilations;
  llvm::erase_if(outer,
                 [&](int64_t axis) { return !window[axis].isTrivial(); });
  if (outer.size() > 2)
    outer = {outer.front(), outer.back()};
  Ints spatial = getOtherAxes(outer, rank), order = join({outer, spatial});
  double count = 1;
  for (int64_t axis : spatial) {
    const WindowAxis &along = window[axis];
    sizes.push_back(along.size.getConstant().value_or(INT64_MAX));
    strides.push_back(along.stride.getConstant().value_or(0));
    dilations.push_back(along.dilation.getConstant().value_or(0));
    count *= static_cast<double>(sizes.back());
    Expr padded = x.size(axis) * (along.interior + 1) - along.interior +
                  along.low + along.high;
    if (sizes.back() > std::max(maxPooledExtent, strides.back()) ||
        !strides.back() || !dilations.back() ||
        (padded > (along.size - 1) * along.dilation).getConstant() == 0)
      return {};
  }
  if (spatial.empty())
    return {};
  Ints added = getRange(0, 2 - static_cast<int64_t>(outer.size()));
  x = padForWindow(x.transpose(order), reducer.initial[0],
                   llvm::map_to_vector(
                       order, [&](int64_t axis) { return window[axis]; }))
          .unsqueeze(added);
  auto pool = [&](StringRef type, Expr input) {
    return input.apply(type, {},
                       {{"kernel_shape", IntsRef(sizes)},
                        {"strides", IntsRef(strides)},
                        {"dilations", IntsRef(dilations)}});
  };
  Expr y = reducer.type == "Add"
               ? (pool("AveragePool", x.widen()) * count).castLike(x)
           : reducer.type == "Max" ? pool("MaxPool", x)
                                   : -pool("MaxPool", -x);
  return reducer.includeInitial(
      arrange(y.squeeze(added), order, getRange(0, rank)));
}

/// Runs of 1, 2, 4, ... elements are built from each other, and a window from
/// those that the bits of its size select.
static Exprs reduceAlong(const Reducer &reducer, ArrayRef<Expr> tensors,
                         int64_t axis, const WindowAxis &window) {
  Node &node = reducer.node;
  size_t count = tensors.size();
  Expr length =
      maximum(tensors[0].size(axis) - (window.size - 1) * window.dilation, 0);
  auto cut = [&](ArrayRef<Expr> runs, Expr start, Expr extent) {
    return mapAll(runs, [&](Expr x) {
      return x.slice(axis, start, start + extent).withExtent(axis, extent);
    });
  };
  // The state is the totals so far, and then the runs of `width` elements.
  auto step = [&](Expr width, ArrayRef<Expr> state) {
    Exprs next(state.take_front(count)), runs(state.take_back(count));
    matchAll(runs);
    Expr isTaken = equal(window.size / width % 2, 1),
         gap = width * window.dilation;
    if (isTaken.getConstant() != 0) {
      Expr done = window.size % width;
      Exprs pieces = cut(runs, done * window.dilation, length);
      for (auto [total, piece, longer] :
           llvm::zip(next, pieces, reducer.body(next, pieces)))
        total = where(isTaken, where(equal(done, 0), piece, longer), total);
    }
    Expr extent = maximum(runs[0].size(axis) - gap, 0);
    llvm::append_range(next, reducer.body(cut(runs, node.integer(0), extent),
                                          cut(runs, gap, extent)));
    return next;
  };
  Exprs state = reducer.expandInitial(node.list(
      {tensors[0].sizes(0, axis), length, tensors[0].sizes(axis + 1)}));
  llvm::append_range(state, tensors);
  if (std::optional<int64_t> size = window.size.getConstant())
    for (int64_t width = 1; width <= *size && !node.hasFailed(); width *= 2)
      state = step(node.integer(width), state);
  else
    state = node.loop(
        countBits(window.size), state, 0, [&](Expr i, ArrayRef<Expr> carried) {
          return step(toIndex(node.integer(1).apply("BitShift", {i},
                                                    {{"direction", "LEFT"}})),
                      carried);
        });
  return mapAll(ArrayRef(state).take_front(count), [&](Expr x) {
    return x.slice(axis, 0, INT64_MAX, window.stride);
  });
}

/// The dynamic form has its five lists as its last inputs.
static Exprs expandReduceWindow(Node &node) {
  size_t numLists = node.type == "reduce_window" ? 0 : 5,
         first = node.inputs.size() - numLists;
  if (node.inputs.size() < numLists + 2 || first % 2)
    return node.refuse("expected operands and as many initial values");
  Reducer reducer(node, first / 2);
  int64_t rank = reducer.operands[0].rank();
  auto getList = [&](size_t index, StringRef name, int64_t length,
                     int64_t least) {
    Exprs list = numLists
                     ? getIndices(node, node.input(first + index).flatten(),
                                  name, length)
                     : getIndices(node, name, length, least);
    for (Expr entry : least ? list : Exprs())
      node.require(entry > 0,
                   "an entry of " + name.str() + " is {0}, expected at least 1",
                   entry);
    return list;
  };
  Exprs sizes = getList(0, "window_dimensions", rank, 1),
        strides = getList(1, "window_strides", rank, 1),
        gaps = getList(2, "base_dilations", rank, 1),
        dilations = getList(3, "window_dilations", rank, 1),
        padding = getList(4, "padding", 2 * rank, 0);
  if (node.hasFailed())
    return {};
  SmallVector<WindowAxis> window;
  for (int64_t i = 0; i < rank; ++i)
    window.push_back({sizes[i], strides[i], dilations[i], padding[2 * i],
                      padding[2 * i + 1], gaps[i] - 1});
  for (auto attempt : {tryCumulative, tryPooling})
    if (Expr result = attempt(reducer, window))
      return {result};

  Exprs tensors;
  for (auto [x, fill] : llvm::zip(reducer.operands, reducer.initial))
    tensors.push_back(padForWindow(x, fill, window));
  for (int64_t axis = rank - 1; axis >= 0; --axis)
    if (!window[axis].isTrivial())
      tensors = reduceAlong(reducer, tensors, axis, window[axis]);
  return reducer.body(reducer.expandInitial(tensors[0].sizes()), tensors);
}

void populateXLAReduction(Operators &operators) {
  addXlaOp(operators, {"reduce"}, anyCount, expandReduce);
  addXlaOp(operators, {"reduce_window"}, anyCount, expandReduceWindow);
  addCustomCall(operators, {"stablehlo.dynamic_reduce_window"}, anyCount,
                expandReduceWindow);
}

} // namespace onnxcc::legalize
