//===- Features.cpp - Operators that prepare features for classical models ===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

#include <map>

using namespace mlir;

namespace onnxcc::legalize {

/// Makes a LabelEncoder of a node that pairs strings with integers.
static void setTable(Node &node, Attribute strings, Attribute integers) {
  bool fromStrings = isa<onnx::StringType>(node.input(0).getElementType());
  node.set({fromStrings ? "keys_strings" : "values_strings", strings});
  node.set({fromStrings ? "values_int64s" : "keys_int64s", integers});
}

static void upgradeLabelEncoder(Node &node) {
  Ints positions = getRange(
      0, static_cast<int64_t>(node.getStrings("classes_strings").size()));
  setTable(node, node.attrs.erase("classes_strings"),
           node.getTypes().getDenseI64ArrayAttr(positions));
}

/// Of equal keys the last counts from opset 4 on. Before, the standard is
/// silent and ONNX Runtime takes the first.
static void reverseTable(Node &node) {
  Builder b = node.getTypes();
  auto reversed = [](auto list) {
    return llvm::to_vector(llvm::reverse(list));
  };
  for (StringRef name : {"keys_floats", "values_floats"})
    if (node.has(name))
      node.set({name, b.getDenseF32ArrayAttr(reversed(node.getFloats(name)))});
  for (StringRef name : {"keys_int64s", "values_int64s"})
    if (node.has(name))
      node.set({name, b.getDenseI64ArrayAttr(reversed(node.getInts(name)))});
  for (StringRef name : {"keys_strings", "values_strings"})
    if (node.has(name))
      node.set({name, b.getStrArrayAttr(reversed(node.getStrings(name)))});
}

static Exprs expandCategoryMapper(Node &node) {
  setTable(node, node.attrs.get("cats_strings"), node.attrs.get("cats_int64s"));
  return {node.emit(
      "LabelEncoder", node.inputs,
      node.pick({"keys_strings", "keys_int64s", "values_strings",
                 "values_int64s", "default_int64", "default_string"}))};
}

/// The entry of `values` for each element of `x`. `keys` is a list attribute.
static Expr lookUp(Expr x, Attribute keys, IntsRef values, int64_t otherwise) {
  if (values.empty())
    return x.getNode().integer(otherwise).expand({x.sizes()});
  bool isText = isa_and_nonnull<ArrayAttr>(keys);
  if (!isa<onnx::StringType>(x.getElementType()))
    x = x.toInt64();
  return x.apply("LabelEncoder", {},
                 {{isText ? "keys_strings" : "keys_int64s", keys},
                  {"values_int64s", values},
                  {"default_int64", otherwise}});
}

/// Of two list attributes the one that has elements, and their number.
static std::pair<Attribute, int64_t> getKeys(Node &node, StringRef strings,
                                             StringRef integers) {
  size_t count = node.getStrings(strings).size();
  return {node.attrs.get(count ? strings : integers),
          count ? count : node.getInts(integers).size()};
}

static Exprs expandOneHotEncoder(Node &node) {
  auto [keys, count] = getKeys(node, "cats_strings", "cats_int64s");
  Expr position = lookUp(node.input(0), keys, getRange(0, count), count);
  // An unknown category then is an index out of range.
  if (!node.getInt("zeros"))
    position = node.iota(count).gather(0, position);
  return {equal(position.unsqueeze({-1}), node.iota(count)).toFloat()};
}

static Exprs expandArrayFeatureExtractor(Node &node) {
  Expr x = node.input(0);
  if (!node.checkRank(x, "X", 1))
    return {};
  return {(x.rank() == 1 ? x.unsqueeze({0}) : x)
              .gather(-1, node.input(1).flatten())};
}

static Exprs expandFeatureVectorizer(Node &node) {
  IntsRef widths = node.getInts("inputdimensions");
  node.checkLength("inputdimensions", widths.size(), node.inputs.size());
  Exprs parts;
  for (auto [input, width] : llvm::zip(node.inputs, widths)) {
    if (!node.checkRank(input, "an input", 1) ||
        !node.checkRange("a dimension", width, 0))
      return {};
    Expr x =
        input.rank() == 1 ? input.unsqueeze({0}) : input.merge(1, input.rank());
    parts.push_back(x.toFloat().pad(1, 0, width - x.size(1), {}));
  }
  return {node.emit("Concat", parts, {{"axis", 1}})};
}

static Exprs expandImputer(Node &node) {
  Expr x = node.input(0);
  if (!isa<FloatType>(x.getElementType()))
    return {where(equal(x, node.getInt("replaced_value_int64")),
                  node.ints(node.getInts("imputed_value_int64s")).castLike(x),
                  x)};
  double replaced = node.getFloat("replaced_value_float");
  return {where(std::isnan(replaced) ? x.apply("IsNaN") : equal(x, replaced),
                node.floats(node.getFloats("imputed_value_floats")).castLike(x),
                x)};
}

static Exprs expandNormalizer(Node &node) {
  Expr x = node.input(0).toFloat();
  if (!node.checkRank(x, "X", 1, 2) ||
      !node.checkChoice("norm", {"MAX", "L1", "L2"}))
    return {};
  StringRef kind = node.getString("norm");
  // A missing value is never the greatest, as in ONNX Runtime.
  Expr norm =
      kind == "MAX"
          ? where(x.apply("IsNaN"), -HUGE_VAL, x).reduce("ReduceMax", {-1})
          : x.reduce("Reduce" + kind.str(), {-1});
  return {where(equal(norm, 0), x, x / norm)};
}

static Exprs expandScaler(Node &node) {
  Expr x = node.input(0).getElementType().isF64() ? node.input(0)
                                                  : node.input(0).toFloat();
  if (ArrayRef<float> offset = node.getFloats("offset"); !offset.empty())
    x = x - node.floats(offset).castLike(x);
  if (ArrayRef<float> scale = node.getFloats("scale"); !scale.empty())
    x = x * node.floats(scale).castLike(x);
  return {x.toFloat()};
}

namespace {
/// The n-grams of a pool as a trie. Its states and the tokens count from 1.
struct Grams {
  Grams(Node &node, int64_t width);

