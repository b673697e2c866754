//===- Predictors.cpp - Linear models, SVMs and tree ensembles ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

#include "llvm/Support/MathExtras.h"

#include <set>

using namespace mlir;

namespace onnxcc::legalize {

static constexpr StringRef transforms[] = {"NONE", "SOFTMAX", "LOGISTIC",
                                           "SOFTMAX_ZERO", "PROBIT"};

/// The standard's evaluator defines this by Winitzki's approximation.
static Expr probit(Expr p) {
  constexpr double a = 0.147;
  Expr x = 2 * p - 1, logarithm = ((1 - x) * (1 + x)).apply("Log");
  Expr v = 2 / (llvm::numbers::pi * a) + logarithm / 2;
  return x.apply("Sign") *
         (2 * ((v * v - logarithm / a).apply("Sqrt") - v)).apply("Sqrt");
}

static Expr transform(Expr scores, StringRef name) {
  // A lone score has no others to be normalized against.
  if (name.starts_with("SOFTMAX") && scores.dim(1).is(1))
    return scores;
  if (name == "SOFTMAX")
    return scores.apply("Softmax");
  if (name == "LOGISTIC")
    return scores.apply("Sigmoid");
  if (name == "PROBIT")
    return probit(scores);
  if (name == "NONE")
    return scores;
  Expr isZero = scores.apply("Abs") <= 1e-7;
  Expr powers =
      where(isZero, 0, (scores - scores.reduce("ReduceMax", {1})).apply("Exp"));
  return where(isZero, 0, powers / powers.reduce("ReduceSum", {1}));
}

static Expr transform(Node &node, Expr scores) {
  node.checkChoice("post_transform", transforms);
  return transform(scores, node.getString("post_transform"));
}

/// The input as a matrix of floats.
static Expr getRows(Node &node) {
  Expr x = node.input(0).toFloat();
  node.checkRank(x, "X", 1, 2);
  return x.rank() == 1 ? x.unsqueeze({0}) : x;
}

static Expr getMatrix(Node &node, StringRef name, int64_t rows) {
  auto size = static_cast<int64_t>(node.getFloats(name).size());
  if (rows <= 0 || size % rows != 0)
    node.error() << name << " has " << size << " elements, expected " << rows
                 << " rows of one length";
  return node.floats(node.getFloats(name)).reshape({rows, -1});
}

static Expr addList(Node &node, Expr x, StringRef name) {
  return node.getFloats(name).empty() ? x
                                      : x + node.floats(node.getFloats(name));
}

static Expr getLabels(Node &node, StringRef integers) {
  SmallVector<StringRef> strings = node.getStrings("classlabels_strings");
  if (strings.empty() && node.getInts(integers).empty())
    node.error() << "has neither classlabels_strings nor " << integers;
  return strings.empty() ? node.ints(node.getInts(integers))
                         : node.strings(strings);
}

static Expr pickBest(Expr labels, Expr scores) {
  return labels.gather(
      0, scores.apply("ArgMax", {}, {{"axis", 1}, {"keepdims", 0}}));
}

/// The final scores of two classes, from one that speaks for the second. It is
/// a chance, or else a margin. The standard leaves this to ONNX Runtime.
static Expr pairUp(Node &node, Expr score, bool isChance) {
  StringRef name = node.getString("post_transform");
  if (name == "LOGISTIC")
    return concat({-score, score}, 1).apply("Sigmoid");
  score = transform(node, score);
  return concat({isChance && name != "PROBIT" ? 1 - score : -score, score}, 1);
}

/// The second label where a lone score is above `threshold`, or else the first.
static Expr pickByThreshold(Expr labels, Expr score, double threshold) {
  return labels.gather(0, (score.squeeze({1}) > threshold).toInt64());
}

/// An SVM with no contests between classes has one intercept.
static Expr addFirstRho(Node &node, Expr x) {
  ArrayRef<float> rho = node.getFloats("rho");
  return rho.empty() ? x : x + node.floats(rho.front());
}

static Exprs expandLinearRegressor(Node &node) {
  Expr weights = getMatrix(node, "coefficients", node.getInt("targets"));
  return {transform(
      node, addList(node, matmul(getRows(node), weights.transpose({1, 0})),
                    "intercepts"))};
}

static Exprs expandLinearClassifier(Node &node) {
  Expr x = getRows(node), labels = getLabels(node, "classlabels_ints");
  Expr weights =
      node.floats(node.getFloats("coefficients")).reshape({-1, x.size(1)});
  if (auto count = static_cast<int64_t>(node.getFloats("intercepts").size()))
    weights = getMatrix(node, "coefficients", count);
  Expr scores =
      addList(node, matmul(x, weights.transpose({1, 0})), "intercepts");
  if (!node.hasFailed() && labels.dim(0).is(2) && scores.dim(1).is(1))
    return {pickByThreshold(labels, scores, 0),
            pairUp(node, scores, /*isChance=*/true)};
  return {pickBest(labels, scores), transform(node, scores)};
}

/// The kernel of each row of the input with each row of `vectors`.
static Expr applyKernel(Node &node, Expr vectors) {
  SmallVector<float> parameters(node.getFloats("kernel_params"));
  parameters.resize(3);
  double gamma = parameters[0], offset = parameters[1], degree = parameters[2];
  node.checkChoice("kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"});
  StringRef kind = node.getString("kernel_type");
  Expr x = getRows(node);
  if (kind == "RBF") {
    Expr distances = (x.unsqueeze({1}) - vectors)
                         .reduce("ReduceSumSquare", {2}, /*keepDims=*/false);
    return (-gamma * distances).apply("Exp");
  }
  Expr dots = matmul(x, vectors.transpose({1, 0}));
  if (kind == "LINEAR")
    return dots;
  dots = gamma * dots + offset;
  return kind == "POLY" ? dots.apply("Pow", {degree}) : dots.apply("Tanh");
}

