//===- Text.cpp - Tokens and their hashes ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Contrib.h"

using namespace mlir;

namespace onnxcc::legalize {

static Exprs expandTokenizer(Node &node) {
  SmallVector<StringRef> patterns = node.getStrings("separators");
  bool separates = !patterns.empty();
  if (StringRef token = node.getString("tokenexp"); !separates)
    patterns = {token};
  if (!node.checkRank(node.input("X"), "X", 1, 2) ||
      !node.checkRange("mincharnum", node.getInt("mincharnum"), 1))
    return {};
  if (patterns.size() == 1 && patterns[0] == (separates ? "" : ".")) {
    patterns = {"(?s)."};
    separates = false;
  } else if (!separates && patterns[0].empty()) {
    return node.refuse("expected separators or tokenexp");
  }
  return {node.emit("Tokenize", node.inputs,
                    {{"patterns", node.getTypes().getStrArrayAttr(patterns)},
                     {"separates", separates},
                     {"shortest", node.getInt("mincharnum")},
                     {"marks", node.getInt("mark") != 0},
                     {"padding", node.getString("pad_value")}})};
}

static Exprs expandMurmurHash3(Node &node) {
  Expr hashes = node.emit("Hash", node.inputs, {{"seed", node.getInt("seed")}});
  return {node.getInt("positive") ? hashes
                                  : hashes.cast(node.getTypes().getI32Type())};
}

/// A token may not follow if it would end an n-gram that the text has already.
static Exprs expandNGramRepeatBlock(Node &node) {
  Expr ids = node.input("input_ids").toInt64(), scores = node.input("scores");
  int64_t size = node.getInt("ngram_size");
  if (!node.checkRank(ids, "input_ids", 2, 2) ||
      !node.checkRank(scores, "scores", 2, 2) ||
      !node.checkRange("ngram_size", size, 1))
    return {};
  Expr starts = node.iota(ids.size(1) - size + 1), steps = node.iota(size - 1);
  Expr last = starts.like(0).expand({starts.sizes()}) + starts.size(0);
  auto getPrefixes = [&](Expr first) {
    return ids.gather(1, first.unsqueeze({1}) + steps);
  };
  Expr repeats = equal(getPrefixes(starts), getPrefixes(last))
                     .reduce("ReduceMin", {2}, /*keepDims=*/false);
  Expr isBanned = node.scalar(0, repeats.getElementType())
                      .expand({scores.sizes()})
                      .apply("ScatterElements",
                             {ids.gather(1, starts + (size - 1)), repeats},
                             {{"axis", 1}, {"reduction", StringRef("max")}});
  return {where(isBanned, -HUGE_VAL, scores)};
}

//===----------------------------------------------------------------------===//
// Hashes of n-grams
//===----------------------------------------------------------------------===//

namespace {
/// The ids of `[batch, length]` tokens, with those that came before them.
struct History {
  History(Node &node, Expr ids);
  /// As `[batch, length, heads]`. `segments` is as `all`, or absent.
  Expr hash(Expr segments) const;

