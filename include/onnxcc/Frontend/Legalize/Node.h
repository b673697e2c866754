//===- Node.h - A node on its way to typed ops ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_FRONTEND_LEGALIZE_NODE_H
#define ONNXCC_FRONTEND_LEGALIZE_NODE_H

#include "onnxcc/Frontend/Legalize/Expr.h"

#include "onnxcc/Dialect/ONNX/ONNX.h"

#include "llvm/ADT/StringSet.h"

namespace onnxcc::legalize {

class Legalizer;
using Values = llvm::SmallVector<mlir::Value, 4>;

/// A subgraph. It is emitted anew wherever it is called.
struct Graph {
  size_t numInputs;
  size_t numOutputs;
  /// Gives nothing after an error.
  std::function<std::optional<Values>(mlir::ValueRange)> emit;
  /// The types that the model declares for the inputs, if any.
  mlir::ArrayAttr hints = {};
};

/// One of the ways that a node can go, if its results' ranks depend on which.
struct Choice {
  /// What the node knows it by.
  int64_t label;
  /// A scalar. It holds for just one of the node's choices.
  Expr condition;
};

/// A node's attributes, and which of them code has read or written.
class NodeAttrs {
public:
  mlir::Attribute get(llvm::StringRef name) const {
    known.insert(name);
    return all.get(name);
  }
  void set(llvm::StringRef name, mlir::Attribute value) {
    known.insert(name);
    all.set(name, value);
  }
  mlir::Attribute erase(llvm::StringRef name) { return all.erase(name); }
  bool isRead(llvm::StringRef name) const { return known.contains(name); }

  /// For code that checks or lists attributes, and does not act on them.
  mlir::NamedAttrList all;

private:
  mutable llvm::StringSet<> known;
};

/// What an upgrade edits and an expansion reads, with the toolbox of both.
///
/// The node has been checked against its schema. Its attributes have the right
/// types and include the defaults, and its inputs include the absent ones.
///
/// An attribute or an input that is given and that nothing reads refuses the
/// node, as does an output that is asked for and not given.
class Node {
public:
  Node(Legalizer &legalizer, mlir::Location loc)
      : loc(loc), legalizer(legalizer) {}
  Node(const Node &) = delete;

  /// The `version` of the nodes that expansions emit.
  static constexpr int64_t newest = INT64_MAX;
  bool isOurs() const { return version == newest; }

  mlir::Location loc;
  llvm::StringRef domain;
  llvm::StringRef type;
  int64_t version = 0;
  /// Whether it is from one of the standard's own function bodies.
  bool isHidden = false;
  /// Whether it is a typed op, whose verifier has seen the types of `inputs`.
  bool isVerified = false;
  Exprs inputs;
  /// As the newest schema or a vendor's declaration has them.
  llvm::SmallVector<llvm::StringRef> inputNames;
  /// The values that code has looked at through this node.
  llvm::SmallDenseSet<mlir::Value> valuesRead;
  /// What the model declares: a type, `!onnx.unknown`, or `none` if skipped.
  llvm::SmallVector<mlir::Type> outputs;
  NodeAttrs attrs;
  std::map<llvm::StringRef, Graph> graphs;
  /// The label of the choice that holds, once the node has forked.
  std::optional<int64_t> choice;

  //===--------------------------------------------------------------------===//
  // Reading and editing
  //===--------------------------------------------------------------------===//

  Expr input(size_t index) const {
    return index < inputs.size() ? inputs[index] : Expr();
  }
  /// Absent too if the operator has no such input.
  Expr input(llvm::StringRef name) const;
  void setInput(size_t index, Expr value);
  bool hasOutput(size_t index) const;

  /// Says that these attributes or inputs cannot affect this node's results.
  void ignore(llvm::ArrayRef<llvm::StringRef> names);
  void ignoreAllAttributes();

  /// This alone does not count as reading the attribute.
  bool has(llvm::StringRef name) const { return bool(attrs.all.get(name)); }
  int64_t getInt(llvm::StringRef name, int64_t absent = 0) const;
  double getFloat(llvm::StringRef name, double absent = 0) const;
  llvm::StringRef getString(llvm::StringRef name) const;
  IntsRef getInts(llvm::StringRef name) const;
  llvm::ArrayRef<float> getFloats(llvm::StringRef name) const;
  llvm::SmallVector<llvm::StringRef> getStrings(llvm::StringRef name) const;
  /// An attribute that names an axis, counted from the front.
  int64_t getAxis(llvm::StringRef name, int64_t rank);
  /// An attribute that holds the code of an element type, or 0.
  mlir::Type getElementType(llvm::StringRef name, mlir::Type absent = {});
  /// The attributes `names`, to be handed on to another operator.
  llvm::SmallVector<Attr> pick(llvm::ArrayRef<llvm::StringRef> names) const;
  void set(const Attr &attr);

  //===--------------------------------------------------------------------===//
  // Checks. Each gives false once the node has failed.
  //===--------------------------------------------------------------------===//

