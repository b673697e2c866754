//===- Inference.h - Shape rules and what they find -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each typed op has one shape rule. It verifies the op, gives the symbolic
// shapes of its results, and states what it requires of its operands. Both
// `--legalize` and `--lower-to-linalg` run the rules, in program order.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_FRONTEND_SHAPES_INFERENCE_H
#define ONNXCC_FRONTEND_SHAPES_INFERENCE_H

#include "onnxcc/Frontend/Shapes/Plans.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Operation.h"

namespace mlir::func {
class FuncOp;
} // namespace mlir::func

namespace onnxcc {

/// False for an operand or result that the node skips.
inline bool isPresent(mlir::Value value) {
  return !mlir::isa<mlir::NoneType>(value.getType());
}

/// The type of a tensor whose symbolic extents are dynamic.
mlir::RankedTensorType getTensorType(llvm::ArrayRef<Dim> shape,
                                     mlir::Type elementType);

/// In the standard's notation, such as `tensor(float)`.
std::string describeType(mlir::Type type);

/// The most precise type that holds the values of both, or null. The type of a
/// sequence that is known to be empty has a bare element type in place of a
/// tensor type: `!onnx.sequence<f32>`.
mlir::Type joinTypes(mlir::Type a, mlir::Type b);

/// For an unranked tensor: its type for each rank that it may have, from the
/// lowest on. Where nothing is known, those are the ranks up to `highest`.
llvm::SmallVector<mlir::RankedTensorType> getRankedTypes(mlir::Value tensor,
                                                         int64_t highest);

/// The location of the ops that a function body of the standard's gives for the
/// node at `loc`. Their messages name none of their operands.
mlir::Location getBodyLocation(mlir::Location loc);

/// Ends the message of a check that the general program does not make.
constexpr llvm::StringLiteral generalAdvice =
    "; --general-program compiles for that too";

/// Among the contents of a tensor, a float is a constant with a double's bits.
Dim encodeFloat(double value);
double decodeFloat(Dim element);

/// The elements of `tensor`, if it is a constant of an ordinary numeric type.
std::optional<Dims> readConstant(mlir::Value tensor);
std::optional<Dims> readConstant(mlir::ElementsAttr attr);

/// What is known about a tensor.
struct Facts {
  /// Contents are tracked for tensors with at most this many elements.
  static constexpr int64_t maxContents = 64;

  Shape shape;
  mlir::Type elementType;
  /// The elements, row-major.
  std::optional<Dims> contents;

  int64_t rank() const { return static_cast<int64_t>(shape.size()); }
  /// The element at `index`, to which the tensor is broadcast.
  Dim at(llvm::ArrayRef<int64_t> index) const;
  /// The contents as an attribute, or null unless they are all constant.
  mlir::ElementsAttr getConstant() const;
};

/// The facts about the tensors of one function.
class ShapeAnalysis {
public:
  /// Starts from the inputs. Sizes that share a name need not be equal.
  explicit ShapeAnalysis(mlir::func::FuncOp function);
  /// Knows only what types and constants say.
  ShapeAnalysis() = default;

  /// The facts about a ranked tensor, in their simplest form.
  Facts get(mlir::Value tensor);
  void set(mlir::Value tensor, Facts value) {
    facts[tensor] = std::move(value);
  }
  /// Must precede the erasure of `op`.
  void forget(mlir::Operation *op);

  DimContext dims;
  /// How the running pass infers the ops of a nested block.
  std::function<llvm::LogicalResult(mlir::Block &)> inferBlock;
  /// True if `inferBlock` may be asked for one block again, with other types.
  bool rebuildsBlocks = false;
  /// Whether the function is a general program, which assumes nothing.
  bool isGeneral = false;
  /// Hears of two extents for which an op is quicker if they are known to be
  /// equal, and may see to it that they are.
  std::function<void(Dim, Dim)> meet = [](Dim, Dim) {};
  /// Hears of an operand whose last extent must be static and is not. Gives
  /// true if the running pass will come back with it settled.
  std::function<bool(mlir::Value)> settleLength = [](mlir::Value) {
    return false;
  };

private:
  llvm::DenseMap<mlir::Value, Facts> facts;
};

/// A condition that only a run can decide.
struct Requirement {
  Condition condition;
  /// In the format of `kernel.check`.
  std::string message;
  Dims values;
};

/// One application of a shape rule, and the rule's toolbox.
///
/// A requirement that is disproven reports an error and fails the op, but the
/// rule may run on: arithmetic on `Dim`s is safe whatever the values are.
class Inference {
public:
  Inference(ShapeAnalysis &analysis, mlir::Operation *op);
  ~Inference();

  static bool hasRule(llvm::StringRef opName);
  /// Applies the op's rule, and sets the types of its results.
  llvm::LogicalResult run();
  /// Applies the rule of an op without regions, and changes nothing. Fails if
  /// the rule does, or contradicts the types of the results.
  llvm::LogicalResult verify();

  //===--------------------------------------------------------------------===//
  // Operands
  //===--------------------------------------------------------------------===//

