//===- Search.cpp - TopK, NonZero and Unique ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/ONNX/Ops/Search.h"
#include "Families.h"
#include "Sort.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

using Buffers = Lowering::Buffers;
using State = Lowering::State;

/// `x` with one axis for those before `axis`, and one for those after it.
static Tensor groupAround(Lowering &l, const Tensor &x, int64_t axis) {
  ArrayRef<Dim> shape = x.shape;
  return l.reshape(x, {product(shape.take_front(axis)), shape[axis],
                       product(shape.drop_front(axis + 1))});
}

/// LLVM tests so many positions in vectors.
static constexpr int64_t block = 32;

/// About what sorting takes for each element.
static constexpr int64_t sortSteps = 32;

/// Goes on from `start` over the blocks before `last` in which `skips` holds.
static Scalar skipBlocks(Lowering &l, Scalar start, Scalar last,
                         function_ref<Scalar(Scalar)> skips) {
  auto skipsBlock = [&](Scalars first) {
    Scalar fits = first[0] + block <= last;
    return l.forRange(
        first[0], select(fits, first[0] + block, first[0]), fits,
        [&](Scalar i, Scalars all) { return State{all[0] & skips(i)}; })[0];
  };
  return l.whileTrue(start, skipsBlock,
                     [&](Scalars first) { return State{first[0] + block}; })[0];
}

/// The first position from `start` on that `skips` does not hold for, but at
/// most `last`. The loop stores nothing, so what `skips` compares with stays in
/// a register.
static Scalar skipWhile(Lowering &l, Scalar start, Scalar last,
                        function_ref<Scalar(Scalar)> skips) {
  return l.whileTrue(
      skipBlocks(l, start, last, skips),
      [&](Scalars i) { return (i[0] < last) & skips(i[0]); },
      [](Scalars i) { return State{i[0] + 1}; })[0];
}

/// As `selectBest`, for a small `k`: each position that is among the best so
/// far is inserted into their list.
static void insertBest(Lowering &l, const Positions &best, Scalar length,
                       Scalar k,
                       function_ref<Scalar(Scalar, Scalar)> precedes) {
  auto insert = [&](Scalar i, Scalar place) {
    place = l.whileTrue(
        place,
        [&](Scalars at) {
          return (at[0] > 0) & precedes(i, best.get(max(at[0] - 1, 0)));
        },
        [&](Scalars at) {
          best.set(at[0], best.get(at[0] - 1));
          return State{at[0] - 1};
        })[0];
    best.set(place, i);
  };
  l.forRange(0, k, {}, [&](Scalar i, Scalars) {
    best.set(i, i);
    insert(i, i);
    return State();
  });
  l.whileTrue(
      k, [&](Scalars next) { return next[0] < length; },
      [&](Scalars next) {
        Scalar worst = best.get(k - 1);
        Scalar i = skipWhile(l, next[0], length - 1,
                             [&](Scalar j) { return ~precedes(j, worst); });
        l.ifTrue(precedes(i, worst), [&] { insert(i, k - 1); });
        return State{i + 1};
      });
}

/// Leaves the first `k` of `length` positions in `best`, in their order. Those
/// that beat the last of the best so far are collected, until the list has
/// `capacity` or up to a block more, and is sorted again.
static void selectBest(Lowering &l, const Positions &best, Scalar capacity,
                       Scalar length, Scalar k, bool largest,
                       function_ref<Scalar(Scalar)> load) {
  auto collect = [&](Scalar next) {
    Scalar worst = load(best.get(k - 1));
    auto beats = [&](Scalar i) {
      return largest ? isLess(worst, load(i)) : isLess(load(i), worst);
    };
    return l.whileTrue(
        {next, k},
        [&](Scalars at) { return (at[0] < length) & (at[1] < capacity); },
        [&](Scalars at) {
          Scalar start =
              skipBlocks(l, at[0], length, [&](Scalar i) { return ~beats(i); });
          Scalar end = min(start + block, length);
          State count = l.forRange(start, end, at[1], [&](Scalar i, Scalars n) {
            best.set(n[0], i);
            return State{n[0] + beats(i)};
          });
          return State{end, count[0]};
        });
  };
  l.forRange(0, capacity, {}, [&](Scalar i, Scalars) {
    best.set(i, i);
    return State();
  });
  l.whileTrue(
      {capacity, capacity}, [&](Scalars at) { return at[1] > 0; },
      [&](Scalars at) {
        best.sortBy(at[1], largest, load);
        State next = collect(at[0]);
        return State{next[0], select(next[1] > k, next[1], 0)};
      });
}