static Exprs expandSVMRegressor(Node &node) {
  int64_t count = node.getInt("n_supports");
  Expr x = count ? applyKernel(node, getMatrix(node, "support_vectors", count))
                 : getRows(node);
  Expr y = addFirstRho(
      node, matmul(x, getMatrix(node, "coefficients", 1).transpose({1, 0})));
  return {transform(node, node.getInt("one_class") ? where(y > 0, y.like(1), -1)
                                                   : y)};
}

/// The probability of each class, from `wins`: that of beating each other one.
/// This is the second method of Wu, Lin and Weng (2004), with LIBSVM's limits.
static Expr couple(Node &node, Expr wins, int64_t classes) {
  Expr losses = wins.transpose({0, 2, 1}), numbers = node.iota(classes);
  Expr q = where(equal(numbers.unsqueeze({1}), numbers),
                 (losses * losses).reduce("ReduceSum", {2}), -(wins * losses));
  auto getResidual = [&](Expr p) {
    Expr qp =
        (q * p.unsqueeze({1})).reduce("ReduceSum", {2}, /*keepDims=*/false);
    return (p * qp).reduce("ReduceSum", {1}) - qp;
  };
  auto sweep = [&](ArrayRef<Expr> arguments) {
    Expr before = arguments[2];
    Expr isOpen = getResidual(before).apply("Abs").reduce("ReduceMax", {1}) >=
                  0.005 / static_cast<double>(classes);
    Expr after = node.loop(
        node.integer(classes), before, 0, [&](Expr i, ArrayRef<Expr> p) {
          Expr step =
              (getResidual(p[0]).gather(1, i) / q.gather(1, i).gather(1, i))
                  .unsqueeze({1});
          return Exprs{(p[0] + where(equal(numbers, i), step, 0)) / (1 + step)};
        })[0];
    return Exprs{isOpen.reduce("ReduceMax", {0, 1}, /*keepDims=*/false),
                 where(isOpen, after, before)};
  };
  Expr even = wins.like(1.0 / static_cast<double>(classes))
                  .expand({wins.size(0), classes});
  return node.emit(1, "Loop", {node.integer(100), Expr(), even}, {},
                   {{"body", node.makeGraph(3, 2, sweep)}})[0];
}

