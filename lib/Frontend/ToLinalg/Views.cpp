//===- Views.cpp - Reshapes, slices, padding and concatenation ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::to_linalg;

Value Lowering::castTo(Value tensor, ArrayRef<int64_t> shape) {
  auto type = cast<RankedTensorType>(tensor.getType());
  if (type.getShape() == shape)
    return tensor;
  return tensor::CastOp::create(b, b.getLoc(), type.clone(shape), tensor);
}

Tensor Lowering::wrap(Value value, ArrayRef<Dim> shape, Type type) {
  return {castTo(value, getTensorType(shape, type).getShape()), Shape(shape),
          type};
}

Tensor Lowering::empty(ArrayRef<Dim> shape, Type type) {
  return {tensor::EmptyOp::create(b, b.getLoc(), getMixed(shape),
                                  getStorageType(type)),
          Shape(shape), type};
}

using Groups = SmallVector<ReassociationIndices>;

/// Cuts two shapes into as many runs of axes with equal products as can be
/// proven. Neither has rank 0.
static std::pair<Groups, Groups> findGroups(Lowering &l, ArrayRef<Dim> from,
                                            ArrayRef<Dim> to) {
  auto hasWork = [](ArrayRef<Dim> shape) {
    return llvm::any_of(shape, [](Dim dim) { return !dim.is(1); });
  };
  SmallVector<std::pair<size_t, size_t>> cuts = {{0, 0}};
  for (size_t i = 1; i < from.size(); ++i) {
    auto [lastI, lastJ] = cuts.back();
    for (size_t j = lastJ + 1; j < to.size(); ++j) {
      ArrayRef<Dim> left = from.drop_front(i), right = to.drop_front(j);
      Dim run = product(from.slice(lastI, i - lastI));
      // Unless the run has elements, equal totals say nothing of the rest.
      if (hasWork(left) == hasWork(right) &&
          l.isSame(run, product(to.slice(lastJ, j - lastJ))) &&
          ((run > 0).isTrue() || l.isSame(product(left), product(right)))) {
        cuts.emplace_back(i, j);
        break;
      }
    }
  }
  cuts.emplace_back(from.size(), to.size());
  Groups source, target;
  for (auto [begin, end] : llvm::zip(cuts, llvm::drop_begin(cuts))) {
    llvm::append_range(source.emplace_back(),
                       llvm::seq<int64_t>(begin.first, end.first));
    llvm::append_range(target.emplace_back(),
                       llvm::seq<int64_t>(begin.second, end.second));
  }
  return {source, target};
}

Tensor Lowering::reshape(const Tensor &tensor, ArrayRef<Dim> shape) {
  if (llvm::all_of_zip(tensor.shape, shape,
                       [&](Dim x, Dim y) { return isSame(x, y); }))
    return wrap(tensor.value, shape, tensor.type);
  if (product(shape).is(0) || product(tensor.shape).is(0))
    return empty(shape, tensor.type);

  Location loc = b.getLoc();
  Value value = tensor.value;
  Shape expanded(shape);
  Groups source, target;
  if (shape.empty())
    value = castTo(value, SmallVector<int64_t>(tensor.rank(), 1));
  else if (tensor.shape.empty())
    expanded.assign(shape.size(), 1);
  else
    std::tie(source, target) = findGroups(*this, tensor.shape, shape);
  if (source.size() != tensor.shape.size())
    value = tensor::CollapseShapeOp::create(b, loc, value, source);
  if (target.size() != shape.size()) {
    RankedTensorType type =
        getTensorType(expanded, getStorageType(tensor.type));
    value = castTo(
        value,
        tensor::CollapseShapeOp::inferCollapsedType(type, target).getShape());
    value = tensor::ExpandShapeOp::create(b, loc, type, value, target,
                                          getMixed(expanded));
  }
  return wrap(value, shape, tensor.type);
}

Tensor Lowering::transpose(const Tensor &tensor,
                           ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return tensor;
  Shape shape;
  Indices indices(tensor.rank());
  for (int64_t axis : permutation) {
    indices[axis] = loop(static_cast<int64_t>(shape.size()));
    shape.push_back(tensor.shape[axis]);
  }
  return map(shape, {{tensor, indices}});
}

Tensor Lowering::slice(const Tensor &tensor, ArrayRef<Dim> starts,
                       ArrayRef<Dim> shape, ArrayRef<Dim> steps) {
  if (llvm::all_of_zip(tensor.shape, shape,
                       [&](Dim x, Dim y) { return isSame(x, y); }))
    return wrap(tensor.value, shape, tensor.type);
  auto startsPastEnd = [](auto axis) {
    auto [start, extent] = axis;
    return start.isConstant() && extent.isConstant() &&
           start.getConstant() >= extent.getConstant();
  };
  if (product(shape).is(0) || product(tensor.shape).is(0) ||
      llvm::any_of(llvm::zip(starts, tensor.shape), startsPastEnd))
    return empty(shape, tensor.type);
  Dims strides(shape.size(), 1);
  SmallVector<OpFoldResult> offsets = getMixed(starts);
  for (auto [axis, step] : llvm::enumerate(steps))
    if (!shape[axis].is(1))
      strides[axis] = step;
  Value value = tensor::ExtractSliceOp::create(
      b, b.getLoc(), tensor.value, offsets, getMixed(shape), getMixed(strides));
  return wrap(value, shape, tensor.type);
}

Tensor Lowering::sliceAxis(const Tensor &tensor, int64_t axis, Dim start,
                           Dim count) {
  Dims starts(tensor.rank(), 0), shape = tensor.shape;
  starts[axis] = start;
  shape[axis] = count;
  return slice(tensor, starts, shape);
}

Tensor Lowering::pad(const Tensor &tensor, ArrayRef<Dim> before,
                     ArrayRef<Dim> after, Scalar element) {
  Shape shape = tensor.shape;
  for (auto [extent, low, high] : llvm::zip_equal(shape, before, after))
    extent = extent + low + high;
  if (llvm::all_of_zip(shape, tensor.shape, std::mem_fn(&Dim::isSame)))
    return tensor;
  element = constant(element, tensor.type);
  if (product(tensor.shape).is(0))
    return fill(shape, element);
  Value value = tensor::PadOp::create(b, b.getLoc(), Type(), tensor.value,
                                      getMixed(before), getMixed(after),
                                      element.getValue());
  return wrap(value, shape, tensor.type);
}

Tensor Lowering::concat(ArrayRef<Tensor> parts, int64_t axis) {
  Shape shape = parts.front().shape;
  shape[axis] = 0;
  SmallVector<Value> inputs;
  for (const Tensor &part : parts) {
    shape[axis] = shape[axis] + part.shape[axis];
    if (!part.shape[axis].is(0))
      inputs.push_back(part.value);
  }
  if (inputs.empty())
    return parts.front();
  Value value = inputs.front();
  if (inputs.size() > 1)
    value = tensor::ConcatOp::create(b, b.getLoc(), axis, inputs);
  return wrap(value, shape, parts.front().type);
}