  Attribute pool;
  /// For each entry of the pool.
  Ints tokens;
  /// From `state * radix + token` to the next state.
  std::map<int64_t, int64_t> steps;
  int64_t radix;
  /// The output's column for each state, or `width`. 0 is a dead end.
  Ints columns;
  /// What each state's n-gram counts for.
  SmallVector<float> weights;
};
} // namespace

Grams::Grams(Node &node, int64_t width) : columns(2, width), weights(2) {
  int64_t size = 0;
  std::tie(pool, size) = getKeys(node, "pool_strings", "pool_int64s");
  radix = size + 1;
  std::map<std::pair<StringRef, int64_t>, int64_t> numbers;
  auto addToken = [&](StringRef text, int64_t integer) {
    tokens.push_back(
        numbers.try_emplace({text, integer}, numbers.size() + 1).first->second);
  };
  for (StringRef text : node.getStrings("pool_strings"))
    addToken(text, 0);
  for (int64_t integer :
       tokens.empty() ? node.getInts("pool_int64s") : IntsRef())
    addToken("", integer);

  Ints starts(node.getInts("ngram_counts"));
  starts.push_back(size);
  IntsRef indexes = node.getInts("ngram_indexes");
  ArrayRef<float> given = node.getFloats("weights");
  if (node.getString("mode") == "TF")
    given = {};
  for (int64_t n = 1; n < static_cast<int64_t>(starts.size()); ++n) {
    if (!node.checkRange("an entry of ngram_counts", starts[n - 1], 0,
                         std::min(starts[n], size)) ||
        starts[n] > size)
      continue;
    for (int64_t at = starts[n - 1]; at + n <= starts[n]; at += n) {
      int64_t state = 1;
      for (int64_t token : IntsRef(tokens).slice(at, n))
        state = steps.try_emplace(state * radix + token, steps.size() + 2)
                    .first->second;
      columns.resize(steps.size() + 2, width);
      weights.resize(columns.size());
      weights[state] = given.empty() ? 1 : given.consume_front();
      if (indexes.empty())
        node.error() << "ngram_indexes is shorter than the pool has n-grams";
      else
        columns[state] = indexes.consume_front();
    }
  }
}

static Exprs expandTfIdfVectorizer(Node &node) {
  Expr x = node.input(0);
  int64_t least = node.getInt("min_gram_length"),
          skips = node.getInt("max_skip_count"), width = 0;
  for (int64_t index : node.getInts("ngram_indexes"))
    if (node.checkRange("an entry of ngram_indexes", index, 0))
      width = std::max(width, index + 1);
  Grams grams(node, width);
  if (!node.checkRank(x, "X", 1, 2) ||
      !node.checkChoice("mode", {"TF", "IDF", "TFIDF"}) ||
      !node.checkRange("max_skip_count", skips, 0))
    return {};
  Expr tokens =
      lookUp(x.rank() == 1 ? x.unsqueeze({0}) : x, grams.pool, grams.tokens, 0);
  Expr length = tokens.size(1),
       counts = node.floats(0).expand({tokens.size(0), width + 1});
  tokens = tokens.pad(1, 0, 1, {});
  Attribute keys = node.getTypes().getDenseI64ArrayAttr(
      llvm::to_vector(llvm::make_first_range(grams.steps)));
  Ints nextStates = llvm::to_vector(llvm::make_second_range(grams.steps));

  // For IDF an n-gram counts once, however often it is found.
  StringRef reduction = node.getString("mode") == "IDF" ? "none" : "add";
  // The axes are the row, the distance between tokens, and the first's place.
  Expr state = node.integer(1);
  int64_t most =
      std::min(node.getInt("max_gram_length"),
               static_cast<int64_t>(node.getInts("ngram_counts").size()));
  for (int64_t n = 1; n <= most; ++n) {
    Expr distances = node.iota(n == 1 ? 1 : skips + 1).unsqueeze({1}) + 1;
    Expr places = minimum(node.iota(length) + distances * (n - 1), length);
    state = lookUp(state * grams.radix + tokens.gather(1, places), keys,
                   nextStates, 0);
    if (n < least)
      continue;
    Expr found = state.merge(1, 3);
    counts = node.emit("ScatterElements",
                       {counts, node.ints(grams.columns).gather(0, found),
                        node.floats(grams.weights).gather(0, found)},
                       {{"axis", 1}, {"reduction", reduction}});
  }
  counts = counts.slice(1, 0, width);
  return {x.rank() == 1 ? counts.squeeze({0}) : counts};
}

void populateStandardFeatures(Operators &operators) {
  // Each has attributes for two types of input, and reads those of one.
  operators.ignore({"ai.onnx.ml.Imputer"},
                   {"imputed_value_floats", "imputed_value_int64s",
                    "replaced_value_float", "replaced_value_int64"});
  operators.ignore({"ai.onnx.ml.OneHotEncoder"}, {"cats_int64s"});
  operators.ignore({"TfIdfVectorizer"}, {"pool_int64s"});

  operators.upgrade({"ai.onnx.ml.LabelEncoder"}, {1, 1}, upgradeLabelEncoder);
  operators.upgrade({"ai.onnx.ml.LabelEncoder"}, {2, 3}, reverseTable);

  operators.expand({"ai.onnx.ml.ArrayFeatureExtractor"},
                   expandArrayFeatureExtractor);
  operators.expand({"ai.onnx.ml.Binarizer"}, [](Node &node) {
    Expr x = node.input(0),
         real = isa<FloatType>(x.getElementType()) ? x : x.toDouble();
    return Exprs{(real > node.getFloat("threshold")).castLike(x)};
  });
  operators.expand({"ai.onnx.ml.CategoryMapper"}, expandCategoryMapper);
  operators.expand({"ai.onnx.ml.FeatureVectorizer"}, expandFeatureVectorizer);
  operators.expand({"ai.onnx.ml.Imputer"}, expandImputer);
  operators.expand({"ai.onnx.ml.Normalizer"}, expandNormalizer);
  operators.expand({"ai.onnx.ml.OneHotEncoder"}, expandOneHotEncoder);
  operators.expand({"ai.onnx.ml.Scaler"}, expandScaler);
  operators.expand({"TfIdfVectorizer"}, expandTfIdfVectorizer);
}

} // namespace onnxcc::legalize