static Exprs expandSVMClassifier(Node &node) {
  Expr labels = getLabels(node, "classlabels_ints");
  IntsRef counts = node.getInts("vectors_per_class");
  if (node.hasFailed())
    return {};
  int64_t classes = labels.dim(0).getConstant();
  if (counts.empty()) {
    Expr scores =
        matmul(getRows(node),
               getMatrix(node, "coefficients", classes).transpose({1, 0}));
    scores = addFirstRho(node, scores);
    return {pickBest(labels, scores), transform(node, scores)};
  }

  Ints starts = {0};
  for (int64_t count : counts)
    if (node.checkRange("an entry of vectors_per_class", count, 0))
      starts.push_back(starts.back() + count);
  int64_t total = starts.back(), pairs = classes * (classes - 1) / 2;
  ArrayRef<float> coefficients = node.getFloats("coefficients");
  if (!node.checkLength("vectors_per_class", counts.size(), classes) ||
      !node.checkLength("coefficients", coefficients.size(),
                        (classes - 1) * total) ||
      !node.checkLength("rho", node.getFloats("rho").size(), pairs))
    return {};

  // Each pair of classes has a contest, to which the vectors of both add.
  Expr kernel = applyKernel(node, getMatrix(node, "support_vectors", total));
  Expr weights = getMatrix(node, "coefficients", classes - 1).transpose({1, 0});
  Exprs shares;
  Ints asFirst, asSecond, contests(classes * classes);
  for (int64_t i = 0; i < classes; ++i) {
    shares.push_back(matmul(kernel.slice(1, starts[i], starts[i + 1]),
                            weights.slice(0, starts[i], starts[i + 1])));
    for (int64_t j = i + 1; j < classes; ++j) {
      contests[i * classes + j] = contests[j * classes + i] =
          static_cast<int64_t>(asFirst.size());
      asFirst.push_back(i * (classes - 1) + j - 1);
      asSecond.push_back(j * (classes - 1) + i);
    }
  }
  Expr all = concat(shares, 1), columns = node.iota(classes),
       rows = columns.unsqueeze({1});
  Expr scores = addList(node,
                        all.gather(1, node.ints(asFirst)) +
                            all.gather(1, node.ints(asSecond)),
                        "rho");
  auto tabulate = [&](Expr firstWins) {
    Expr table =
        firstWins.gather(1, node.ints(contests).reshape({classes, classes}));
    return where(rows < columns, table, where(rows > columns, 1 - table, 0));
  };
  Expr label =
      pickBest(labels, tabulate((scores > 0).toFloat())
                           .reduce("ReduceSum", {2}, /*keepDims=*/false));
  if (node.getFloats("prob_a").empty())
    return {label, pairs == 1
                       ? pairUp(node, scores,
                                node.getString("post_transform") != "NONE")
                       : transform(node, scores)};
  Expr odds =
      addList(node, scores * node.floats(node.getFloats("prob_a")), "prob_b");
  return {label, transform(node, couple(node,
                                        tabulate((-odds).apply("Sigmoid").clip(
                                            1e-7, 1 - 1e-7)),
                                        classes))};
}

static Exprs expandTreeEnsemble(Node &node) {
  int64_t code = node.getInt("post_transform");
  if (!node.checkRange("post_transform", code, 0, std::size(transforms) - 1))
    return {};
  node.set({"post_transform", 0});
  return {transform(node.keep()[0], transforms[code])};
}

/// Takes the base values from the node.
static Expr takeBase(Node &node) {
  Expr base = node.floats(node.getFloats("base_values"));
  node.attrs.erase("base_values");
  if (Attribute tensor = node.attrs.erase("base_values_as_tensor"))
    base = node.constant(cast<ElementsAttr>(tensor)).flatten().toFloat();
  return base.dim(0).is(0) ? node.floats(0) : base;
}

static Exprs expandTreeRegressor(Node &node) {
  StringRef name = node.getString("post_transform");
  if (!node.checkChoice("post_transform", transforms))
    return {};
  Expr base = takeBase(node);
  node.set({"post_transform", transforms[0]});
  Expr sums = node.keep()[0];
  std::optional<Dims> known = base.getFacts().contents;
  bool hasBase = !known || !llvm::all_of(*known, [](Dim x) { return x.is(0); });
  return {transform(hasBase ? sums + base : sums, name)};
}

/// What the leaves of a classifier add up to, in `count` columns. Weights are
/// the node's own unless `weights` has others.
static Expr sumVotes(Node &node, int64_t count, IntsRef columns,
                     Attribute weights = {}) {
  SmallVector<Attr> attrs =
      node.pick({"nodes_falsenodeids", "nodes_featureids",
                 "nodes_missing_value_tracks_true", "nodes_modes",
                 "nodes_nodeids", "nodes_treeids", "nodes_truenodeids",
                 "nodes_values", "nodes_values_as_tensor"});
  attrs.append(
      {{"n_targets", count},
       {"target_ids", columns},
       {"target_nodeids", node.attrs.get("class_nodeids")},
       {"target_treeids", node.attrs.get("class_treeids")},
       {"target_weights", weights ? weights : node.attrs.get("class_weights")},
       {"target_weights_as_tensor",
        weights ? Attribute() : node.attrs.get("class_weights_as_tensor")}});
  return node.emit("TreeEnsembleRegressor", node.inputs, attrs);
}

static double getLeastWeight(Node &node) {
  double least = HUGE_VAL;
  for (double weight : node.getFloats("class_weights"))
    least = std::min(least, weight);
  if (auto weights = dyn_cast_or_null<ElementsAttr>(
          node.attrs.get("class_weights_as_tensor")))
    for (Dim weight : readConstant(weights).value_or(Dims()))
      least = std::min(least, decodeFloat(weight));
  return least;
}

