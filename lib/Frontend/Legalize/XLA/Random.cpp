//===- Random.cpp - XLA's generators of random bits -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The specification leaves the bits open. These are the ones that XLA gives on
// a CPU, where the default algorithm is Philox.
//
//===----------------------------------------------------------------------===//

#include "XLA.h"

using namespace mlir;

namespace onnxcc::legalize {

namespace {
struct Draw {
  /// Unsigned, of 32 or of 64 bits.
  Expr bits;
  /// What follows the key in the state.
  Expr counter;
};
} // namespace

static Expr toUnsigned(Expr x, unsigned width) {
  return x.cast(
      x.getNode().getTypes().getIntegerType(width, /*isSigned=*/false));
}

static Expr shift(Expr x, StringRef direction, int64_t count) {
  return x.apply("BitShift", {count}, {{"direction", direction}});
}

static Expr operator^(Expr a, Expr b) { return a.apply("BitwiseXor", {b}); }

static Expr getLow(Expr x) { return toUnsigned(x, 32); }
static Expr getHigh(Expr x) { return getLow(shift(x, "RIGHT", 32)); }
static Expr joinWords(Expr low, Expr high) {
  return toUnsigned(low, 64) ^ shift(toUnsigned(high, 64), "LEFT", 32);
}

/// Philox-4x32-10 of Salmon et al. The counter has two words of 64 bits.
static Draw drawPhilox(Expr key, Expr counter, Expr shape, bool isWide) {
  Node &node = key.getNode();
  Expr count = shape.reduce("ReduceProd", {0}, /*keepDims=*/false);
  Expr numBlocks = isWide ? (count + 1) / 2 : (count + 3) / 4;
  auto advance = [&](Expr steps) {
    Expr low = counter.gather(0, 0) + toUnsigned(steps, 64);
    return Exprs{low, counter.gather(0, 1) +
                          toUnsigned(low < counter.gather(0, 0), 64)};
  };
  Exprs blocks = advance(node.iota(numBlocks));
  Exprs x = {getLow(blocks[0]), getHigh(blocks[0]), getLow(blocks[1]),
             getHigh(blocks[1])};
  Exprs keys = {getLow(key), getHigh(key)};
  for (int round = 0; round < 10; ++round) {
    Expr first = toUnsigned(x[0], 64) * 0xD2511F53,
         second = toUnsigned(x[2], 64) * 0xCD9E8D57;
    x = {getHigh(second) ^ x[1] ^ keys[0], getLow(second),
         getHigh(first) ^ x[3] ^ keys[1], getLow(first)};
    keys = {keys[0] + 0x9E3779B9, keys[1] + 0xBB67AE85};
  }
  if (isWide)
    x = {joinWords(x[0], x[1]), joinWords(x[2], x[3])};
  return {stack(x, 1).flatten().slice(0, 0, count).reshape({shape}),
          stack(advance(numBlocks), 0)};
}

/// Threefry-2x32-20, from the same paper.
static Exprs encryptThreeFry(Expr key, Expr counters) {
  static constexpr int rotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
  Exprs keys = {getLow(key), getHigh(key)};
  keys.push_back(keys[0] ^ keys[1] ^ keys[0].like(0x1BD11BDA));
  Expr a = getLow(counters) + keys[0], b = getHigh(counters) + keys[1];
  for (int group = 1; group <= 5; ++group) {
    for (int rotation : rotations[(group - 1) % 2]) {
      a = a + b;
      b = shift(b, "LEFT", rotation) ^ shift(b, "RIGHT", 32 - rotation) ^ a;
    }
    a = a + keys[group % 3];
    b = b + keys[(group + 1) % 3] + group;
  }
  return {a, b};
}

/// The two words of a block are neighbours along the first axis of even extent,
/// or else along the longest.
static Draw drawThreeFry(Expr key, Expr counter, Expr shape, bool isWide) {
  Node &node = key.getNode();
  Expr extents = node.list({shape, 1}), places = node.iota(extents.size(0));
  Expr axis = where(equal(extents % 2, 0), INT64_MAX, extents)
                  .apply("ArgMax", {}, {{"keepdims", 0}});
  auto multiplyWhere = [&](Expr condition) {
    return toIndex(where(condition, extents, 1)
                       .reduce("ReduceProd", {0}, /*keepDims=*/false));
  };
  Expr outer = multiplyWhere(places < axis),
       length = multiplyWhere(equal(places, axis)),
       inner = multiplyWhere(places > axis);
  Expr numPairs = isWide ? length : (length + 1) / 2,
       numBlocks = outer * numPairs * inner;
  Exprs words =
      encryptThreeFry(key, counter + toUnsigned(node.iota(numBlocks), 64)
                                         .reshape({outer, numPairs, inner}));
  Expr bits = isWide ? joinWords(words[0], words[1])
                     : stack(words, 2).merge(1, 3).slice(1, 0, length);
  return {bits.reshape({shape}), counter + toUnsigned(numBlocks, 64)};
}

/// The dynamic form has the shape as a second input.
static Exprs expandRngBitGenerator(Node &node) {
  enum Algorithm : uint8_t { Default, ThreeFry, Philox };
  int64_t algorithm = node.getInt("rng_algorithm");
  Type type = getResultElementType(node, {}, 1);
  Expr state = node.input(0);
  if (!state.getElementType().isUnsignedInteger(64))
    return node.refuse("the state has type " +
                       describeType(state.getElementType()) +
                       ", expected uint64");
  if (!type.isInteger() || type.getIntOrFloatBitWidth() < 8)
    return node.refuse("cannot draw " + describeType(type) +
                       "; draw integers of 8 bits or more");
  if (!node.checkRange("rng_algorithm", algorithm, Default, Philox) ||
      !node.checkRank(state, "the state", 1, 1))
    return {};
  int64_t length = state.size(0).getConstant().value_or(0);
  if (!node.checkRange("the length of the state", length, 2,
                       algorithm == ThreeFry ? 2 : 3))
    return {};
  Expr key = state.gather(0, 0), shape = node.input(1)
                                             ? node.input(1).toInt64()
                                             : getResultShape(node, 1);
  bool isWide = type.isInteger(64);
  // In a short state, the key is the high word of Philox's counter too.
  Draw draw =
      algorithm == ThreeFry
          ? drawThreeFry(key, state.slice(0, 1, 2), shape, isWide)
          : drawPhilox(key,
                       length == 3 ? state.slice(0, 1, 3) : state.reverse(0),
                       shape, isWide);
  return {concat({key.unsqueeze({0}), draw.counter}, 0).slice(0, 0, length),
          draw.bits.cast(type)};
}

void populateXLARandom(Operators &operators) {
  addXlaOp(operators, {"rng_bit_generator"}, 1, expandRngBitGenerator);
  addCustomCall(operators, {"stablehlo.dynamic_rng_bit_generator"}, 2,
                expandRngBitGenerator);
}

} // namespace onnxcc::legalize