/// The positions of the first `k` in each short row, by as many reductions. A
/// position is the low half of its key, so no two keys are equal.
static Tensor reduceToBest(Lowering &l, const Tensor &x, int64_t k,
                           bool largest) {
  Shape rows = {x.shape[0], x.shape[2]};
  Type i64 = l.b.getI64Type();
  constexpr int64_t half = UINT32_MAX;
  Tensor keys = l.map(x.shape, {x}, [&](Scalars element) {
    Scalar key = getOrderKey(element[0]).bitcast(i64);
    return ((largest ? key : half - key) << 32 | (half - l.position(1))) ^
           INT64_MIN;
  });
  SmallVector<Access> inputs = {{keys, {l.loop(0), l.loop(2), l.loop(1)}}};
  SmallVector<Tensor> places;
  for (int64_t i = 0; i < k; ++i) {
    Tensor best =
        l.reduce(rows, x.shape[1], inputs, Combiner::Max, [&](Scalars key) {
          return i == 0 ? key[0] : select(key[0] < key[1], key[0], INT64_MIN);
        });
    inputs = {inputs.front(), best};
    Tensor place =
        l.map(rows, {best}, [&](Scalars key) { return ~key[0] & half; });
    places.push_back(l.reshape(place, {rows[0], 1, rows[1]}));
  }
  return l.concat(places, 1);
}

static void lowerTopK(TopKOp op, Lowering &l) {
  auto axis = l.getPlan<AxisPlan>().axis;
  Tensor x = groupAround(l, l.get(op.getX()), axis);
  Dim k = l.getResultShape(l.hasResult(0) ? 0 : 1)[axis];
  Dim length = x.shape[1], capacity = min(2 * k, length);
  Shape shape = {x.shape[0], k, x.shape[2]};

  constexpr int64_t mostReduced = 8, longestReduced = 512;
  if (k.isConstant() && (k >= 1 && k <= mostReduced).isTrue() &&
      (length <= longestReduced).isTrue() &&
      getStorageType(x.type).getIntOrFloatBitWidth() <= 32) {
    Tensor places = reduceToBest(l, x, k.getConstant(), op.getLargest());
    l.setResult(l.map(shape, {places}, [&](Scalars i) {
      return l.extract(x, {l.position(0), clamp(i[0], 0, l.index(length - 1)),
                           l.position(2)});
    }));
    return l.setResult(places, 1);
  }

  auto search = [&](Buffers in, Buffers out, Scalar first, Scalar end) {
    Positions best(l, capacity + block);
    l.forEach({shape[0], shape[2]}, first, end, [&](Scalars row) {
      auto load = [&](Scalar i) { return in[0].load({row[0], i, row[1]}); };
      auto precedes = [&](Scalar i, Scalar j) {
        return op.getLargest() ? isLess(load(j), load(i))
                               : isLess(load(i), load(j));
      };
      constexpr int64_t mostInserted = 16;
      if ((k >= 1 && k <= mostInserted).isTrue())
        insertBest(l, best, l.index(length), l.index(k), precedes);
      else
        selectBest(l, best, l.index(capacity), l.index(length), l.index(k),
                   op.getLargest(), load);
      l.forEach({k}, [&](Scalars place) {
        Scalar i = best.get(place[0]);
        out[0].store(load(i), {row[0], place[0], row[1]});
        out[1].store(i, {row[0], place[0], row[1]});
      });
    });
  };
  SmallVector<Tensor> results = l.sequential(
      x, {l.empty(shape, x.type), l.empty(shape, l.b.getI64Type())},
      [&](Buffers in, Buffers out) {
        l.split(shape[0] * shape[2],
                product(x.shape) + sortSteps * product(shape),
                [&](Scalar first, Scalar end) { search(in, out, first, end); });
      });
  l.setResult(results[0], 0);
  l.setResult(results[1], 1);
}

static void lowerNonZero(NonZeroOp op, Lowering &l) {
  Tensor x = l.get(op.getX());
  Dim size = product(x.shape), count = l.getResultShape()[1];
  Type i64 = l.b.getI64Type();
  auto search = [&](Buffers in, Buffers out) {
    // Every position is stored, and the next overwrites it unless it counts.
    State end =
        l.forRange(0, l.index(size), l.index(0), [&](Scalar i, Scalars next) {
          out[0].store(i, next);
          return State{next[0] + (in[0].load(i).widen() != 0)};
        });
    out[1].store(end[0], {});
  };
  SmallVector<Tensor> results = l.sequential(
      l.reshape(x, {size}), {l.empty({size}, i64), l.empty({}, i64)}, search);
  l.define(count, l.extract(results[1], {}));

  Tensor flat = l.slice(results[0], {0}, {count});
  SmallVector<Tensor> rows = {l.empty({0, count}, i64)};
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    Tensor row = l.map({count}, {flat}, [&](Scalars position) {
      Scalar i = position[0] /
                 l.index(product(ArrayRef(x.shape).drop_front(axis + 1)));
      return axis == 0 ? i : i % l.index(x.shape[axis]);
    });
    rows.push_back(l.reshape(row, {1, count}));
  }
  l.setResult(l.concat(rows, 0));
}

