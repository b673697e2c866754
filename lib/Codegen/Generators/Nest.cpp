//===- Nest.cpp - A generic as loops over flat buffers --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Nest.h"

#include "onnxcc/Dialect/Kernel/Structure.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace onnxcc;
using bufferization::ToTensorOp;
using linalg::GenericOp;

TensorMap::TensorMap(KernelBuilder &b, Block &kernel) {
  for (Operation &op : kernel) {
    if (!isa<ToTensorOp, GenericOp>(op))
      continue;
    Value tensor = op.getResult(0), memref = findMemRef(tensor);
    if (!memref)
      continue;
    auto shaped = memref.getDefiningOp<memref::ReinterpretCastOp>();
    Value bytes = shaped.getSource();
    if (auto view = bytes.getDefiningOp<memref::ViewOp>())
      bytes = view.getSource();
    Access &place = places[tensor];
    place.buffer = b.viewAs(bytes, 0, shaped.getType().getElementType());
    for (OpFoldResult stride : shaped.getMixedStrides())
      place.strides.push_back(Poly::of(stride));
  }
}

Box TensorMap::getBox(Value tensor) const {
  if (auto entry = boxes.find(tensor); entry != boxes.end())
    return entry->second;
  Polys extents = readExtents(tensor);
  return {Polys(extents.size()), extents};
}

/// Turns an access by axis into one by loop.
static Access compose(const Access &place, AffineMap map) {
  Access access{place.buffer, place.offset, Polys(map.getNumDims())};
  for (auto [expr, stride] : llvm::zip_equal(map.getResults(), place.strides)) {
    std::optional<LinearForm> form = getLinearForm(expr, map.getNumDims());
    assert(form && "only plain loops have other maps");
    access.offset += stride * form->constant;
    for (auto [sum, factor] :
         llvm::zip_equal(access.strides, form->coefficients))
      sum += stride * factor;
  }
  return access;
}

/// `loops` gives the loops of `op` in terms of the nest's.
static Body readBody(const TensorMap &tensors, GenericOp op, AffineMap loops,
                     Value reduced) {
  Body body;
  body.block = op.getBody();
  for (OpOperand *input : op.getDpsInputOperands()) {
    Value argument = op.getMatchingBlockArgument(input);
    if (input->get() == reduced)
      body.carried.push_back(argument);
    else if (!argument.use_empty() && tensors.contains(input->get()))
      body.reads.emplace_back(
          argument, compose(tensors.lookup(input->get()),
                            op.getMatchingIndexingMap(input).compose(loops)));
  }
  for (auto index : body.block->getOps<linalg::IndexOp>())
    body.reads.emplace_back(
        index, compose({{}, 0, {1}}, loops.getSliceMap(index.getDim(), 1)));
  return body;
}

Nest::Nest(const TensorMap &tensors, GenericOp op, GenericOp last)
    : tensors(tensors), extents(readLoopExtents(op)),
      numParallel(op.getNumParallelLoops()) {
  AffineMap loops =
      AffineMap::getMultiDimIdentityMap(op.getNumLoops(), op.getContext());
  Value result = op.getResult(0);
  if (op.getNumReductionLoops() == 0) {
    epilogue = readBody(tensors, op, loops, {});
  } else {
    reduction = readBody(tensors, op, loops, {});
    reduction.carried.push_back(op.getBody()->getArguments().back());
    init = op.getOutputs()[0].getDefiningOp<linalg::FillOp>().value();
  }
  loops = op.getIndexingMapsArray().back();
  if (last) {
    loops =
        inversePermutation(last.getMatchingIndexingMap(&*result.use_begin()))
            .compose(loops);
    epilogue = readBody(tensors, last, loops, result);
    result = last.getResult(0);
  }
  output = compose(tensors.lookup(result), loops);

  Box box = tensors.getBox(op.getResult(0));
  llvm::copy(box.sizes, extents.begin());
  if (const Box *terms = tensors.getTerms(op.getResult(0))) {
    box.starts.resize(extents.size());
    box.starts.back() = terms->starts.front();
    extents.back() = terms->sizes.front();
  }
  for (Access *access : getAccesses())
    access->offset = access->at(box.starts);
}

SmallVector<Access *> Nest::getAccesses() {
  SmallVector<Access *> accesses{&output};
  for (Body *body : {&reduction, &epilogue})
    for (auto &[value, access] : body->reads)
      accesses.push_back(&access);
  return accesses;
}

void Nest::eraseLoop(unsigned loop) {
  for (Access *access : getAccesses())
    access->strides.erase(access->strides.begin() + loop);
  extents.erase(extents.begin() + loop);
  numParallel -= loop < numParallel;
}

void Nest::swapLoops(unsigned first, unsigned second) {
  for (Access *access : getAccesses())
    std::swap(access->strides[first], access->strides[second]);
  std::swap(extents[first], extents[second]);
}

void Nest::ensureReductionLoop() {
  if (!getReductionExtents().empty())
    return;
  insertUnitLoop(numParallel);
  --numParallel;
}

void Nest::insertUnitLoop(unsigned position) {
  for (Access *access : getAccesses())
    access->strides.insert(access->strides.begin() + position, 0);
  extents.insert(extents.begin() + position, 1);
  ++numParallel;
}

void Nest::coalesce(unsigned first, bool keepLastParallel, bool keepLast) {
  auto isKept = [&](unsigned loop) {
    return (keepLastParallel && loop + 1 == numParallel) ||
           (keepLast && loop + 1 == extents.size());
  };
  for (unsigned loop = extents.size(); loop-- > first;)
    if (extents[loop] == 1 && !isKept(loop))
      eraseLoop(loop);
  for (unsigned inner = extents.size(); inner-- > first + 1;) {
    if (inner == numParallel || isKept(inner) ||
        llvm::any_of(getAccesses(), [&](const Access *access) {
          return access->strides[inner - 1] !=
                 access->strides[inner] * extents[inner];
        }))
      continue;
    extents[inner] = extents[inner] * extents[inner - 1];
    eraseLoop(inner - 1);
  }
}
