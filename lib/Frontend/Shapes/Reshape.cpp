//===- Reshape.cpp - Shapes of operators that keep the order of elements --===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/Ops/Reshape.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

static LogicalResult setReshaped(Inference &s, const Facts &x,
                                 ArrayRef<Dim> shape) {
  LogicalResult result = s.setResult(shape, x.elementType);
  s.setContents(x.contents);
  return result;
}

/// For each axis, how many of those before it `mask` leaves out.
static Dims getPositions(ArrayRef<Condition> mask) {
  Dims positions;
  Dim next = 0;
  for (Condition isSelected : mask) {
    positions.push_back(next);
    next = next + (!isSelected).value;
  }
  return positions;
}

Shape onnxcc::dropAxes(ArrayRef<Dim> shape, ArrayRef<Condition> mask,
                       size_t count) {
  Dims positions = getPositions(mask);
  for (auto [position, isDropped] : llvm::zip(positions, mask))
    position = select(isDropped, -1, position);
  return scatter(positions, shape, Shape(shape.size() - count, 1));
}

/// Whether `a` is 0 whenever `b` is.
static bool vanishesWith(Dim a, Dim b) {
  if (a.is(0) || exactDiv(a, b))
    return true;
  std::optional<Dim> ratio = exactDiv(b, a);
  return ratio && (*ratio > 0).isTrue();
}

static LogicalResult inferReshape(ReshapeOp op, Inference &s) {
  Facts x = s.get(op.getData());
  Dims target = s.getShape(op.getShape(), "shape");

  SmallVector<Condition> isInferred;
  Shape shape;
  Dim numInferred = 0, count = product(x.shape);
  bool infers = llvm::any_of(target, [](Dim entry) { return entry.is(-1); });
  for (auto [i, entry] : llvm::enumerate(target)) {
    bool copies = !op.getAllowzero() && i < x.shape.size();
    Dim dim = entry;
    if (entry.isConstant() || entry.dependsOnData() || s.isGeneral()) {
      s.require(entry >= -1, "shape holds {0}, expected at least -1", {entry});
      if (copies)
        dim = select(entry == 0, x.shape[i], entry);
      else if (!op.getAllowzero())
        s.require(entry != 0, "shape holds 0 at axis " + Twine(i) +
                                  ", which the input does not have");
    } else {
      // An entry computed from sizes is meant as it stands. Were it read as a
      // possible 0 or -1, no later extent could be proven equal to it.
      s.assume(entry >= 0, "a size in shape is {0}, expected at least 0",
               {entry}, /*isLikely=*/false);
      // With no elements, a copied extent leaves too many unless -1 makes up.
      if (copies && !vanishesWith(x.shape[i], entry))
        s.assume(entry != 0 || x.shape[i] == 0,
                 "a size in shape is 0, which would copy the extent {0}",
                 {x.shape[i]},
                 /*isLikely=*/infers || !vanishesWith(count, entry));
    }
    isInferred.push_back(entry == -1);
    numInferred = numInferred + isInferred.back().value;
    shape.push_back(select(isInferred.back(), 1, dim));
  }
  s.require(numInferred <= 1, "shape holds -1 {0} times, expected at most once",
            {numInferred});
  s.requireValid(shape);

  Dim rest = product(shape);
  for (auto [dim, isOpen] : llvm::zip(shape, isInferred))
    if (!isOpen.isFalse())
      dim = select(isOpen, floorDiv(count, rest), dim);
  if (numInferred.is(1))
    s.require(product(shape) == count,
              "the input has {0} elements, expected a multiple of {1}",
              {count, rest});
  else
    s.require(product(shape) == count,
              "the input has {0} elements, but shape asks for {1}",
              {count, product(shape)});
  return setReshaped(s, x, shape);
}

static LogicalResult inferFlatten(FlattenOp op, Inference &s) {
  Facts x = s.get(op.getInput());
  int64_t axis = op.getAxis();
  if (axis < -x.rank() || axis > x.rank())
    return s.error() << "axis is " << axis << ", expected " << -x.rank()
                     << " to " << x.rank();
  axis += axis < 0 ? x.rank() : 0;
  ArrayRef<Dim> shape = x.shape;
  return setReshaped(
      s, x, {product(shape.take_front(axis)), product(shape.drop_front(axis))});
}

/// Squeezes all axes of extent 1, which decides the rank.
static LogicalResult inferSqueezeAll(Inference &s, const Facts &x) {
  SmallVector<Condition> mask;
  Dim kept = 0;
  for (Dim dim : x.shape) {
    mask.push_back(dim == 1);
    kept = kept + (dim != 1).value;
  }
  // Without a declared rank, dynamic extents are taken to stay.
  int64_t most = kept.getBounds().high;
  int64_t rank = s.getDeclaredRank().value_or(most);
  if (rank >= most || rank < kept.getBounds().low) {
    rank = most;
    for (Condition &isDropped : mask)
      isDropped = Condition::of(isDropped.isTrue());
  }
  s.require(kept == rank,
            "the result has rank {0}, expected {1} as compiled" +
                Twine(kept.dependsOnData()
                          ? ""
                          : "; --shape or --dim would settle it"),
            {kept, rank});
  return setReshaped(s, x, dropAxes(x.shape, mask, x.rank() - rank));
}

static LogicalResult inferSqueeze(SqueezeOp op, Inference &s) {
  Facts x = s.get(op.getData());
  Dims axes = s.getAxes(op.getAxes(), x.rank());
  if (s.hasFailed())
    return failure();
  if (axes.empty())
    return inferSqueezeAll(s, x);
  SmallVector<Condition> mask = getAxisMask(axes, x.rank());
  for (auto [axis, dim, isDropped] : llvm::enumerate(x.shape, mask))
    s.require(!isDropped || dim == 1,
              "the extent at axis " + Twine(axis) + " is {0}, expected 1",
              {dim});
  return setReshaped(s, x, dropAxes(x.shape, mask, axes.size()));
}

static LogicalResult inferUnsqueeze(UnsqueezeOp op, Inference &s) {
  Facts x = s.get(op.getData());
  Dims given = s.getIntegers(op.getAxes(), "axes");
  int64_t rank = x.rank() + static_cast<int64_t>(given.size());
  Dims axes = s.getAxes(given, rank);
  if (s.hasFailed())
    return failure();
  SmallVector<Condition> mask = getAxisMask(axes, rank);
  Shape shape;
  for (auto [isNew, position] : llvm::zip(mask, getPositions(mask))) {
    Dim dim = 1;
    for (int64_t axis = 0; axis < x.rank(); ++axis)
      dim = select(!isNew && position == axis, x.shape[axis], dim);
    shape.push_back(dim);
  }
  return setReshaped(s, x, shape);
}

void onnxcc::populateReshapeRules(ShapeRules &rules) {
  rules.add<FlattenOp, inferFlatten>();
  rules.add<ReshapeOp, inferReshape>();
  rules.add<SqueezeOp, inferSqueeze>();
  rules.add<UnsqueezeOp, inferUnsqueeze>();
}
