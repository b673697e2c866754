//===- Predictors.cpp - Tree ensembles ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Several trees are walked at once and without branches, so that their loads
// overlap. A leaf is a node that leads to itself.
//
//===----------------------------------------------------------------------===//

#include "Families.h"

#include "onnxcc/Dialect/ONNX/Ops/Predictors.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

using State = Lowering::State;

static constexpr int64_t treesAtOnce = 8;

namespace {
/// The outcomes of comparing a feature with a split.
enum Outcome : uint8_t { Below = 1, Same = 2, Above = 4, Missing = 8 };

/// The columns of the table of nodes. `Outcomes` are those that count as true.
enum Field : uint8_t { Feature, Outcomes, IfFalse, IfTrue, FieldCount };

/// A forest as arrays, with the leaves after the branches.
struct Tables {
  explicit Tables(const Forest &forest);

  int32_t firstLeaf;
  std::vector<int32_t> roots, nodes;
  std::vector<double> splits;
  /// For each node, the whole numbers from its split on that count as true, as
  /// bits. Empty if no node has any.
  std::vector<int64_t> sets;
  /// The weights of a leaf lie between its start and the next leaf's.
  std::vector<int32_t> starts = {0}, targets;
  std::vector<double> weights;
};
} // namespace

static int32_t getOutcomes(const Forest::Branch &branch) {
  static constexpr int32_t byMode[] = {
      Below | Same, Below, Same | Above, Above, Same, Below | Above | Missing};
  int32_t outcomes = std::isnan(branch.split) && branch.mode != Forest::Unequal
                         ? 0
                         : byMode[branch.mode];
  return outcomes | (branch.missingIsTrue ? Missing : 0);
}

static constexpr int64_t setBits = 64;

/// The category that `branch` asks for, or -1.
static int64_t getCategory(const Forest::Branch &branch) {
  return branch.mode == Forest::Equal && branch.split >= 0 &&
                 branch.split < 0x1p24 &&
                 branch.split == std::floor(branch.split)
             ? static_cast<int64_t>(branch.split)
             : -1;
}

/// A split on several categories comes as a run of tests for one each. Makes
/// `branch` stand for the run that it starts, and gives its set, or zero.
static uint64_t mergeCategories(const Forest &forest, Forest::Branch &branch) {
  int64_t category = getCategory(branch), base = category - category % setBits;
  uint64_t set = 0;
  for (int64_t i = 0; category >= 0 && i < setBits && branch.ifFalse >= 0;
       ++i) {
    const Forest::Branch &next = forest.branches[branch.ifFalse];
    int64_t bit = getCategory(next) - base;
    if (bit < 0 || bit >= setBits || next.feature != branch.feature ||
        next.ifTrue != branch.ifTrue)
      break;
    set |= 1ULL << bit | 1ULL << (category - base);
    branch.split = static_cast<double>(base);
    branch.missingIsTrue |= next.missingIsTrue;
    branch.ifFalse = next.ifFalse;
  }
  return set;
}

Tables::Tables(const Forest &forest)
    : firstLeaf(static_cast<int32_t>(forest.branches.size())) {
  auto number = [&](int64_t link) {
    return static_cast<int32_t>(link < 0 ? firstLeaf + ~link : link);
  };
  for (Forest::Branch branch : forest.branches) {
    uint64_t set = mergeCategories(forest, branch);
    sets.push_back(static_cast<int64_t>(set));
    nodes.insert(nodes.end(), {static_cast<int32_t>(branch.feature),
                               getOutcomes(branch) & (set ? Missing : -1),
                               number(branch.ifFalse), number(branch.ifTrue)});
    splits.push_back(branch.split);
  }
  auto addLeaf = [&](const Forest::Leaf &leaf) {
    auto self = static_cast<int32_t>(splits.size());
    nodes.insert(nodes.end(), {0, 0, self, self});
    splits.push_back(0);
    for (auto [target, weight] : leaf) {
      targets.push_back(static_cast<int32_t>(target));
      weights.push_back(weight);
    }
    starts.push_back(static_cast<int32_t>(targets.size()));
    return self;
  };
  llvm::for_each(forest.leaves, addLeaf);
  llvm::append_range(roots, llvm::map_range(forest.roots, number));
  roots.resize(llvm::alignTo(roots.size(), treesAtOnce), addLeaf({}));
  bool hasSets = llvm::any_of(sets, [](int64_t set) { return set != 0; });
  sets.resize(hasSets ? splits.size() : 0);
}

static Tensor getReals(Lowering &l, ArrayRef<double> values, Type type) {
  return type.isF64() ? l.getConstant(values, type)
                      : l.getConstant<float>(SmallVector<float>(values), type);
}

