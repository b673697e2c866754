//===- Structured.cpp - Any structured op as normal generics --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Normalize.h"

#include "onnxcc/Dialect/Kernel/Extents.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Kernel/Structure.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::normalize;
using linalg::GenericOp;
using linalg::LinalgOp;
using utils::IteratorType;

Value normalize::castTo(ImplicitLocOpBuilder &b, Value tensor, Type type) {
  return tensor.getType() == type ? tensor
                                  : tensor::CastOp::create(b, type, tensor);
}

/// The loops that `result` does not name are the reductions.
static SmallVector<IteratorType> getIterators(AffineMap result) {
  return llvm::map_to_vector(
      llvm::seq(result.getNumDims()), [&](unsigned loop) {
        return result.isFunctionOfDim(loop) ? IteratorType::parallel
                                            : IteratorType::reduction;
      });
}

/// `compute` builds the body with `b`.
static GenericOp createGeneric(ImplicitLocOpBuilder &b, ValueRange inputs,
                               Value init, ArrayRef<AffineMap> maps,
                               function_ref<Value(ValueRange)> compute) {
  return GenericOp::create(
      b, init.getType(), inputs, init, maps, getIterators(maps.back()),
      [&](OpBuilder &inside, Location, ValueRange elements) {
        OpBuilder::InsertionGuard guard(b);
        b.setInsertionPointToEnd(inside.getInsertionBlock());
        linalg::YieldOp::create(b, compute(elements));
      });
}

Value normalize::createMap(ImplicitLocOpBuilder &b,
                           ArrayRef<OpFoldResult> extents, Type element,
                           ValueRange inputs,
                           function_ref<Value(ValueRange)> compute) {
  return createGeneric(b, inputs, tensor::EmptyOp::create(b, extents, element),
                       SmallVector(inputs.size() + 1,
                                   b.getMultiDimIdentityMap(extents.size())),
                       compute)
      .getResult(0);
}

void normalize::createLoops(ImplicitLocOpBuilder &b,
                            ArrayRef<OpFoldResult> extents,
                            function_ref<void(ValueRange)> buildBody) {
  OpBuilder::InsertionGuard guard(b);
  Value zero = b.create<arith::ConstantIndexOp>(0);
  Value one = b.create<arith::ConstantIndexOp>(1);
  SmallVector<Value> indices;
  for (Value end : getValueOrCreateConstantIndexOp(b, b.getLoc(), extents)) {
    auto loop = scf::ForOp::create(b, zero, end, one);
    indices.push_back(loop.getInductionVar());
    b.setInsertionPointToStart(loop.getBody());
  }
  buildBody(indices);
}

SmallVector<OpFoldResult> normalize::createLoopExtents(OpBuilder &b,
                                                       LinalgOp op) {
  SmallVector<OpFoldResult> extents;
  for (unsigned loop : llvm::seq(op.getNumLoops())) {
    // The first axis that the loop runs along, or better a static one.
    std::pair<Value, unsigned> source;
    for (OpOperand &operand : op->getOpOperands())
      for (auto [axis, expr] :
           llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults()))
        if (expr == b.getAffineDimExpr(loop) &&
            (!source.first ||
             !ShapedType::isDynamic(op.getShape(&operand)[axis])))
          source = {operand.get(), axis};
    extents.push_back(createExtent(b, source.first, source.second));
  }
  return extents;
}

static bool isLinear(AffineMap map) {
  return llvm::all_of(map.getResults(), [&](AffineExpr expr) {
    return getLinearForm(expr, map.getNumDims()).has_value();
  });
}

static bool isNormalFill(Value tensor) {
  auto fill = tensor.getDefiningOp<linalg::FillOp>();
  return fill && fill.output().getDefiningOp<tensor::EmptyOp>() &&
         fill.value().getType() == getElementTypeOrSelf(tensor);
}

