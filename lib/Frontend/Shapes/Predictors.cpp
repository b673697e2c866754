//===- Predictors.cpp - Shape rules for tree ensembles --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The result is what the leaves add up to. `--legalize` has taken out the base
// values and the final transform.
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/Ops/Predictors.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

using Numbers = SmallVector<double>;

static Numbers getNumbers(ElementsAttr attr) {
  Numbers numbers;
  for (Dim element : attr ? readConstant(attr).value_or(Dims()) : Dims())
    numbers.push_back(isa<FloatType>(attr.getElementType())
                          ? decodeFloat(element)
                          : static_cast<double>(element.getConstant()));
  return numbers;
}

static Numbers getNumbers(ArrayRef<float> floats, Attribute tensor) {
  return tensor ? getNumbers(cast<ElementsAttr>(tensor)) : Numbers(floats);
}

static void checkLengths(Inference &s, size_t expected,
                         ArrayRef<std::pair<StringRef, size_t>> lists) {
  for (auto [name, length] : lists)
    if (length != expected)
      s.error() << name << " has " << length << " elements, expected "
                << expected;
}

static int64_t checkIndex(Inference &s, StringRef name, int64_t index,
                          size_t count) {
  if (static_cast<size_t>(index) >= count)
    s.error() << name << " has " << index
              << ", expected at least 0 and less than " << count;
  return index;
}

static bool hasCycle(const Forest &forest) {
  std::vector<int64_t> parents(forest.branches.size()), ready;
  for (const Forest::Branch &branch : forest.branches)
    for (int64_t link : {branch.ifTrue, branch.ifFalse})
      if (link >= 0)
        ++parents[link];
  for (auto [index, count] : llvm::enumerate(parents))
    if (count == 0)
      ready.push_back(static_cast<int64_t>(index));
  for (size_t next = 0; next < ready.size(); ++next) {
    const Forest::Branch &branch = forest.branches[ready[next]];
    for (int64_t link : {branch.ifTrue, branch.ifFalse})
      if (link >= 0 && --parents[link] == 0)
        ready.push_back(link);
  }
  return ready.size() != parents.size();
}

static LogicalResult finish(Operation *op, Inference &s, Forest forest,
                            int64_t targets, Type type) {
  Facts x = s.get(op->getOperand(0));
  if (failed(s.checkRank(x, "X", 1, 2)) || s.hasFailed())
    return failure();
  if (hasCycle(forest))
    return s.error() << "the nodes of a tree form a cycle";
  int64_t last = -1;
  for (const Forest::Branch &branch : forest.branches)
    last = std::max(
        last, checkIndex(s, "nodes_featureids", branch.feature, INT32_MAX));
  s.require(x.shape.back() > last,
            "X has {0} features, but a tree reads number {1}",
            {x.shape.back(), last});
  s.require(Dim(targets) > 0 && Dim(targets) < INT32_MAX,
            "n_targets is {0}, expected a positive number", {targets});
  for (const Forest::Leaf &leaf : forest.leaves)
    for (auto [target, weight] : leaf)
      checkIndex(s, "the list of targets", target, targets);
  s.setPlan(std::move(forest));
  return s.setResult({x.rank() == 2 ? x.shape[0] : 1, targets}, type);
}

/// Takes the members of each set from `members`, where a NaN ends them.
static void expandMembership(Forest &forest, ArrayRef<double> members) {
  for (size_t index = 0, count = forest.branches.size(); index < count;
       ++index) {
    Forest::Branch link = forest.branches[index];
    if (link.mode != Forest::Member)
      continue;
    ArrayRef<double> set =
        members.take_until([](double x) { return std::isnan(x); });
    members = members.drop_front(std::min(set.size() + 1, members.size()));
    link.mode = Forest::Equal;
    link.split = NAN;
    for (auto [position, member] : llvm::enumerate(set)) {
      if (position) {
        forest.branches.push_back(link);
        link.ifFalse = static_cast<int64_t>(forest.branches.size()) - 1;
      }
      link.split = member;
    }
    forest.branches[index] = link;
  }
}