/// Whether row `i` of a matrix comes before row `j` in dictionary order.
static Scalar isRowLess(Lowering &l, const Buffer &rows, Dim width, Scalar i,
                        Scalar j) {
  auto compare = [&](Scalar column) {
    Scalar a = rows.load({i, column}), b = rows.load({j, column});
    return State{isLess(a, b), isLess(b, a)};
  };
  if (width.is(1))
    return compare(0)[0];
  Scalar no = l.constant(0, l.b.getI1Type());
  return l.whileTrue(
      {no, no, l.index(0)},
      [&](Scalars at) { return ~(at[0] | at[1]) & (at[2] < l.index(width)); },
      [&](Scalars at) { return join(compare(at[2]), Scalars(at[2] + 1)); })[0];
}

static void lowerUnique(UniqueOp op, Lowering &l) {
  auto axis = l.getPlan<AxisPlan>().axis;
  Tensor x = groupAround(l, l.get(op.getX()), axis);
  Dim length = x.shape[1], width = x.shape[0] * x.shape[2];
  Type i64 = l.b.getI64Type();

  auto search = [&](Buffers in, Buffers out) {
    const Buffer &firsts = out[0], &inverse = out[1], &counts = out[2];
    Positions order(l, out[4]);
    auto precedes = [&](Scalar i, Scalar j) {
      return isRowLess(l, in[0], width, i, j);
    };
    l.forEach({length}, [&](Scalars i) { order.set(i[0], i[0]); });
    if (width.is(1) && !isa<StringType>(x.type))
      order.sortBy(l.index(length), /*descends=*/false,
                   [&](Scalar i) { return in[0].load({i, 0}); });
    else
      order.sort(l.index(length), precedes);

    // At first, `inverse` leads from a row to the first that equals it.
    l.forRange(0, l.index(length), l.index(0), [&](Scalar place, Scalars last) {
      Scalar i = order.get(place);
      Scalar first = select((place == 0) | precedes(last[0], i), i, last[0]);
      inverse.store(first, i);
      return State{first};
    });
    // In either order, that first row gets its number before the others ask.
    State end = l.forRange(
        0, l.index(length), l.index(0), [&](Scalar place, Scalars next) {
          Scalar i = op.getSorted() ? order.get(place) : place;
          Scalar first = inverse.load(i).toIndex(), isNew = first == i;
          Scalar number = select(isNew, next[0], inverse.load(first));
          inverse.store(number, i);
          firsts.store(first, number);
          counts.store(counts.load(number) + 1, number);
          return State{next[0] + isNew};
        });
    out[3].store(end[0], {});
  };
  Tensor rows = l.reshape(l.transpose(x, {1, 0, 2}), {length, width});
  Tensor list = l.empty({length}, i64);
  SmallVector<Tensor> results =
      l.sequential(rows,
                   {list, list, l.fill({length}, l.constant(0, i64)),
                    l.empty({}, i64), Positions::createStorage(l, length)},
                   search);

  Dim count = l.getResultShape()[axis];
  l.define(count, l.extract(results[3], {}));
  Tensor firsts = l.slice(results[0], {0}, {count});
  l.setResult(l.map(
      {x.shape[0], count, x.shape[2]}, {{firsts, {l.loop(1)}}}, [&](Scalars i) {
        return l.extract(x, {l.position(0), clamp(i[0], 0, l.index(length - 1)),
                             l.position(2)});
      }));
  l.setResult(firsts, 1);
  l.setResult(results[1], 2);
  l.setResult(l.slice(results[2], {0}, {count}), 3);
}

namespace {
/// The ends of a box along each of its two axes.
struct Box {
  std::array<Scalar, 2> low, high;

  static Box load(const Buffer &boxes, Scalar batch, Scalar i,
                  bool isCentered) {
    Box box;
    for (int axis : {0, 1}) {
      Scalar a = boxes.load({batch, i, axis}),
             b = boxes.load({batch, i, axis + 2});
      box.low[axis] = isCentered ? a - b / 2 : select(a < b, a, b);
      box.high[axis] = isCentered ? a + b / 2 : select(a < b, b, a);
    }
    return box;
  }

  Scalar getArea() const { return (high[0] - low[0]) * (high[1] - low[1]); }

