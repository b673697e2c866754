//===- Legalizer.h - The sweep from imported nodes to typed ops -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_LEGALIZE_LEGALIZER_H
#define ONNXCC_LIB_FRONTEND_LEGALIZE_LEGALIZER_H

#include "Operators.h"
#include "Schema.h"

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

/// Writes a legal function while it reads an imported one. The source does not
/// change, so a function's or a loop's body can be read any number of times.
class Legalizer {
public:
  /// `target` has the arguments of the function to be read, and no ops yet.
  Legalizer(mlir::func::FuncOp target, const LocalFunctions &functions,
            const Expansions &overrides);

  /// Emits the ops of `source`, and gives what it returns.
  Values run(mlir::func::FuncOp source);
  /// Erases the ops that neither feed an output nor check anything.
  void removeDeadOps();

  /// These give nothing after an error, or if a part is not supported.
  std::optional<Values> legalize(Node &node, bool isPrimitive = false);
  std::optional<Values> createTypedOp(Node &node);
  std::optional<Values> defer(Node &node,
                              llvm::function_ref<Exprs(Node &)> expansion);
  /// Applies the shape rule of a new op, which is discarded if that fails.
  llvm::LogicalResult infer(mlir::Operation *op);

  mlir::OpBuilder builder;
  ShapeAnalysis analysis;
  /// Whether the typed ops that are read come from an earlier sweep.
  bool isRewriting = false;
  bool hasErrors = false;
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

    mlir::Location locate(mlir::Operation *op) const;
  };

  Values sweep(mlir::Block &block, mlir::ValueRange arguments, Frame &frame);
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
  /// Stands for every absent input.
  mlir::Value none;
};

/// Erases, under `root`, each op of the ONNX dialect that has no use and that
/// `isKept` does not ask for.
void eraseUnused(mlir::Operation *root,
                 llvm::function_ref<bool(mlir::Operation *)> isKept = nullptr);

} // namespace onnxcc::legalize

#endif // ONNXCC_LIB_FRONTEND_LEGALIZE_LEGALIZER_H
