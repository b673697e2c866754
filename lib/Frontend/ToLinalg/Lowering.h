//===- Lowering.h - What the lowering of an operator works with -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op's shape rule has run before its lowering does. So the op is valid, the
// shapes of its results are known, and what the rule requires has been checked.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_TOLINALG_LOWERING_H
#define ONNXCC_LIB_FRONTEND_TOLINALG_LOWERING_H

#include "Halves.h"
#include "Scalar.h"

#include "onnxcc/Frontend/Shapes/Inference.h"

#include "llvm/ADT/ScopedHashTable.h"

namespace onnxcc::to_linalg {

/// A lowered tensor, with its symbolic shape and its ONNX element type.
struct Tensor {
  mlir::Value value;
  Shape shape;
  mlir::Type type;

  int64_t rank() const { return static_cast<int64_t>(shape.size()); }
  explicit operator bool() const { return static_cast<bool>(value); }
};

/// For each axis of a tensor, a linear function of the loops.
using Indices = llvm::SmallVector<mlir::AffineExpr>;

/// A tensor as an input of a generic.
struct Access {
  /// Each axis follows the loop of its own number.
  Access(const Tensor &tensor);
  Access(Tensor tensor, Indices indices)
      : tensor(std::move(tensor)), indices(std::move(indices)) {}

  Tensor tensor;
  Indices indices;
};

/// Computes one element from an element of each input.
using Body = llvm::function_ref<Scalar(Scalars)>;

enum class Combiner : uint8_t { Sum, Product, Min, Max };

/// A tensor within `kernel.loops`.
struct Buffer {
  Scalar load(Scalars indices) const;
  void store(Scalar element, Scalars indices) const;

  mlir::ImplicitLocOpBuilder *builder;
  mlir::Value memref;
  mlir::Type type;
};

class Lowering {
public:
  Lowering(ShapeAnalysis &analysis, mlir::Operation *function);

  //===--------------------------------------------------------------------===//
  // The op at hand (Lowering.cpp)
  //===--------------------------------------------------------------------===//

  /// An operand, or a null tensor if the node skips it. 16-bit floats come as
  /// `float` if the op reads them so.
  Tensor get(mlir::Value operand);
  /// Likewise, in the type in which it lies in memory.
  Tensor getStored(mlir::Value operand);
  /// Likewise, converted to the type in which arithmetic is done.
  Tensor getWidened(mlir::Value operand);
  /// The element of an operand at a row-major position.
  Scalar getScalar(mlir::Value operand, int64_t position = 0);
  /// All but a ranked tensor is lowered as one `int64`, its box, and wide
  /// 16-bit floats as `float`.
  Facts getFacts(mlir::Value value);
  /// A constant, such as an attribute's.
  Tensor getConstant(mlir::ElementsAttr attr);
  template <typename T>
  Tensor getConstant(llvm::ArrayRef<T> values, mlir::Type type) {
    auto shaped = mlir::RankedTensorType::get(
        {static_cast<int64_t>(values.size())}, type);
    return getConstant(mlir::DenseElementsAttr::get(shaped, values));
  }
  /// The number that stands for a string.
  int64_t getNumber(llvm::StringRef text);
  llvm::ArrayRef<llvm::StringRef> getStrings() const { return strings; }
  /// What the op's shape rule has worked out.
  template <typename T> const T &getPlan() const {
    return std::get<T>(inference->getPlan());
  }

  bool hasResult(unsigned result) { return isPresent(op->getResult(result)); }
  Shape getResultShape(unsigned result = 0);
  mlir::Type getResultType(unsigned result = 0);
  /// Converts `tensor` to the result's element type and reshapes it to the
  /// result's shape. Does nothing if the node skips the result.
  void setResult(const Tensor &tensor, unsigned result = 0);

  /// Starts a diagnostic, and fails the pass.
  mlir::InFlightDiagnostic error() { return inference->error(); }
  /// Ends the call unless `condition` holds. In the message, `{0}`, `{1}`, ...
  /// stand for the values.
  void check(Scalar condition, const llvm::Twine &message, Scalars values = {});

  //===--------------------------------------------------------------------===//
  // Sizes (Sizes.cpp)
  //===--------------------------------------------------------------------===//

  /// `dim` as an index. Within a body, it is computed in front of the op.
  Scalar index(Dim dim);
  Scalar truth(Condition condition);
  Scalar constant(Scalar number, mlir::Type type) {
    return Scalar::get(b, number, type);
  }
  /// Gives its value to an extent from `Inference::createExtent`. Does nothing
  /// for any other.
  void define(Dim extent, Scalar value);
  /// False while `dim` depends on an extent that has no value yet.
  bool isDefined(Dim dim) {
    llvm::DenseSet<const Atom *> visited;
    return isDefined(dim, visited);
  }
  /// An extent that is `value`, which is not negative.
  Dim createExtent(Scalar value);
  /// True if the two are proven equal.
  bool isSame(Dim x, Dim y);

