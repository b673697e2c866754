//===- Indexing.cpp - Shapes of gathers -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/Ops/Indexing.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

/// Checks now the indices that are known. Lowering checks the others.
static void requireIndices(Inference &s, const Facts &indices,
                           ArrayRef<Dim> sizes) {
  for (Dim size : sizes)
    s.require(size > 0 || product(indices.shape) == 0,
              "data is empty along an axis that indices select from");
  if (!indices.contents)
    return;
  for (auto [i, index] : llvm::enumerate(*indices.contents)) {
    Dim size = sizes[i % sizes.size()];
    s.require(index >= -size && index < size,
              "an index is {0}, expected {1} to {2}", {index, -size, size - 1});
  }
}

static LogicalResult inferGather(GatherOp op, Inference &s) {
  Facts data = s.get(op.getData()), indices = s.get(op.getIndices());
  FailureOr<int64_t> axis = s.getAxis(op.getAxis(), data.rank());
  if (failed(axis))
    return failure();
  Dim size = data.shape[*axis];
  requireIndices(s, indices, size);
  Shape shape = data.shape;
  shape.insert(shape.erase(shape.begin() + *axis), indices.shape.begin(),
               indices.shape.end());
  s.setPlan(AxisPlan{*axis});
  LogicalResult result = s.setResult(shape, data.elementType);
  if (data.contents && indices.contents)
    s.setContents([&](ArrayRef<int64_t> index) {
      Dim i = indices.at(index.slice(*axis, indices.rank()));
      if (!i.isConstant())
        return Dim::invalid();
      SmallVector<int64_t> source(index.take_front(*axis));
      source.push_back(select(i < 0, i + size, i).getConstant());
      llvm::append_range(source, index.drop_front(*axis + indices.rank()));
      return data.at(source);
    });
  return result;
}

/// For indices that each pick one element of `data` along an axis.
static LogicalResult planElements(Inference &s, const Facts &data,
                                  const Facts &indices, int64_t given) {
  FailureOr<int64_t> axis = s.getAxis(given, data.rank());
  if (failed(axis) ||
      failed(s.checkRank(indices, "indices", data.rank(), data.rank())))
    return failure();
  requireIndices(s, indices, data.shape[*axis]);
  for (int64_t i = 0; i < data.rank(); ++i)
    if (i != *axis)
      s.require(indices.shape[i] <= data.shape[i],
                "indices has extent {0} at axis " + Twine(i) +
                    ", expected at most {1}",
                {indices.shape[i], data.shape[i]});
  s.setPlan(AxisPlan{*axis});
  return success();
}

static LogicalResult inferGatherElements(GatherElementsOp op, Inference &s) {
  Facts data = s.get(op.getData()), indices = s.get(op.getIndices());
  if (failed(planElements(s, data, indices, op.getAxis())))
    return failure();
  return s.setResult(indices.shape, data.elementType);
}

static LogicalResult inferGatherND(GatherNDOp op, Inference &s) {
  Facts data = s.get(op.getData()), indices = s.get(op.getIndices());
  if (failed(s.checkRank(data, "data", 1)) ||
      failed(s.checkRank(indices, "indices", 1)))
    return failure();
  int64_t batch = op.getBatchDims();
  int64_t maxBatch = std::min(data.rank(), indices.rank()) - 1;
  if (batch < 0 || batch > maxBatch)
    return s.error() << "batch_dims is " << batch << ", expected 0 to "
                     << maxBatch;
  for (int64_t i = 0; i < batch; ++i)
    s.require(indices.shape[i] == data.shape[i],
              "indices has extent {0} at axis " + Twine(i) + ", expected {1}",
              {indices.shape[i], data.shape[i]});

  // The length of an index decides the rank.
  Dim length = indices.shape.back();
  if (!length.isConstant()) {
    if (!s.getDeclaredRank()) {
      s.refuseLength(op.getIndices(), "the last extent of indices");
      return failure();
    }
    Dim declared =
        indices.rank() - 1 + data.rank() - batch - *s.getDeclaredRank();
    s.require(length == declared,
              "the last extent of indices is {0}, expected {1} for the "
              "declared rank",
              {length, declared});
    length = declared;
  }
  s.require(length >= 1 && length <= data.rank() - batch,
            "the last extent of indices is {0}, expected 1 to {1}",
            {length, data.rank() - batch});
  if (s.hasFailed())
    return failure();
  ArrayRef<Dim> indexed = ArrayRef(data.shape).drop_front(batch);
  requireIndices(s, indices, indexed.take_front(length.getConstant()));
  Shape shape(ArrayRef(indices.shape).drop_back());
  llvm::append_range(shape, indexed.drop_front(length.getConstant()));
  s.setPlan(IndexPlan{length.getConstant()});
  return s.setResult(shape, data.elementType);
}

static void checkReduction(Inference &s, StringRef reduction) {
  (void)s.checkChoice(reduction, "reduction",
                      {"none", "add", "mul", "max", "min"});
}

static void requireUpdates(Inference &s, const Facts &updates,
                           ArrayRef<Dim> shape) {
  auto rank = static_cast<int64_t>(shape.size());
  if (failed(s.checkRank(updates, "updates", rank, rank)))
    return;
  for (auto [axis, dim, wanted] : llvm::enumerate(updates.shape, shape))
    s.require(dim == wanted,
              "updates has extent {0} at axis " + Twine(axis) +
                  ", expected {1}",
              {dim, wanted});
}

static LogicalResult inferScatterElements(ScatterElementsOp op, Inference &s) {
  Facts data = s.get(op.getData()), indices = s.get(op.getIndices());
  checkReduction(s, op.getReduction());
  if (failed(planElements(s, data, indices, op.getAxis())))
    return failure();
  requireUpdates(s, s.get(op.getUpdates()), indices.shape);
  return s.setResult(data.shape, data.elementType);
}

static LogicalResult inferScatterND(ScatterNDOp op, Inference &s) {
  Facts data = s.get(op.getData()), indices = s.get(op.getIndices());
  Facts updates = s.get(op.getUpdates());
  checkReduction(s, op.getReduction());
  if (failed(s.checkRank(data, "data", 1)) ||
      failed(s.checkRank(indices, "indices", 1)) ||
      failed(s.checkRank(updates, "updates", indices.rank() - 1,
                         indices.rank() - 1 + data.rank())))
    return failure();
  int64_t length = indices.rank() - 1 + data.rank() - updates.rank();
  s.require(indices.shape.back() == length,
            "the last extent of indices is {0}, expected {1} for the rank of "
            "updates",
            {indices.shape.back(), length});
  if (s.hasFailed())
    return failure();
  requireIndices(s, indices, ArrayRef(data.shape).take_front(length));
  Shape shape(ArrayRef(indices.shape).drop_back());
  llvm::append_range(shape, ArrayRef(data.shape).drop_front(length));
  requireUpdates(s, updates, shape);
  s.setPlan(IndexPlan{length});
  return s.setResult(data.shape, data.elementType);
}

void onnxcc::populateIndexingRules(ShapeRules &rules) {
  rules.add<ScatterElementsOp, inferScatterElements>();
  rules.add<ScatterNDOp, inferScatterND>();
  rules.add<GatherOp, inferGather>();
  rules.add<GatherElementsOp, inferGatherElements>();
  rules.add<GatherNDOp, inferGatherND>();
}
