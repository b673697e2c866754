//===- Packing.cpp - Weights in the block formats of GGUF -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Support/Text.h"

using namespace mlir;

namespace onnxcc::legalize {

namespace {
/// The bytes of a tensor, as `int32`, with a row for each block.
struct Blocks {
  Expr at(int64_t offset, int64_t count = 1) const {
    return bytes.slice(1, offset, offset + count);
  }
  Expr signedAt(int64_t offset, int64_t count) const {
    return (at(offset, count) + 128) % 256 - 128;
  }
  /// The float of 16 or 32 bits that starts at `offset`.
  Expr real(int64_t offset, Type type) const;
  Expr half(int64_t offset) const {
    return real(offset, bytes.getNode().getTypes().getF16Type());
  }
  /// Fields of `bits`. Of each run of `run` bytes, all the lowest come first.
  Expr fields(int64_t offset, int64_t count, int64_t bits, int64_t run) const;

  Expr bytes;
};

struct Format {
  StringLiteral name;
  int64_t elements, bytes;
  Expr (*decode)(const Blocks &);
};
} // namespace

Expr Blocks::real(int64_t offset, Type type) const {
  unsigned width = type.getIntOrFloatBitWidth();
  Expr bits = at(offset).toInt64();
  for (int64_t byte = 1; byte < width / 8; ++byte)
    bits = bits + at(offset + byte).toInt64() * (int64_t{1} << 8 * byte);
  return bits.cast(bytes.getNode().getTypes().getIntegerType(width, false))
      .apply("BitCast", {}, {{"to", onnx::getElementTypeCode(type)}})
      .toFloat();
}

Expr Blocks::fields(int64_t offset, int64_t count, int64_t bits,
                    int64_t run) const {
  Expr shifts = (bytes.getNode().iota(8 / bits) * bits).castLike(bytes);
  return at(offset, count)
      .reshape({bytes.size(0), count / run, 1, run})
      .apply("BitShift", {shifts.unsqueeze({1})}, {{"direction", "RIGHT"}})
      .apply("BitwiseAnd", {(1 << bits) - 1})
      .merge(1, 4);
}

/// Each of `scales` times an equal part of `codes`, less its `minima` if any.
static Expr scale(Expr codes, Expr scales, Expr minima = {}) {
  Expr parts =
      codes.toFloat().reshape({scales.sizes(), codes.size(1) / scales.size(1)});
  parts = parts * scales.unsqueeze({2});
  return (minima ? parts - minima.unsqueeze({2}) : parts).merge(1, 3);
}

static Expr lookUpCurve(Expr codes) {
  return codes.getNode()
      .floats({-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69,
               89, 113})
      .gather(0, codes);
}

/// Twice the value of each `float4e2m1`.
static Expr lookUpFloat4(Expr codes) {
  return codes.getNode()
      .floats({0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12})
      .gather(0, codes);
}

static Expr lookUp(Expr codes, int count, float (*value)(int)) {
  return codes.getNode()
      .floats(llvm::map_to_vector(llvm::seq(count), value))
      .gather(0, codes);
}

static Expr getFiveBits(const Blocks &b, int64_t offset) {
  return b.fields(offset + 4, 16, 4, 16) + 16 * b.fields(offset, 4, 1, 1);
}

/// Twelve bytes hold eight scales and eight minima, of 6 bits each.
static Expr scaleEighths(const Blocks &b, Expr codes) {
  auto join = [&](Expr whole, Expr low) {
    return concat({whole % 64, low + whole / 64 * 16}, 1).toFloat();
  };
  return scale(codes, b.half(0) * join(b.at(4, 4), b.at(12, 4) % 16),
               b.half(2) * join(b.at(8, 4), b.at(12, 4) / 16));
}

/// A byte holds its digits of base 3 as a fraction.
static Expr getTrits(const Blocks &b, int64_t offset, int64_t count,
                     int64_t digits) {
  Expr powers = b.bytes.getNode().ints({1, 3, 9, 27, 81}).castLike(b.bytes);
  Expr moved = b.at(offset, count).unsqueeze({1}) *
               powers.slice(0, 0, digits).unsqueeze({1});
  return (moved % 256 * 3 / 256 - 1).merge(1, 3);
}

static constexpr Format formats[] = {
    {"gguf:q1_0", 128, 18,
     [](const Blocks &b) {
       return scale(2 * b.fields(2, 16, 1, 1) - 1, b.half(0));
     }},
    {"gguf:q2_0", 64, 18,
     [](const Blocks &b) {
       return scale(b.fields(2, 16, 2, 1) - 1, b.half(0));
     }},
    {"gguf:q4_0", 32, 18,
     [](const Blocks &b) {
       return scale(b.fields(2, 16, 4, 16) - 8, b.half(0));
     }},
    {"gguf:q4_1", 32, 20,
     [](const Blocks &b) {
       return scale(b.fields(4, 16, 4, 16), b.half(0)) + b.half(2);
     }},
    {"gguf:q5_0", 32, 22,
     [](const Blocks &b) { return scale(getFiveBits(b, 2) - 16, b.half(0)); }},
    {"gguf:q5_1", 32, 24,
     [](const Blocks &b) {
       return scale(getFiveBits(b, 4), b.half(0)) + b.half(2);
     }},
    {"gguf:q8_0", 32, 34,
     [](const Blocks &b) { return scale(b.signedAt(2, 32), b.half(0)); }},
    {"gguf:q8_1", 32, 36,
     [](const Blocks &b) { return scale(b.signedAt(4, 32), b.half(0)); }},
    {"gguf:q2_k", 256, 84,
     [](const Blocks &b) {
       return scale(b.fields(16, 64, 2, 32),
                    b.half(80) * (b.at(0, 16) % 16).toFloat(),
                    b.half(82) * (b.at(0, 16) / 16).toFloat());
     }},
    {"gguf:q3_k", 256, 110,
     [](const Blocks &b) {
       Expr scales = b.fields(96, 8, 4, 8) + 16 * b.fields(104, 4, 2, 4) - 32;
       return scale(b.fields(32, 64, 2, 32) + 4 * b.fields(0, 32, 1, 32) - 4,
                    b.half(108) * scales.toFloat());
     }},
    {"gguf:q4_k", 256, 144,
     [](const Blocks &b) { return scaleEighths(b, b.fields(16, 128, 4, 32)); }},
    {"gguf:q5_k", 256, 176,
     [](const Blocks &b) {
       return scaleEighths(b, b.fields(48, 128, 4, 32) +
                                  16 * b.fields(16, 32, 1, 32));
     }},
    {"gguf:q6_k", 256, 210,
     [](const Blocks &b) {
       return scale(b.fields(0, 128, 4, 64) + 16 * b.fields(128, 64, 2, 32) -
                        32,
                    b.half(208) * b.signedAt(192, 16).toFloat());
     }},
    {"gguf:q8_k", 256, 292,
     [](const Blocks &b) {
       return scale(b.signedAt(4, 256),
                    b.real(0, b.bytes.getNode().getTypes().getF32Type()));
     }},
    {"gguf:iq4_nl", 32, 18,
     [](const Blocks &b) {
       return scale(lookUpCurve(b.fields(2, 16, 4, 16)), b.half(0));
     }},
    {"gguf:iq4_xs", 256, 136,
     [](const Blocks &b) {
       Expr scales = b.fields(4, 4, 4, 1) + 16 * b.fields(2, 2, 2, 1) - 32;
       return scale(lookUpCurve(b.fields(8, 128, 4, 16)),
                    b.half(0) * scales.toFloat());
     }},
    {"gguf:tq1_0", 256, 54,
     [](const Blocks &b) {
       return scale(concat({getTrits(b, 0, 32, 5), getTrits(b, 32, 16, 5),
                            getTrits(b, 48, 4, 4)},
                           1),
                    b.half(52));
     }},
    {"gguf:tq2_0", 256, 66,
     [](const Blocks &b) {
       return scale(b.fields(0, 64, 2, 32) - 1, b.half(64));
     }},
    {"gguf:mxfp4", 32, 17,
     [](const Blocks &b) {
       return scale(lookUpFloat4(b.fields(1, 16, 4, 16)),
                    lookUp(b.at(0), 256, [](int code) {
                      return std::ldexp(1.0F, code - 128);
                    }));
     }},
    {"gguf:nvfp4", 64, 36, [](const Blocks &b) {
       // Half of a float8e4m3fn without its sign, for which NaN is 0.
       auto decode = [](int code) {
         int exponent = code / 8 % 16, mantissa = code % 8 + (exponent ? 8 : 0);
         return code == 127 ? 0
                            : std::ldexp(static_cast<float>(mantissa),
                                         std::max(exponent, 1) - 11);
       };
       return scale(lookUpFloat4(b.fields(4, 32, 4, 8)),
                    lookUp(b.at(0, 4), 256, decode));
     }}};

static Exprs expandDequantizePacked(Node &node) {
  Expr x = node.input(0);
  StringRef name = node.getString("format");
  const Format *format =
      llvm::find_if(formats, [&](const Format &f) { return f.name == name; });
  if (format == std::end(formats))
    return node.refuse("format " + quote(name) +
                       " is not supported; quantize to one that has no grid of "
                       "codes, such as gguf:q4_k");
  IntsRef shape = node.getInts("shape");
  Type type = node.getElementType("output_dtype");
  if (!node.checkRank(x, "x", 1, 1))
    return {};
  if (shape.empty() || shape.back() % format->elements != 0 ||
      llvm::any_of(shape, [](int64_t extent) { return extent < 0; }) ||
      !isWithinLimits(shape))
    return node.refuse("expected a shape that ends in a multiple of " +
                       Twine(format->elements));
  int64_t count = ShapedType::getNumElements(shape) / format->elements;
  if (!node.checkExtent(x, "x", 0, count * format->bytes))
    return {};
  Blocks blocks = {
      x.reshape({count, format->bytes}).cast(node.getTypes().getI32Type())};
  return {format->decode(blocks).reshape({node.ints(shape)}).round(type)};
}

void populateStandardPacking(Operators &operators) {
  operators.expand({"DequantizePacked"}, expandDequantizePacked);
}

} // namespace onnxcc::legalize
