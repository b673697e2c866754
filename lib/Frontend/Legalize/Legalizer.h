//===- Legalizer.h - The sweep from imported nodes to typed ops -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_LEGALIZE_LEGALIZER_H
#define ONNXCC_LIB_FRONTEND_LEGALIZE_LEGALIZER_H

#include "Operators.h"
#include "ScalarInputs.h"
#include "Schema.h"
#include "Ties.h"

#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Frontend/Legalize/Rewrite.h"

#include "mlir/IR/IRMapping.h"

namespace onnxcc::legalize {

/// How an operator reaches typed ops, once it is upgraded.
enum class Route : uint8_t { Unsupported, Expansion, Primitive, FunctionBody };
Route getRoute(llvm::StringRef domain, llvm::StringRef type, int64_t version);

/// The opset of a model's node, which is never taken for `Node::newest`.
int64_t getOpset(onnx::NodeOp node);

/// True for an op that matters although it has no result.
bool isAssertion(mlir::Operation *op);

/// True for a result of a node that could not be legalized.
bool isUnknown(mlir::Value value);

/// Whether an operator takes an unranked tensor as it is.
inline bool takesAnyRank(llvm::StringRef type) {
  return type == "Identity" || type == "Rank" || type == "Ranked";
}

/// Makes `node`, which was read from `op`, take its inputs from before a Cast
/// to `float16`, where ONNX Runtime does.
void skipRounding(onnx::NodeOp op, Node &node);

/// The functions that a model defines.
class LocalFunctions {
public:
  explicit LocalFunctions(mlir::ModuleOp module);
  mlir::func::FuncOp lookup(onnx::NodeOp node) const;

private:
  /// By domain, operator and overload.
  llvm::DenseMap<std::tuple<llvm::StringRef, llvm::StringRef, llvm::StringRef>,
                 mlir::func::FuncOp>
      functions;
};

/// Reports each operator that `main` needs and we lack. True if there is one.
bool reportUnsupported(mlir::func::FuncOp main);

/// The highest rank, and the greatest length of a list, that is tried where
/// nothing is known.
constexpr int64_t maxTriedRank = 8;

/// How far a sweep follows ranks that depend on a call.
struct ForkLimits {
  /// Whether Squeeze without axes forks, or takes dynamic extents to stay.
  bool forksOnSqueeze = true;
  /// The highest rank of an unranked input.
  int64_t maxInputRank = maxTriedRank;
};

/// Writes a legal function while it reads an imported one. The source does not
/// change, so a function's or a loop's body can be read any number of times.
class Legalizer {
public:
  /// `target` has the arguments of the function to be read, and no ops yet.
  Legalizer(mlir::func::FuncOp target, const LocalFunctions &functions,
            const Expansions &overrides);
  ~Legalizer();

  /// Emits the ops of `source`, and gives what it returns.
  Values run(mlir::func::FuncOp source);
  /// Erases the ops that neither feed an output nor check anything.
  void removeDeadOps();
  /// Whether an op is left that refuses what a general program takes.
  bool hasAssumed();

  /// These give nothing after an error, or if a part is not supported.
  std::optional<Values> legalize(Node &node, bool isPrimitive = false);
  std::optional<Values> createTypedOp(Node &node);
  std::optional<Values> defer(Node &node,
                              llvm::function_ref<Exprs(Node &)> expansion);
  /// Applies the shape rule of a new op, which is discarded if that fails.
  llvm::LogicalResult infer(mlir::Operation *op);

  class Attempt;
  /// The ways that an op can go. What follows is legalized once for each.
  struct Fork {
    enum Kind : uint8_t {
      /// The op's expansion has asked for it.
      Results,
      /// Each label is a rank of `operand`, or else its last extent.
      Rank,
      Length
    };
    Kind kind;
    mlir::Value operand;
    llvm::SmallVector<std::pair<int64_t, mlir::Value>> choices;
  };