  Node &node;
  int64_t numEarlier;
  /// What stands for a token that is not there.
  Expr filler;
  Expr all;
};
} // namespace

History::History(Node &node, Expr ids)
    : node(node), numEarlier(node.getInt("max_ngram_size") - 1) {
  Expr end = node.input("eos_token_id"), past = node.input("past_ids");
  filler = ids.like(node.getInt("pad_id"));
  filler = end ? end.reshape({}) : filler;
  Expr shape = node.list({ids.size(0), numEarlier});
  all = concat({past ? past.reshape({shape}) : filler.expand({shape}), ids}, 1);
}

Expr History::hash(Expr segments) const {
  Expr length = all.size(1) - numEarlier;
  auto shift = [&](Expr x, int64_t distance) {
    return x.slice(1, numEarlier - distance, length + (numEarlier - distance))
        .withExtent(1, length);
  };
  bool resets = node.getInt("reset_on_eos") && node.input("eos_token_id");
  Expr factors = node.input("multipliers"),
       mix = shift(all, 0) * factors.gather(0, 0);
  Expr isCut = node.scalar(0, node.getTypes().getI1Type());
  Exprs mixes;
  for (int64_t distance = 1; distance <= numEarlier; ++distance) {
    Expr earlier = shift(all, distance);
    if (resets)
      isCut = isCut | equal(earlier, filler);
    if (segments)
      isCut = isCut |
              ~equal(shift(segments, distance), shift(segments, distance - 1));
    mix = mix.apply("BitwiseXor", {where(isCut, filler, earlier) *
                                   factors.gather(0, distance)});
    mixes.push_back(
        mix.unsqueeze({2}).expand({node.getInt("n_head_per_ngram")}));
  }
  Expr hashes = concat(mixes, 2) % node.input("vocab_sizes"),
       offsets = node.input("head_offsets");
  return offsets ? hashes + offsets : hashes;
}

static bool checkNGrams(Node &node, int64_t rank) {
  constexpr int64_t longest = 64;
  return node.checkRank(node.input("input_ids"), "input_ids", rank, rank) &&
         node.checkRange("max_ngram_size", node.getInt("max_ngram_size"), 2,
                         longest) &&
         node.checkRange("n_head_per_ngram", node.getInt("n_head_per_ngram"),
                         1);
}

/// Without `past`, the earlier tokens are of the first one's segment.
static Expr extendSegments(Expr segments, Expr past, int64_t count) {
  return concat({past ? past
                      : segments.slice(1, 0, 1)
                            .pad(1, 0, maximum(1 - segments.size(1), 0), {})
                            .withExtent(1, 1)
                            .expand({count}),
                 segments},
                1);
}

static Exprs expandNGramHashMapping(Node &node) {
  Expr segments = node.input("segment_ids");
  if (!checkNGrams(node, 2) || !node.checkRank(segments, "segment_ids", 2, 2))
    return {};
  History history(node, node.input("input_ids"));
  return {history.hash(segments
                           ? extendSegments(segments, {}, history.numEarlier)
                           : segments),
          history.all.slice(1, -history.numEarlier, INT64_MAX)};
}

static Exprs expandVarlenNGramHashMapping(Node &node) {
  Expr ids = node.input("input_ids"), segments = node.input("segment_ids"),
       counts = node.input("capture_count");
  int64_t capacity = node.getInt("state_update_capacity");
  if (!checkNGrams(node, 1) || !node.checkRank(segments, "segment_ids", 1, 1) ||
      !node.checkRange("state_update_capacity", capacity, 0, 8))
    return {};
  Packed packed(node, node.input("cumulative_sequence_length"), ids.size(0));
  History history(node, packed.spread(ids));
  int64_t kept = history.numEarlier;
  if (segments)
    segments = extendSegments(packed.spread(segments),
                              node.input("past_segment_ids"), kept);
  Expr steps = node.iota(capacity).unsqueeze({1});
  Expr captured = history.all.pad(1, 0, capacity, {})
                      .gather(1, steps + 1 + node.iota(kept));
  if (counts)
    captured =
        where(steps < minimum(counts.toInt64(), packed.lengths).along(0, 3),
              captured, node.getInt("pad_id"));
  return {packed.collect(history.hash(segments)).withExtent(0, ids.size(0)),
          takeFrom(history.all, packed.lengths, kept),
          segments ? takeFrom(segments, packed.lengths, kept) : segments,
          captured};
}

void populateContribText(Operators &operators) {
  using namespace vendor;
  addVendorOp(operators, "MurmurHash3",
              {{{"X", Anything}},
               {{"positive", AttrKind::Int, 1}, {"seed", AttrKind::Int}}},
              expandMurmurHash3);
  addVendorOp(operators, "NGramRepeatBlock",
              {{{"input_ids", Integers}, {"scores", Floats}},
               {{"ngram_size", AttrKind::Int}}},
              expandNGramRepeatBlock);
  addVendorOp(operators, "Tokenizer",
              {{{"X", Strings}},
               {{"mark", AttrKind::Int},
                {"mincharnum", AttrKind::Int},
                {"pad_value", AttrKind::String},
                {"separators", AttrKind::StringList},
                {"tokenexp", AttrKind::String}}},
              expandTokenizer);

  Signature hashing = {{{"input_ids", Integers},
                        {"multipliers", Integers},
                        {"vocab_sizes", Integers},
                        {"past_ids", Integers, Optional},
                        {"head_offsets", Integers, Optional},
                        {"eos_token_id", Integers, Optional},
                        {"segment_ids", Integers, Optional}},
                       {{"max_ngram_size", AttrKind::Int},
                        {"n_head_per_ngram", AttrKind::Int},
                        {"pad_id", AttrKind::Int},
                        {"reset_on_eos", AttrKind::Int},
                        {"state_update_capacity", AttrKind::Int}}};
  addVendorOp(operators, "NGramHashMapping", hashing, expandNGramHashMapping);
  hashing.inputs.insert(hashing.inputs.begin() + 3,
                        {"cumulative_sequence_length", Integers});
  hashing.inputs.insert(hashing.inputs.end(),
                        {{"past_segment_ids", Integers, Optional},
                         {"capture_count", Integers, Optional}});
  addVendorOp(operators, "VarlenNGramHashMapping", hashing,
              expandVarlenNGramHashMapping);
}

} // namespace onnxcc::legalize
