//===- Plans.h - What shape rules hand to lowerings -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_FRONTEND_SHAPES_PLANS_H
#define ONNXCC_FRONTEND_SHAPES_PLANS_H

#include "onnxcc/Frontend/Regex/Regex.h"
#include "onnxcc/Frontend/Symbolic/Dim.h"

#include "mlir/IR/BuiltinAttributeInterfaces.h"

#include <variant>

namespace onnxcc {

/// The axis that an op works along, counted from the front.
struct AxisPlan {
  int64_t axis;
};

/// How many axes an index of GatherND or ScatterND covers.
struct IndexPlan {
  int64_t length;
};

struct TransposePlan {
  /// Constants, counted from the front.
  Dims permutation;
};

/// The elements that Shape or Size gives.
struct SizesPlan {
  Dims sizes;
};

struct AppendPlan {
  /// The rows in use, or -1 if the op does not say.
  Dim used;
};

struct DropoutPlan {
  Condition isTraining;
};

/// The keys of a map, one for each column.
struct KeysPlan {
  mlir::ElementsAttr keys;
};

/// How the window of a convolution or a pooling moves along one axis.
struct WindowAxis {
  Dim size;
  int64_t stride;
  int64_t dilation;
  Dim padBegin;
  Dim padEnd;
  /// How far the last window may reach past the padding, with `ceil_mode`.
  Dim overhang;
  /// The number of windows.
  Dim count;
};
using Window = llvm::SmallVector<WindowAxis, 3>;

/// The parts that Slice and Split take, with one entry for each axis.
struct SlicePlan {
  Dims starts;
  Dims steps;
};
using SplitPlan = std::vector<SlicePlan>;

/// One entry for each axis. A negative amount crops.
struct PadPlan {
  Dims before;
  Dims after;
};

/// Whether each axis is reduced.
using ReducePlan = llvm::SmallVector<Condition>;

struct LoopPlan {
  /// Within the body, the number of the iteration.
  Dim iteration;
  Condition starts;
  std::optional<Dim> limit;
  /// The number of iterations. The lowering defines it if the body decides it.
  Dim count;
};

struct LookupPlan {
  mlir::ElementsAttr keys, values;
  /// One element, for what is not among the keys.
  mlir::ElementsAttr otherwise;
};

/// Decision trees. A link is the number of a branch, or a leaf's complement.
struct Forest {
  /// How a branch compares its feature, numbered as in TreeEnsemble. A test
  /// for membership becomes a chain of tests for equality.
  enum Mode : uint8_t {
    AtMost,
    Less,
    AtLeast,
    Greater,
    Equal,
    Unequal,
    Member
  };
  enum Aggregate : uint8_t { Average, Sum, Min, Max };
  struct Branch {
    Mode mode;
    bool missingIsTrue;
    int64_t feature;
    double split;
    int64_t ifTrue, ifFalse;
  };
  /// Weights by target.
  using Leaf = llvm::SmallVector<std::pair<int64_t, double>, 1>;

  std::vector<int64_t> roots;
  std::vector<Branch> branches;
  std::vector<Leaf> leaves;
  Aggregate aggregate;
};

struct ResizeAxis {
  int64_t axis;
  /// With `sizes`, the scale is their ratio.
  Dim numerator;
  Dim denominator;
  /// The axis has a scale of 1.
  bool isUnscaled;
};

struct ResizePlan {
  llvm::SmallVector<ResizeAxis> axes;
  bool usesSizes;
  bool usesRoi;
};

using Plan =
    std::variant<std::monostate, Condition, AppendPlan, AxisPlan, DropoutPlan,
                 Forest, IndexPlan, KeysPlan, LookupPlan, LoopPlan, PadPlan,
                 ReducePlan, RegexProgram, ResizePlan, SizesPlan, SlicePlan,
                 SplitPlan, TransposePlan, Window>;

} // namespace onnxcc

#endif // ONNXCC_FRONTEND_SHAPES_PLANS_H