static LogicalResult inferEnsemble(TreeEnsembleOp op, Inference &s) {
  Numbers splits = getNumbers(op.getNodesSplits()),
          modes = getNumbers(op.getNodesModes());
  Numbers weights = getNumbers(op.getLeafWeights());
  ArrayRef<int64_t> missing = op.getNodesMissingValueTracksTrue();
  size_t count = splits.size();
  checkLengths(s, count,
               {{"nodes_modes", modes.size()},
                {"nodes_featureids", op.getNodesFeatureids().size()},
                {"nodes_truenodeids", op.getNodesTruenodeids().size()},
                {"nodes_trueleafs", op.getNodesTrueleafs().size()},
                {"nodes_falsenodeids", op.getNodesFalsenodeids().size()},
                {"nodes_falseleafs", op.getNodesFalseleafs().size()}});
  checkLengths(s, weights.size(),
               {{"leaf_targetids", op.getLeafTargetids().size()}});
  if (s.hasFailed())
    return failure();

  Forest forest;
  forest.aggregate = static_cast<Forest::Aggregate>(
      checkIndex(s, "aggregate_function", op.getAggregateFunction(), 4));
  for (auto [target, weight] : llvm::zip(op.getLeafTargetids(), weights))
    forest.leaves.push_back({{target, weight}});
  auto link = [&](int64_t id, int64_t isLeaf) {
    checkIndex(s, "the list of children", id, isLeaf ? weights.size() : count);
    return isLeaf ? ~id : id;
  };
  for (size_t i = 0; i < count; ++i)
    forest.branches.push_back(
        {static_cast<Forest::Mode>(
             checkIndex(s, "nodes_modes", std::llround(modes[i]), 7)),
         i < missing.size() && missing[i], op.getNodesFeatureids()[i],
         splits[i],
         link(op.getNodesTruenodeids()[i], op.getNodesTrueleafs()[i]),
         link(op.getNodesFalsenodeids()[i], op.getNodesFalseleafs()[i])});
  for (int64_t root : op.getTreeRoots())
    forest.roots.push_back(checkIndex(s, "tree_roots", root, count));
  expandMembership(forest, getNumbers(op.getMembershipValuesAttr()));
  return finish(op, s, std::move(forest), op.getNTargets().value_or(1),
                s.get(op.getX()).elementType);
}

static size_t findChoice(Inference &s, StringRef value, StringRef name,
                         ArrayRef<StringRef> choices) {
  (void)s.checkChoice(value, name, choices);
  return llvm::find(choices, value) - choices.begin();
}

static LogicalResult inferRegressor(TreeEnsembleRegressorOp op, Inference &s) {
  Numbers splits =
      getNumbers(op.getNodesValues(), op.getNodesValuesAsTensorAttr());
  Numbers weights =
      getNumbers(op.getTargetWeights(), op.getTargetWeightsAsTensorAttr());
  ArrayRef<int64_t> trees = op.getNodesTreeids(),
                    missing = op.getNodesMissingValueTracksTrue();
  checkLengths(s, trees.size(),
               {{"nodes_values", splits.size()},
                {"nodes_modes", op.getNodesModes().size()},
                {"nodes_nodeids", op.getNodesNodeids().size()},
                {"nodes_featureids", op.getNodesFeatureids().size()},
                {"nodes_truenodeids", op.getNodesTruenodeids().size()},
                {"nodes_falsenodeids", op.getNodesFalsenodeids().size()}});
  checkLengths(s, weights.size(),
               {{"the list of targets", op.getTargetIds().size()},
                {"the list of leaves", op.getTargetNodeids().size()},
                {"the list of their trees", op.getTargetTreeids().size()}});
  if (s.hasFailed())
    return failure();

  Forest forest;
  forest.aggregate = static_cast<Forest::Aggregate>(
      findChoice(s, op.getAggregateFunction(), "aggregate_function",
                 {"AVERAGE", "SUM", "MIN", "MAX"}));
  std::map<std::pair<int64_t, int64_t>, int64_t> links;
  SmallVector<size_t> places;
  for (auto [i, name] :
       llvm::enumerate(op.getNodesModes().getAsValueRange<StringAttr>())) {
    size_t mode = findChoice(s, name, "a node's mode",
                             {"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE",
                              "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ", "LEAF"});
    auto link = static_cast<int64_t>(name == "LEAF" ? ~forest.leaves.size()
                                                    : forest.branches.size());
    // The first node of a tree is its root.
    auto other = links.lower_bound({trees[i], INT64_MIN});
    if (other == links.end() || other->first.first != trees[i])
      forest.roots.push_back(link);
    if (!links.try_emplace({trees[i], op.getNodesNodeids()[i]}, link).second)
      s.error() << "tree " << trees[i] << " has node "
                << op.getNodesNodeids()[i] << " twice";
    if (link < 0) {
      forest.leaves.emplace_back();
      continue;
    }
    forest.branches.push_back({static_cast<Forest::Mode>(mode),
                               i < missing.size() && missing[i],
                               op.getNodesFeatureids()[i], splits[i], 0, 0});
    places.push_back(i);
  }
  auto find = [&](int64_t tree, int64_t node) -> int64_t {
    if (auto found = links.find({tree, node}); found != links.end())
      return found->second;
    s.error() << "tree " << tree << " has no node " << node;
    return 0;
  };
  for (auto [branch, i] : llvm::zip(forest.branches, places)) {
    branch.ifTrue = find(trees[i], op.getNodesTruenodeids()[i]);
    branch.ifFalse = find(trees[i], op.getNodesFalsenodeids()[i]);
  }
  // Old converters also give weights to branches, where they have no effect.
  for (auto [tree, node, target, weight] :
       llvm::zip(op.getTargetTreeids(), op.getTargetNodeids(),
                 op.getTargetIds(), weights))
    if (int64_t link = find(tree, node); link < 0)
      forest.leaves[~link].emplace_back(target, weight);
  return finish(op, s, std::move(forest), op.getNTargets().value_or(1),
                Builder(op).getF32Type());
}

void onnxcc::populatePredictorsRules(ShapeRules &rules) {
  rules.add<TreeEnsembleOp, inferEnsemble>();
  rules.add<TreeEnsembleRegressorOp, inferRegressor>();
}