/// Whether each class has a tree of which every leaf has a weight for it.
static bool alwaysVotesForAll(Node &node, int64_t classes) {
  std::map<int64_t, int64_t> leaves;
  for (auto [tree, mode] :
       llvm::zip(node.getInts("nodes_treeids"), node.getStrings("nodes_modes")))
    leaves[tree] += mode == "LEAF";
  std::map<std::pair<int64_t, int64_t>, int64_t> votes;
  std::set<int64_t> covered;
  for (auto [tree, id] :
       llvm::zip(node.getInts("class_treeids"), node.getInts("class_ids")))
    if (++votes[{tree, id}] == leaves[tree])
      covered.insert(id);
  return static_cast<int64_t>(covered.size()) == classes;
}

/// Trees that vote for one class only, of one or two. The label then comes from
/// a threshold, as in ONNX Runtime.
static Exprs classifyByOneScore(Node &node, Expr labels, Expr base) {
  IntsRef ids = node.getInts("class_ids");
  bool isChance = getLeastWeight(node) >= 0;
  Expr sum = sumVotes(node, 1, Ints(ids.size()));
  if (labels.dim(0).is(1)) {
    Expr score = sum + base.slice(0, 0, 1);
    if (isa<onnx::StringType>(labels.getElementType()))
      return {pickBest(labels, score), transform(node, score)};
    // A margin says whether the row is in the class, by 1 or 0.
    Expr answers = node.list({0, isChance ? labels : node.integer(1)});
    return {pickByThreshold(answers, score, 0), transform(node, score)};
  }
  int64_t id = ids.front();
  if (!node.checkRange("an entry of class_ids", id, 0, 1))
    return {};
  double threshold = isChance ? 0.5 : 0;
  if (id == 0 && base.dim(0).is(1))
    return {pickByThreshold(labels, sum + base, threshold),
            pairUp(node, sum + base, isChance)};
  Expr scores = sum.pad(1, id, 1 - id, {});
  if (!base.dim(0).is(1))
    scores = scores + base;
  return {pickByThreshold(labels, scores.slice(1, id, id + 1), threshold),
          transform(node, scores)};
}

static Exprs expandTreeClassifier(Node &node) {
  Expr labels = getLabels(node, "classlabels_int64s"), base = takeBase(node);
  if (node.hasFailed())
    return {};
  int64_t classes = labels.dim(0).getConstant();
  IntsRef ids = node.getInts("class_ids");
  if (classes <= 2 && !ids.empty() && llvm::all_equal(ids))
    return classifyByOneScore(node, labels, base);
  // One base value for two classes is the first's.
  if (classes == 2 && base.dim(0).is(1))
    base = base.pad(0, 0, 1, {});
  Expr scores = sumVotes(node, classes, ids) + base, standing = scores;
  // Without a base value or a vote, a class has no score and cannot win.
  if (base.dim(0).is(1) && getLeastWeight(node) <= 0 &&
      !alwaysVotesForAll(node, classes)) {
    Attribute ones =
        node.getTypes().getDenseF32ArrayAttr(SmallVector<float>(ids.size(), 1));
    standing = where(sumVotes(node, classes, ids, ones) > 0, scores, -HUGE_VAL);
  }
  return {pickBest(labels, standing), transform(node, scores)};
}

void populateStandardPredictors(Operators &operators) {
  // These tell how the model was trained.
  operators.ignore({"ai.onnx.ml.LinearClassifier"}, {"multi_class"});
  operators.ignore({"ai.onnx.ml.TreeEnsembleClassifier"},
                   {"nodes_hitrates", "nodes_hitrates_as_tensor"});
  // A machine without support vectors is linear, and gives no probabilities.
  operators.ignore(
      {"ai.onnx.ml.SVMClassifier", "ai.onnx.ml.SVMRegressor"},
      {"kernel_params", "kernel_type", "prob_a", "prob_b", "support_vectors"});

  operators.expand({"ai.onnx.ml.LinearClassifier"}, expandLinearClassifier);
  operators.expand({"ai.onnx.ml.LinearRegressor"}, expandLinearRegressor);
  operators.expand({"ai.onnx.ml.SVMClassifier"}, expandSVMClassifier);
  operators.expand({"ai.onnx.ml.SVMRegressor"}, expandSVMRegressor);
  operators.expand({"ai.onnx.ml.TreeEnsemble"}, expandTreeEnsemble);
  operators.expand({"ai.onnx.ml.TreeEnsembleClassifier"}, expandTreeClassifier);
  operators.expand({"ai.onnx.ml.TreeEnsembleRegressor"}, expandTreeRegressor);
}

} // namespace onnxcc::legalize