  /// Whether the intersection is more than `limit` of the union.
  Scalar overlaps(const Box &other, Scalar limit) const {
    Box both;
    for (int axis : {0, 1}) {
      both.low[axis] =
          select(low[axis] > other.low[axis], low[axis], other.low[axis]);
      both.high[axis] =
          select(high[axis] < other.high[axis], high[axis], other.high[axis]);
    }
    Scalar shared = both.getArea();
    return (both.low[0] < both.high[0]) & (both.low[1] < both.high[1]) &
           (shared / (getArea() + other.getArea() - shared) > limit);
  }
};
} // namespace

/// Moves to the front of `order`, whose first `count` are sorted by score, at
/// most `most` boxes that overlap no better one. Gives their number.
static Scalar suppress(Lowering &l, const Positions &order, Scalar count,
                       Scalar most, Scalar limit,
                       function_ref<Box(Scalar)> loadBox) {
  auto consider = [&](Scalars state) {
    Scalar i = order.get(state[0]), kept = state[1];
    Box box = loadBox(i);
    Scalar isFree = l.whileTrue(
        {l.constant(1, l.b.getI1Type()), l.index(0)},
        [&](Scalars at) { return at[0] & (at[1] < kept); },
        [&](Scalars at) {
          return State{~box.overlaps(loadBox(order.get(at[1])), limit),
                       at[1] + 1};
        })[0];
    order.set(kept, i);
    return State{state[0] + 1, kept + isFree};
  };
  return l.whileTrue(
      {l.index(0), l.index(0)},
      [&](Scalars state) { return (state[0] < count) & (state[1] < most); },
      consider)[1];
}

static void lowerNonMaxSuppression(NonMaxSuppressionOp op, Lowering &l) {
  Tensor boxes = l.get(op.getBoxes()), scores = l.get(op.getScores());
  Type i64 = l.b.getI64Type();
  auto getOrZero = [&](Value operand, Type type) {
    return l.constant(isPresent(operand) ? l.getScalar(operand) : 0, type);
  };
  Dim numBoxes = scores.shape[2];
  Scalar most =
      clamp(getOrZero(op.getMaxOutputBoxesPerClass(), l.b.getIndexType()), 0,
            l.index(numBoxes));
  Scalar limit = getOrZero(op.getIouThreshold(), boxes.type);
  l.check((limit >= 0) & (limit <= 1), "iou_threshold is not from 0 to 1");

  Shape classes(ArrayRef(scores.shape).drop_back());
  // Each class fills a list of its own.
  auto search = [&](Buffers in, Buffers out, Scalar first, Scalar end) {
    Positions order(l, numBoxes);
    l.forEach(classes, first, end, [&](Scalars row) {
      auto score = [&](Scalar i) { return in[1].load({row[0], row[1], i}); };
      Scalar count = l.forRange(
          0, l.index(numBoxes), l.index(0), [&](Scalar i, Scalars next) {
            order.set(next[0], i);
            if (!isPresent(op.getScoreThreshold()))
              return State{next[0] + 1};
            return State{next[0] +
                         (score(i) > l.getScalar(op.getScoreThreshold()))};
          })[0];
      order.sortBy(count, /*descends=*/true, score);
      count = suppress(l, order, count, most, limit, [&](Scalar i) {
        return Box::load(in[0], row[0], i, op.getCenterPointBox());
      });
      l.forRange(0, count, {}, [&](Scalar place, Scalars) {
        out[2].store(order.get(place), {row[0], row[1], place});
        return State();
      });
      out[3].store(count, row);
    });
  };

  auto searchAndJoin = [&](Buffers in, Buffers out) {
    l.split(product(classes), 4 * product(scores.shape),
            [&](Scalar first, Scalar end) { search(in, out, first, end); });
    out[1].store(0, {});
    l.forEach(classes, [&](Scalars row) {
      Scalar start = out[1].load({}), count = out[3].load(row);
      l.forRange(0, count, {}, [&](Scalar place, Scalars) {
        out[0].store(row[0], {start + place, 0});
        out[0].store(row[1], {start + place, 1});
        out[0].store(out[2].load({row[0], row[1], place}), {start + place, 2});
        return State();
      });
      out[1].store(start + count, {});
    });
  };

  Shape lists = {classes[0], classes[1], l.createExtent(most)};
  SmallVector<Tensor> results =
      l.sequential({boxes, scores},
                   {l.empty({product(lists), 3}, i64), l.empty({}, i64),
                    l.empty(lists, i64), l.empty(classes, i64)},
                   searchAndJoin);
  Shape shape = l.getResultShape();
  l.define(shape[0], l.extract(results[1], {}));
  l.setResult(l.slice(results[0], {0, 0}, shape));
}

void onnxcc::to_linalg::populateSearchLowerings(Lowerings &table) {
  table.add(lowerNonZero);
  table.add(lowerTopK);
  table.add(lowerUnique);
  table.add(lowerNonMaxSuppression);
}
