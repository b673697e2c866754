//===- Contrib.h - Shared by ONNX Runtime's operators -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_LEGALIZE_CONTRIB_CONTRIB_H
#define ONNXCC_LIB_FRONTEND_LEGALIZE_CONTRIB_CONTRIB_H

#include "../Schema.h"

namespace onnxcc::legalize {

constexpr llvm::StringLiteral vendorDomain = "com.microsoft";

/// What the declaration of an operator without a schema is made of.
namespace vendor {
/// The elements that an input may have.
enum Elements : uint8_t { Floats, Integers, Bytes, Numbers, Strings, Anything };
/// A variadic input is the last, and stands for one or more.
enum Presence : uint8_t { Required, Optional, Variadic };

struct Input {
  llvm::StringRef name;
  Elements elements;
  Presence presence = Required;
};

struct Attribute {
  llvm::StringRef name;
  AttrKind kind;
  /// Only numbers have one.
  std::optional<double> defaultValue = {};
};

struct Signature {
  std::vector<Input> inputs;
  std::vector<Attribute> attributes = {};
};
} // namespace vendor

/// Defines an operator of ONNX Runtime's. Its expansion gets a node that has
/// been checked against `signature`, with the defaults added.
void addVendorOp(Operators &operators, llvm::StringRef type,
                 const vendor::Signature &signature, const Expansion &expansion,
                 llvm::StringRef domain = vendorDomain);

/// ONNX Runtime takes a flag of attention to be set only if it is 1.
inline bool isSet(const Node &node, llvm::StringRef flag) {
  return node.getInt(flag) == 1;
}

/// The attributes that lay out a convolution's windows, and `others`.
std::vector<vendor::Attribute>
withWindow(std::initializer_list<vendor::Attribute> others);
/// Those of them that `node` has.
llvm::SmallVector<Attr> pickWindow(const Node &node);

/// `x` over its root mean square from `axis` on, and the inverse of that.
std::pair<Expr, Expr> normalizeSquares(Expr x, int64_t axis, double epsilon);

/// Sequences whose tokens lie one after the other.
struct Packed {
  /// `offsets` has the start of each sequence, and then `numTokens`.
  Packed(Node &node, Expr offsets, Expr numTokens);

  /// `[tokens, ...]` as `[sequences, longest, ...]`, with zeros as padding.
  Expr spread(Expr x) const;
  /// The inverse.
  Expr collect(Expr x) const;

  /// Of each sequence.
  Expr starts, lengths;
  Expr longest;
  /// Of each place in `[sequences, longest]`.
  Expr isToken;
};

/// For each sequence of `x`, which is `[sequences, length, ...]`, the `count`
/// items from its entry of `starts` on.
Expr takeFrom(Expr x, Expr starts, Operand count);

/// What to do about an operator of ONNX Runtime's that we refuse, or nothing.
llvm::StringRef getAdvice(llvm::StringRef domain, llvm::StringRef type);

/// `[batch, length, heads * width]` as `[batch, length, heads, width]`.
Expr splitHeads(Expr x, int64_t heads);

/// Exchanges the length and the heads.
inline Expr swapHeads(Expr x) { return x.transpose({0, 2, 1, 3}); }

/// The rows of `cache`, which is `[batch, heads, rows, width]`, that `rows`
/// lists for each sequence. Each is that of the sequence which `owners` gives.
Expr gatherRows(Expr cache, Expr owners, Expr rows);

/// The node's `scale`, or else the inverse root of the width of `query`.
Expr getAttentionScale(Node &node, Expr query);

} // namespace onnxcc::legalize

#endif // ONNXCC_LIB_FRONTEND_LEGALIZE_CONTRIB_CONTRIB_H