bool normalize::isNormal(LinalgOp op) {
  if (isa<linalg::FillOp>(op))
    return isNormalFill(op->getResult(0));
  if (!isa<GenericOp>(op) || op->getNumResults() != 1)
    return false;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (!maps.back().isProjectedPermutation() || !llvm::all_of(maps, isLinear) ||
      op.getIteratorTypesArray() != getIterators(maps.back()))
    return false;
  for (OpOperand *input : op.getDpsInputOperands())
    if (op.isScalar(input) || (op.payloadUsesValueFromOperand(input) &&
                               input->get().getDefiningOp<linalg::FillOp>()))
      return false;
  OpOperand *init = op.getDpsInitOperand(0);
  return op.getNumReductionLoops() != 0
             ? isNormalFill(init->get())
             : init->get().getDefiningOp<tensor::EmptyOp>() &&
                   !op.payloadUsesValueFromOperand(init);
}

bool normalize::hasMixedExtents(LinalgOp op) {
  DenseMap<AffineExpr, int64_t> extents;
  for (OpOperand &operand : op->getOpOperands())
    for (auto [expr, extent] :
         llvm::zip_equal(op.getMatchingIndexingMap(&operand).getResults(),
                         op.getShape(&operand)))
      if (isa<AffineDimExpr>(expr) &&
          extents.try_emplace(expr, extent).first->second != extent)
        return true;
  return false;
}

namespace {
class Rebuilder {
public:
  explicit Rebuilder(LinalgOp op)
      : op(op), b(op.getLoc(), op), loops(createLoopExtents(b, op)) {}
  void run();

private:
  /// Null if the body has no argument for `operand`.
  Value getElement(OpOperand &operand);
  /// The values of the body on which `result` depends.
  DenseSet<Value> findSlice(unsigned result);
  /// The one value that fills `operand`, or null.
  Value getUniformValue(Value operand);
  /// `operand` with the extents that the loops are known to have.
  Value refine(OpOperand &operand);
  SmallVector<Value> createIndices(AffineMap map, ValueRange position);
  GenericOp createSlice(unsigned result, Value init, AffineMap resultMap);
  Value createResult(unsigned result);
  Operation *createSequentialLoops();

  LinalgOp op;
  ImplicitLocOpBuilder b;
  SmallVector<OpFoldResult> loops;
};
} // namespace

Value Rebuilder::getElement(OpOperand &operand) {
  Block *body = op.getBlock();
  unsigned number = operand.getOperandNumber();
  return number < body->getNumArguments() ? body->getArgument(number) : Value();
}

DenseSet<Value> Rebuilder::findSlice(unsigned result) {
  Block *body = op.getBlock();
  DenseSet<Value> slice = {body->getTerminator()->getOperand(result)};
  for (Operation &inner : llvm::reverse(*body))
    if (llvm::any_of(inner.getResults(),
                     [&](Value value) { return slice.contains(value); }))
      inner.walk(
          [&](Operation *user) { slice.insert_range(user->getOperands()); });
  return slice;
}

Value Rebuilder::getUniformValue(Value operand) {
  if (!isa<TensorType>(operand.getType()))
    return operand;
  if (isNormalFill(operand))
    return operand.getDefiningOp<linalg::FillOp>().value();
  if (SplatElementsAttr splat; matchPattern(operand, m_Constant(&splat)))
    return arith::ConstantOp::create(b, splat.getSplatValue<TypedAttr>());
  return {};
}

Value Rebuilder::refine(OpOperand &operand) {
  auto type = cast<RankedTensorType>(operand.get().getType());
  SmallVector<int64_t> shape(type.getShape());
  for (auto [extent, expr] :
       llvm::zip_equal(shape, op.getMatchingIndexingMap(&operand).getResults()))
    if (auto dim = dyn_cast<AffineDimExpr>(expr))
      if (auto known = dyn_cast<Attribute>(loops[dim.getPosition()]))
        extent = cast<IntegerAttr>(known).getInt();
  return castTo(b, operand.get(), type.clone(shape));
}

SmallVector<Value> Rebuilder::createIndices(AffineMap map,
                                            ValueRange position) {
  return llvm::map_to_vector(map.getResults(), [&](AffineExpr expr) {
    return affine::expandAffineExpr(b, b.getLoc(), expr, position, {});
  });
}