  /// Starts the node's diagnostic, and fails it.
  mlir::InFlightDiagnostic error();
  /// As in `input 2 (value)`.
  std::string describeInput(size_t index) const;
  /// Reports `message`. For `return node.refuse(...)` in an expansion.
  Exprs refuse(const llvm::Twine &message);
  bool hasFailed() const { return failed; }
  void setFailed(bool value = true) { failed = value; }
  bool checkRank(Expr tensor, llvm::StringRef name, int64_t low,
                 int64_t high = INT64_MAX);
  bool checkRange(llvm::StringRef name, int64_t value, int64_t low,
                  int64_t high = INT32_MAX);
  bool checkChoice(llvm::StringRef name,
                   llvm::ArrayRef<llvm::StringRef> choices);
  bool checkLength(llvm::StringRef name, size_t length, size_t expected);
  /// Refuses an extent that is known to differ from `expected`.
  bool checkExtent(Expr tensor, llvm::StringRef name, int64_t axis,
                   Dim expected);

  //===--------------------------------------------------------------------===//
  // Emitting
  //===--------------------------------------------------------------------===//

  /// The first output of the newest version of a standard operator, of
  /// whichever domain.
  Expr emit(llvm::StringRef type, llvm::ArrayRef<Expr> operands,
            Attrs given = {});
  Exprs emit(size_t numOutputs, llvm::StringRef type,
             llvm::ArrayRef<Expr> operands, Attrs given = {},
             std::map<llvm::StringRef, Graph> subgraphs = {});
  /// This node as a typed op, whatever expansion it has.
  Exprs keep();
  /// This node as a typed op that has no shape rule. `expansion` checks it and
  /// tells about its results.
  Exprs defer(llvm::function_ref<Exprs(Node &)> expansion);
  /// Runs `body` for what it tells about types, and drops the ops that it
  /// emits.
  void tryOut(llvm::function_ref<void()> body);
  /// Emits `graph` on scalars of `types`, into a block that is no part of the
  /// function. Gives the block's arguments and the results.
  std::pair<Values, Exprs> trace(const Graph &graph, mlir::TypeRange types);
  /// Ends a call, or refuses the model, unless the scalar `condition` holds.
  void require(Expr condition, llvm::StringRef message,
               llvm::ArrayRef<Expr> values);
  /// Emits `graph` in place.
  Exprs call(const Graph &graph, llvm::ArrayRef<Expr> arguments);
  /// Likewise, with results that may be unranked.
  Exprs callUnranked(const Graph &graph, llvm::ArrayRef<Expr> arguments);
  /// `x` as a ranked tensor, if it is an unranked one. Of the ranks that it may
  /// have, a call must find `usual` or else the highest.
  Expr settleRank(Expr x, std::optional<int64_t> usual = {});
  /// Whether this is a node of the model, which can fork.
  bool canFork() const;
  /// Has this node and what follows it legalized once for each of `choices`.
  /// For `return node.fork(...)` in an expansion.
  Exprs fork(llvm::ArrayRef<Choice> choices);
  /// Runs `body`. If that fails or gives false, it has emitted and reported
  /// nothing.
  bool attempt(llvm::function_ref<bool()> body);
  Graph makeGraph(size_t numInputs, size_t numOutputs,
                  std::function<Exprs(llvm::ArrayRef<Expr>)> body);
  /// Runs `body` `count` times. It takes the iteration's number and the state,
  /// and gives the next state and then `numStacked` values to be stacked.
  Exprs loop(Expr count, llvm::ArrayRef<Expr> state, size_t numStacked,
             llvm::function_ref<Exprs(Expr, llvm::ArrayRef<Expr>)> body);

  Expr constant(mlir::ElementsAttr value);
  Expr scalar(Operand number, mlir::Type elementType);
  /// An `int64` scalar, unless `number` is a value already.
  Expr integer(Operand number);
  Expr ints(IntsRef values);
  Expr doubles(llvm::ArrayRef<double> values);
  Expr floats(llvm::ArrayRef<float> values);
  Expr strings(llvm::ArrayRef<llvm::StringRef> values);
  /// Joins numbers, scalars and lists into a list of `int64`.
  Expr list(llvm::ArrayRef<Operand> parts);
  /// The `int64`s from 0 up to `count`.
  Expr iota(Operand count);

  Expr get(mlir::Value value) { return {*this, value}; }

  Facts getFacts(mlir::Value tensor) const;
  mlir::Builder getTypes() const { return mlir::Builder(loc.getContext()); }

private:
  Exprs wrap(const std::optional<Values> &values, size_t count);

  Legalizer &legalizer;
  bool failed = false;
};

/// Gives a node's outputs in terms of other operators.
using Expansion = std::function<Exprs(Node &)>;
} // namespace onnxcc::legalize

#endif // ONNXCC_FRONTEND_LEGALIZE_NODE_H