static void lowerForest(Operation *op, Lowering &l) {
  const auto &forest = l.getPlan<Forest>();
  Tables tables(forest);
  Shape shape = l.getResultShape();
  Tensor x = l.get(op->getOperand(0));
  bool isWide = x.type.isF64() || llvm::any_of(tables.splits, [](double split) {
                  return std::abs(static_cast<float>(split) - split) > 0;
                });
  Type real = isWide ? l.b.getF64Type() : l.b.getF32Type(),
       i32 = l.b.getI32Type();
  x = l.convert(l.reshape(x, {shape[0], x.shape.back()}), real);
  bool isPlain =
      llvm::all_of(forest.branches, [](const Forest::Branch &branch) {
        return getOutcomes(branch) == (Below | Same);
      });
  bool hasExtremes =
      forest.aggregate == Forest::Min || forest.aggregate == Forest::Max;

  auto body = [&](Lowering::Buffers in, Lowering::Buffers out) {
    const Buffer &features = in[0], &roots = in[1], &nodes = in[2],
                 &splits = in[3], &starts = in[4], &targets = in[5],
                 &weights = in[6];
    auto descend = [&](Scalar row, Scalar node) {
      auto field = [&](Scalar column) {
        return nodes.load(node * int{FieldCount} + column);
      };
      Scalar value = features.load({row, field(int{Feature})}),
             split = splits.load(node);
      Scalar isTrue = value <= split;
      if (!isPlain) {
        Scalar outcome = select(value < split, int{Below},
                                select(value == split, int{Same},
                                       select(isNaN(value), int{Missing},
                                              l.constant(int{Above}, i32))));
        isTrue = (field(int{Outcomes}) & outcome) != 0;
      }
      if (!tables.sets.empty()) {
        Scalar set = in[7].load(node), whole = value.to(set.getType());
        isTrue =
            isTrue | ((value == whole) & (((set >> (whole - split)) & 1) != 0));
      }
      return field(isTrue.toIndex() + int{IfFalse}).toIndex();
    };
    auto collect = [&](Scalar row, Scalar leaf) {
      l.forRange(
          starts.load(leaf), starts.load(leaf + 1), {}, [&](Scalar i, Scalars) {
            Scalar target = targets.load(i), weight = weights.load(i),
                   old = out[0].load({row, target});
            Scalar beats = forest.aggregate == Forest::Min ? ~(old <= weight)
                                                           : ~(old >= weight);
            out[0].store(hasExtremes ? select(beats, weight, old)
                                     : old + weight,
                         {row, target});
            return State();
          });
    };
    auto groups = static_cast<int64_t>(tables.roots.size()) / treesAtOnce;
    auto walk = [&](Scalar group, Scalar row) {
      State tops;
      for (int64_t i = 0; i < treesAtOnce; ++i)
        tops.push_back(roots.load(group * treesAtOnce + i).toIndex());
      State leaves = l.whileTrue(
          tops,
          [&](Scalars now) {
            return std::accumulate(now.begin(), now.end(), now[0],
                                   [](Scalar a, Scalar b) {
                                     return min(a, b);
                                   }) < tables.firstLeaf;
          },
          [&](Scalars now) {
            return llvm::map_to_vector(
                now, [&](Scalar node) { return descend(row, node); });
          });
      for (Scalar leaf : leaves)
        collect(row, leaf - tables.firstLeaf);
    };

    // Each part fetches all trees, so it should have some rows.
    constexpr int64_t groupSteps = 32 * treesAtOnce, fewestRows = 8;
    l.split(
        shape[0], shape[0] * (groups * groupSteps),
        [&](Scalar first, Scalar end) {
          l.forEach({groups}, [&](Scalars group) {
            l.forEach({shape[0]}, first, end,
                      [&](Scalars row) { walk(group[0], row[0]); });
          });
        },
        floorDiv(shape[0], fewestRows));
  };

  auto getIntegers = [&](ArrayRef<int32_t> values) {
    return l.getConstant(values, i32);
  };
  // NaN stands for an extreme to which no leaf has contributed.
  Tensor totals = l.sequential(
      {x, getIntegers(tables.roots), getIntegers(tables.nodes),
       getReals(l, tables.splits, real), getIntegers(tables.starts),
       getIntegers(tables.targets), getReals(l, tables.weights, real),
       l.getConstant<int64_t>(tables.sets, l.b.getI64Type())},
      l.fill(shape, l.constant(hasExtremes ? NAN : 0.0, real)), body)[0];
  if (forest.aggregate != Forest::Sum)
    totals = l.map(shape, {totals}, [&](Scalars y) {
      return hasExtremes ? select(isNaN(y[0]), 0, y[0])
                         : y[0] / static_cast<int64_t>(forest.roots.size());
    });
  l.setResult(totals);
}

void onnxcc::to_linalg::populatePredictorsLowerings(Lowerings &table) {
  table.add<TreeEnsembleOp, TreeEnsembleRegressorOp>(lowerForest);
}