  //===--------------------------------------------------------------------===//
  // Generics (Generics.cpp)
  //===--------------------------------------------------------------------===//

  /// A generic with one loop for each axis of `shape`. The default body copies.
  Tensor map(llvm::ArrayRef<Dim> shape, llvm::ArrayRef<Access> inputs,
             Body body = {});
  /// A generic whose further loops, over `window`, combine what `term` gives.
  Tensor reduce(llvm::ArrayRef<Dim> shape, llvm::ArrayRef<Dim> window,
                llvm::ArrayRef<Access> inputs, Combiner combiner,
                Body term = {});
  Tensor fill(llvm::ArrayRef<Dim> shape, Scalar element);
  Tensor convert(const Tensor &tensor, mlir::Type type);
  /// `tensor` as an input of a map over `shape`, to which it broadcasts.
  Access broadcast(const Tensor &tensor, llvm::ArrayRef<Dim> shape);

  /// A loop, and `count` loops from `first` on, as indices of an access.
  mlir::AffineExpr loop(int64_t number) { return b.getAffineDimExpr(number); }
  Indices loops(int64_t first, int64_t count);
  /// Within a body: the position along one loop, or along several.
  Scalar position(int64_t loop);
  llvm::SmallVector<Scalar> positions(int64_t first, int64_t count);
  /// An element of `tensor`. The indices are in bounds.
  Scalar extract(const Tensor &tensor, Scalars indices);

  //===--------------------------------------------------------------------===//
  // Views and copies (Views.cpp)
  //===--------------------------------------------------------------------===//

  Tensor empty(llvm::ArrayRef<Dim> shape, mlir::Type type);
  Tensor reshape(const Tensor &tensor, llvm::ArrayRef<Dim> shape);
  /// Axis `i` of the result is axis `permutation[i]` of `tensor`.
  Tensor transpose(const Tensor &tensor, llvm::ArrayRef<int64_t> permutation);
  /// Steps are positive, and 1 if there are none.
  Tensor slice(const Tensor &tensor, llvm::ArrayRef<Dim> starts,
               llvm::ArrayRef<Dim> shape, llvm::ArrayRef<Dim> steps = {});
  Tensor sliceAxis(const Tensor &tensor, int64_t axis, Dim start, Dim count);
  /// The amounts are not negative.
  Tensor pad(const Tensor &tensor, llvm::ArrayRef<Dim> before,
             llvm::ArrayRef<Dim> after, Scalar element);
  Tensor concat(llvm::ArrayRef<Tensor> parts, int64_t axis);

  //===--------------------------------------------------------------------===//
  // Sequential algorithms (Loops.cpp)
  //===--------------------------------------------------------------------===//

  using Buffers = llvm::ArrayRef<Buffer>;
  using State = llvm::SmallVector<Scalar>;

  /// A `kernel.loops`, whose body gets the buffers of the inputs and the inits.
  llvm::SmallVector<Tensor>
  sequential(llvm::ArrayRef<Tensor> inputs, llvm::ArrayRef<Tensor> inits,
             llvm::function_ref<void(Buffers in, Buffers out)> body);
  /// Within such a body: loops over `shape`, a loop from `begin` to `end` that
  /// carries values, a loop that goes on while a condition holds, and a branch.
  void forEach(llvm::ArrayRef<Dim> shape,
               llvm::function_ref<void(Scalars indices)> body);
  State forRange(Scalar begin, Scalar end, Scalars initial,
                 llvm::function_ref<State(Scalar i, Scalars state)> body);
  State whileTrue(Scalars initial, Body condition,
                  llvm::function_ref<State(Scalars state)> body);
  void ifTrue(Scalar condition, llvm::function_ref<void()> body);

  /// Directly within such a body: runs `body` on parts of a range, on any
  /// threads. All of them take about `steps`. There are at most `most`.
  void split(Dim units, Dim steps,
             llvm::function_ref<void(Scalar first, Scalar end)> body,
             std::optional<Dim> most = std::nullopt);
  /// Directly within a part: its working memory.
  Buffer allocate(llvm::ArrayRef<Dim> shape, mlir::Type type);
  /// Loops over the points of `shape` from the `first` on, in row-major order.
  void forEach(llvm::ArrayRef<Dim> shape, Scalar first, Scalar end,
               llvm::function_ref<void(Scalars indices)> body);