  mlir::OpBuilder builder;
  ShapeAnalysis analysis;
  ForkLimits limits;
  ScalarInputs scalarInputs;
  Ties ties;
  /// Whether the typed ops that are read come from an earlier sweep.
  bool isRewriting = false;
  bool hasErrors = false;
  /// Whether an error was about what we support, and not about the model.
  bool hasMetLimit = false;
  /// The node that has made too many copies. The sweep then gives nothing.
  std::optional<mlir::Location> overflow;
  /// The node of the source that is being legalized, and what it has asked for.
  const Node *current = nullptr;
  std::optional<Fork> pendingFork;
  /// The ops that refuse what a general program takes.
  llvm::DenseSet<mlir::Operation *> assuming;
  /// Ops that are given up. The analysis knows values by their addresses, so
  /// none is freed while it lives.
  mlir::Region discarded;

private:
  /// One call of a function.
  struct Frame {
    mlir::IRMapping values;
    /// What the body's attribute references stand for.
    mlir::NamedAttrList attrs;
    std::map<llvm::StringRef, Graph> graphs;
    std::optional<mlir::Location> caller;
    /// Messages leave out the nodes of the standard's own function bodies.
    bool isHidden = false;
    /// What the caller declares for the values that the body returns.
    llvm::DenseMap<mlir::Value, mlir::Type> hints;
    /// For the ops that have forked, the label that holds.
    llvm::DenseMap<mlir::Operation *, int64_t> choices;

    mlir::Location locate(mlir::Operation *op) const;
  };
  using Ops = llvm::ArrayRef<mlir::Operation *>;
  class Forker;

  Values sweep(mlir::Block &block, mlir::ValueRange arguments, Frame &frame);
  void sweep(Ops ops, Frame &frame);
  /// Gives nothing, unless `op` forks.
  std::optional<Fork> step(mlir::Operation *op, Frame &frame);
  void skip(mlir::Operation *op, Frame &frame);
  std::optional<Fork> forkOnRank(mlir::Operation *op, Frame &frame);
  bool forkOnLength(mlir::Value tensor);
  std::optional<Values> visit(mlir::Operation *op, Frame &frame);
  void read(mlir::Operation *op, Frame &frame, Node &node);
  Graph readGraph(mlir::Region &region, Frame &frame);
  std::optional<Values> inlineCall(Node &node, mlir::func::FuncOp function,
                                   bool isHidden);
  std::optional<Values> inlineFunctionBody(Node &node, const Schema &schema);
  mlir::Operation *buildTypedOp(Node &node);
  mlir::Value getOperand(Expr input) const;
  llvm::LogicalResult fillBlock(mlir::Block &block);

  mlir::func::FuncOp target;
  const LocalFunctions &functions;
  const Expansions &overrides;
  /// The blocks of the op whose rule is running, and what goes into them.
  llvm::DenseMap<mlir::Block *, const Graph *> pendingBlocks;
  /// Ops that have something to check at run time.
  llvm::DenseSet<mlir::Operation *> checking;
  /// These stand for every absent input, and for what a failed attempt lacks.
  mlir::Value none, unknown;
  /// The op that `current` was read from, and its frame.
  std::pair<mlir::Operation *, Frame *> origin;
  /// The innermost that lasts.
  Attempt *attempt = nullptr;
  /// How many copies of the ops at hand there will be.
  int64_t numCopies = 1;
  /// How many more ops may be legalized only to find the ranks that they give.
  int64_t stepsLeft = 0;
  unsigned numTrials = 0;
};

/// While it lasts, errors are held back. What has been emitted and assumed is
/// then given up, unless it is kept.
class Legalizer::Attempt {
public:
  explicit Attempt(Legalizer &legalizer);
  ~Attempt();
  void keep();

  /// The first error.
  std::optional<std::pair<mlir::Location, std::string>> error;
  /// Whether a node has an operator that we lack, which is no error yet.
  bool isUnsupported = false;

private:
  Legalizer &legalizer;
  DimContext::Scope assumed;
  mlir::ScopedDiagnosticHandler handler;
  Attempt *outer;
  bool hadErrors, hadMetLimit, isKept = false;
  mlir::Block *block;
  /// The op after which the attempt's own are, or null.
  mlir::Operation *last;
};

/// Gives each unranked input of `main` the rank that its uses allow. With
/// `guesses`, that is the lowest if there are several.
llvm::LogicalResult settleInputRanks(mlir::func::FuncOp main,
                                     const Expansions &overrides, bool guesses);

/// A function with the attributes of `source` and no ops, for these inputs.
mlir::OwningOpRef<mlir::func::FuncOp> createTarget(mlir::func::FuncOp source,
                                                   mlir::TypeRange inputs);

/// Erases, under `root`, each op of the ONNX dialect that has no use and that
/// `isKept` does not ask for.
void eraseUnused(mlir::Operation *root,
                 llvm::function_ref<bool(mlir::Operation *)> isKept = nullptr);

} // namespace onnxcc::legalize

#endif // ONNXCC_LIB_FRONTEND_LEGALIZE_LEGALIZER_H