  Facts get(mlir::Value tensor) { return analysis.get(tensor); }
  /// The elements of an integer operand, which are read at run time if need
  /// be. None if it is absent. Their number must be static.
  Dims getIntegers(mlir::Value tensor, llvm::StringRef name);
  /// Likewise, for the shape of the first result. Its declared rank settles a
  /// length that is not static.
  Dims getShape(mlir::Value tensor, llvm::StringRef name);
  /// Likewise, for an operand with one element.
  Dim getInteger(mlir::Value tensor, llvm::StringRef name);
  /// Likewise, for distinct axes of a tensor, counted from the front.
  Dims getAxes(mlir::Value tensor, int64_t rank);
  Dims getAxes(llvm::ArrayRef<Dim> axes, int64_t rank);
  /// An axis given by an attribute, counted from the front.
  llvm::FailureOr<int64_t> getAxis(int64_t axis, int64_t rank);
  /// The element type that an attribute gives by its code.
  llvm::FailureOr<mlir::Type> getElementType(int64_t code,
                                             llvm::StringRef name);
  /// The rank that the model declares for a result.
  std::optional<int64_t> getDeclaredRank(unsigned result = 0);
  ShapeAnalysis &getAnalysis() { return analysis; }

  //===--------------------------------------------------------------------===//
  // Checks
  //===--------------------------------------------------------------------===//

  /// Starts the op's diagnostic, and fails it.
  mlir::InFlightDiagnostic error();
  /// Likewise, where more knowledge about the operands would help. So it is no
  /// error to `verify`, which sees one op.
  mlir::InFlightDiagnostic undecided();
  /// Likewise, for an operand whose last extent is not static.
  void refuseLength(mlir::Value tensor, const llvm::Twine &what);
  bool isUndecided() const { return lacksKnowledge; }
  bool hasFailed() const { return failed; }
  /// Proves `condition`, reports that it is false, or leaves it to run time.
  /// In the message, `{0}`, `{1}`, ... stand for the values.
  void require(Condition condition, const llvm::Twine &message,
               llvm::ArrayRef<Dim> values = {});
  /// As `require`, for what the standard does not ask, and only a general
  /// program does without. Unless `isLikely` to fail, it is no reason for one.
  void assume(Condition condition, const llvm::Twine &message,
              llvm::ArrayRef<Dim> values, bool isLikely = true);
  bool isGeneral() const { return analysis.isGeneral; }
  bool hasAssumed() const { return assumes; }
  /// Requires the extents of `shape` to be valid and their product to fit.
  void requireValid(llvm::ArrayRef<Dim> shape);
  void requireOneElement(mlir::Value tensor, llvm::StringRef name);
  llvm::LogicalResult checkRank(const Facts &tensor, llvm::StringRef name,
                                int64_t low, int64_t high = INT64_MAX);
  llvm::LogicalResult checkChoice(llvm::StringRef value, llvm::StringRef name,
                                  llvm::ArrayRef<llvm::StringRef> choices);
  /// The shape to which `a` and `b` broadcast.
  Shape broadcast(llvm::ArrayRef<Dim> a, llvm::ArrayRef<Dim> b);
  /// Requires `shape` to broadcast to `target`.
  void requireBroadcast(llvm::ArrayRef<Dim> shape, llvm::ArrayRef<Dim> target,
                        llvm::StringRef name);

  //===--------------------------------------------------------------------===//
  // Results
  //===--------------------------------------------------------------------===//

  /// Does nothing if the node skips the result.
  llvm::LogicalResult setResult(llvm::ArrayRef<Dim> shape,
                                mlir::Type elementType, unsigned result = 0);
  /// For a result of which only the type is known. A tensor's dynamic extents
  /// are read from the result itself.
  llvm::LogicalResult setResultType(mlir::Type type, unsigned result = 0);
  /// For a tensor whose rank is known only at run time.
  llvm::LogicalResult setUnranked(mlir::Type elementType, unsigned result = 0);
  /// Gives a result its contents, if it is small and `element` is valid at
  /// every index. A result with contents is never computed as a tensor.
  void setContents(llvm::function_ref<Dim(llvm::ArrayRef<int64_t>)> element,
                   unsigned result = 0);
  /// Likewise, from the elements in row-major order.
  void setContents(const std::optional<Dims> &elements, unsigned result = 0);
  /// An extent that the op's lowering will compute and `define`.
  Dim createExtent() { return analysis.dims.createOpaque(); }
  /// Hands what the rule has worked out to the op's lowering.
  template <typename T> void setPlan(T value) {
    plan.emplace<T>(std::move(value));
  }
  const Plan &getPlan() const { return plan; }

  llvm::SmallVector<Requirement> requirements;

private:
  llvm::LogicalResult setType(mlir::OpResult result, mlir::Type type);

  ShapeAnalysis &analysis;
  mlir::Operation *op;
  Plan plan;
  bool failed = false;
  bool isVerifying = false;
  bool lacksKnowledge = false;
  bool assumes = false;
};

/// Whether each axis up to `rank` is among `axes`.
llvm::SmallVector<Condition> getAxisMask(llvm::ArrayRef<Dim> axes,
                                         int64_t rank);

/// `defaults`, with the entry at each of `axes` taken from `values`.
Dims scatter(llvm::ArrayRef<Dim> axes, llvm::ArrayRef<Dim> values,
             Dims defaults);

} // namespace onnxcc

#endif // ONNXCC_FRONTEND_SHAPES_INFERENCE_H