  /// Calls a function of the runtime with integers.
  Scalar call(llvm::StringRef function, Scalars arguments);
  /// Likewise, with the data of `inputs` and of `outputs` in front of them. The
  /// outputs are given as inits, and replaced by what the function writes.
  Scalar call(llvm::StringRef function, llvm::ArrayRef<Tensor> inputs,
              llvm::MutableArrayRef<Tensor> outputs, Scalars arguments);

  //===--------------------------------------------------------------------===//
  // Blocks (Lowering.cpp)
  //===--------------------------------------------------------------------===//

  /// What is lowered while a scope lasts is forgotten afterwards.
  class Scope {
  public:
    explicit Scope(Lowering &l) : values(l.values), sizes(l.sizes) {}

  private:
    llvm::ScopedHashTableScope<mlir::Value, mlir::Value> values;
    llvm::ScopedHashTableScope<std::pair<const Sum *, int64_t>, mlir::Value>
        sizes;
  };

  /// Lowers the ops of `block` but its terminator, at the insertion point.
  llvm::LogicalResult lowerBlock(mlir::Block &block);
  /// Makes `lowered` stand for a value of the ONNX dialect.
  void bind(mlir::Value original, mlir::Value lowered) {
    values.insert(original, lowered);
  }
  /// `tensor` with the static extents of `shape`, and no others.
  mlir::Value castTo(mlir::Value tensor, llvm::ArrayRef<int64_t> shape);

  mlir::ImplicitLocOpBuilder b;
  ShapeAnalysis &analysis;
  /// Whether products of `float` with weights take both as `bfloat16`.
  bool roundsProducts = false;

private:
  /// Moves the builder in front of the op whose body it is in, if any.
  class Hoisted;
  /// Marks the insertion point as the place for what a body hoists.
  class InBody;

  llvm::LogicalResult lowerOp(mlir::Operation *next);
  /// Emits the rule's requirements, as far as their extents are defined.
  void checkRequirements();
  mlir::Value createStored(mlir::ElementsAttr attr);
  mlir::Value createFromContents(const Facts &facts);
  mlir::Type getOperandType(mlir::Value operand);
  Scalar getElement(mlir::Value operand, int64_t position);

  bool isDefined(Dim dim, llvm::DenseSet<const Atom *> &visited);
  Scalar compute(Dim dim);
  Scalar compute(const Atom &atom);
  Scalar computeTruth(Dim dim);
  llvm::SmallVector<mlir::OpFoldResult> getMixed(llvm::ArrayRef<Dim> dims);
  Tensor wrap(mlir::Value value, llvm::ArrayRef<Dim> shape, mlir::Type type);
  Tensor createGeneric(llvm::ArrayRef<Dim> shape, llvm::ArrayRef<Dim> window,
                       llvm::ArrayRef<Access> inputs,
                       std::optional<Combiner> combiner, Body body);

  Halves halves;
  mlir::Operation *op = nullptr;
  Inference *inference = nullptr;
  mlir::OpBuilder::InsertPoint outside;
  std::vector<llvm::StringRef> strings = {""};
  llvm::StringMap<int64_t> stringNumbers = {{"", 0}};
  llvm::ScopedHashTable<mlir::Value, mlir::Value> values;
  llvm::ScopedHashTable<std::pair<const Sum *, int64_t>, mlir::Value> sizes;
};

class Lowering::Hoisted {
public:
  explicit Hoisted(Lowering &l) : guard(l.b) {
    if (l.outside.isSet())
      l.b.restoreInsertionPoint(l.outside);
  }

private:
  mlir::OpBuilder::InsertionGuard guard;
};

class Lowering::InBody {
public:
  explicit InBody(Lowering &l) : l(l) {
    assert(!l.outside.isSet() && "a body computes no tensors");
    l.outside = l.b.saveInsertionPoint();
  }
  ~InBody() { l.b.restoreInsertionPoint(std::exchange(l.outside, {})); }

private:
  Lowering &l;
};

/// The lists one after the other.
template <typename T, unsigned N, typename... Lists>
llvm::SmallVector<T, N> join(llvm::SmallVector<T, N> first,
                             const Lists &...rest) {
  (llvm::append_range(first, rest), ...);
  return first;
}

/// The SSA values of `scalars`.
llvm::SmallVector<mlir::Value> getValues(Scalars scalars);

} // namespace onnxcc::to_linalg

#endif // ONNXCC_LIB_FRONTEND_TOLINALG_LOWERING_H