/// The part of `op` that computes `result`. Only a reduction reads `init`.
GenericOp Rebuilder::createSlice(unsigned result, Value init,
                                 AffineMap resultMap) {
  DenseSet<Value> slice = findSlice(result);
  bool reduces = !resultMap.isPermutation();
  OpOperand *ownInit = op.getDpsInitOperand(result);
  IRMapping mapping;
  SmallVector<Value> inputs, elements;
  SmallVector<AffineMap> maps;
  SmallVector<OpOperand *> gathered;
  for (OpOperand &operand : op->getOpOperands()) {
    Value element = getElement(operand);
    if (!element || !slice.contains(element) ||
        (reduces && &operand == ownInit))
      continue;
    AffineMap map = op.getMatchingIndexingMap(&operand);
    // A product needs both of its operands, even if one is all the same.
    bool keeps = reduces && op.isDpsInput(&operand) &&
                 matchPattern(operand.get(), m_Constant()) &&
                 !op.isScalar(&operand);
    if (Value uniform = keeps ? Value() : getUniformValue(operand.get())) {
      mapping.map(element, uniform);
    } else if (!isLinear(map)) {
      gathered.push_back(&operand);
    } else {
      inputs.push_back(refine(operand));
      elements.push_back(element);
      maps.push_back(map);
    }
  }

  // An input that is never read gives the extents of a window.
  SmallVector<AffineExpr> window;
  SmallVector<OpFoldResult> windowExtents;
  for (auto [loop, extent] : llvm::enumerate(loops)) {
    AffineExpr dim = b.getAffineDimExpr(loop);
    auto names = [&](AffineMap map) {
      return map.getResultPosition(dim).has_value();
    };
    if (names(resultMap) || llvm::any_of(maps, names))
      continue;
    window.push_back(dim);
    windowExtents.push_back(extent);
  }
  if (!window.empty()) {
    inputs.push_back(
        tensor::EmptyOp::create(b, windowExtents, getElementTypeOrSelf(init)));
    maps.push_back(AffineMap::get(loops.size(), 0, window, b.getContext()));
  }
  maps.push_back(resultMap);

  return createGeneric(b, inputs, init, maps, [&](ValueRange arguments) {
    mapping.map(elements, arguments);
    if (Value sum = getElement(*ownInit); sum && reduces)
      mapping.map(sum, arguments.back());
    for (OpOperand *operand : gathered) {
      SmallVector<Value> position;
      for (size_t loop : llvm::seq(loops.size()))
        position.push_back(linalg::IndexOp::create(b, loop));
      mapping.map(
          getElement(*operand),
          tensor::ExtractOp::create(
              b, operand->get(),
              createIndices(op.getMatchingIndexingMap(operand), position)));
    }
    for (Operation &inner : op.getBlock()->without_terminator())
      if (llvm::any_of(inner.getResults(),
                       [&](Value value) { return slice.contains(value); }))
        b.clone(inner, mapping);
    return mapping.lookupOrDefault(op.getBlock()->back().getOperand(result));
  });
}

/// Null if the result cannot be computed on its own, in any order.
Value Rebuilder::createResult(unsigned result) {
  OpOperand *init = op.getDpsInitOperand(result);
  Type element = getElementTypeOrSelf(init->get());
  AffineMap written = op.getMatchingIndexingMap(init);
  if (!written.isProjectedPermutation(/*allowZeroInResults=*/true))
    return {};

  // A reduction may keep its axes with an extent of one.
  SmallVector<AffineExpr> axes;
  SmallVector<OpFoldResult> extents, wholeExtents;
  SmallVector<ReassociationIndices> groups(1);
  for (auto [axis, expr] : llvm::enumerate(written.getResults())) {
    auto dim = dyn_cast<AffineDimExpr>(expr);
    if (!dim && op.getShape(init)[axis] != 1)
      return {};
    wholeExtents.push_back(dim ? loops[dim.getPosition()] : b.getIndexAttr(1));
    if (dim) {
      groups.resize(axes.size() + 1);
      axes.push_back(dim);
      extents.push_back(wholeExtents.back());
    }
    groups.back().push_back(static_cast<int64_t>(axis));
  }
  groups.resize(axes.size());
  auto map = AffineMap::get(loops.size(), 0, axes, b.getContext());
  auto restoreAxes = [&](Value value) -> Value {
    if (extents.size() == wholeExtents.size())
      return value;
    return tensor::ExpandShapeOp::create(
        b,
        RankedTensorType::get(decomposeMixedValues(wholeExtents).first,
                              element),
        value, groups, wholeExtents);
  };

  DenseSet<Value> slice = findSlice(result);
  for (OpOperand &other : op.getDpsInitsMutable())
    if (&other != init && slice.contains(getElement(other)) &&
        !(map.isPermutation() &&
          op.getMatchingIndexingMap(&other).isPermutation()))
      return {};
  Value empty = tensor::EmptyOp::create(b, extents, element);
  if (map.isPermutation())
    return restoreAxes(createSlice(result, empty, map).getResult(0));

  Value start = getUniformValue(init->get());
  auto fillWith = [&](Value value) {
    return linalg::FillOp::create(b, value, empty).getResult(0);
  };
  GenericOp reduction =
      createSlice(result, start ? fillWith(start) : empty, map);
  if (start)
    return restoreAxes(reduction.getResult(0));

  // Any other init joins in afterwards, in what becomes the epilogue.
  Operation *combiner = getCombiner(reduction);
  std::optional<TypedAttr> neutral =
      combiner ? arith::getNeutralElement(combiner) : std::nullopt;
  if (!neutral)
    return {};
  b.setInsertionPoint(reduction);
  reduction.setDpsInitOperand(0,
                              fillWith(arith::ConstantOp::create(b, *neutral)));
  b.setInsertionPoint(op);
  Value reduced = restoreAxes(reduction.getResult(0));
  if (init->get().getDefiningOp<tensor::EmptyOp>())
    return reduced;
  return createMap(b, wholeExtents, element, {refine(*init), reduced},
                   [&](ValueRange x) {
                     Operation *combined = b.clone(*combiner);
                     combined->setOperands(x.drop_back());
                     return combined->getResult(0);
                   });
}

Operation *Rebuilder::createSequentialLoops() {
  SmallVector<Value> inputs;
  for (OpOperand *input : op.getDpsInputOperands())
    if (!op.isScalar(input))
      inputs.push_back(input->get());
  auto buildStep = [&](ValueRange read, ValueRange written,
                       ValueRange position) {
    auto buffers = llvm::to_vector(read);
    llvm::append_range(buffers, written);
    Value *buffer = buffers.begin();
    IRMapping mapping;
    for (OpOperand &operand : op->getOpOperands()) {
      Value value = operand.get();
      if (!op.isScalar(&operand))
        value = memref::LoadOp::create(
            b, *buffer++,
            createIndices(op.getMatchingIndexingMap(&operand), position));
      if (Value element = getElement(operand))
        mapping.map(element, value);
    }
    for (Operation &inner : op.getBlock()->without_terminator())
      b.clone(inner, mapping);
    for (auto [init, value, destination] :
         llvm::zip_equal(op.getDpsInitsMutable(),
                         op.getBlock()->back().getOperands(), written))
      memref::StoreOp::create(
          b, mapping.lookupOrDefault(value), destination,
          createIndices(op.getMatchingIndexingMap(&init), position));
    b.getInsertionBlock()->walk([&](linalg::IndexOp index) {
      index.replaceAllUsesWith(position[index.getDim()]);
      index.erase();
    });
  };
  return kernel::LoopsOp::create(
      b, inputs, op.getDpsInits(), [&](ValueRange read, ValueRange written) {
        createLoops(b, loops, [&](ValueRange position) {
          buildStep(read, written, position);
        });
      });
}

void Rebuilder::run() {
  SmallVector<Value> results;
  if (auto fill = dyn_cast<linalg::FillOp>(*op);
      fill && fill.value().getType() == getElementTypeOrSelf(fill.output())) {
    Value empty = tensor::EmptyOp::create(b, loops, fill.value().getType());
    results = linalg::FillOp::create(b, fill.value(), empty).getResults();
  } else {
    for (unsigned result : llvm::seq(op->getNumResults()))
      results.push_back(createResult(result));
  }
  if (llvm::is_contained(results, Value()))
    results = createSequentialLoops()->getResults();
  for (auto [old, rebuilt] : llvm::zip_equal(op->getResults(), results))
    old.replaceAllUsesWith(castTo(b, rebuilt, old.getType()));
  op->erase();
}

void normalize::rebuild(LinalgOp op) { Rebuilder(op).run(); }
