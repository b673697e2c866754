//===- Loops.cpp - Sequential algorithms as kernel.loops
//--------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Runtime/Runtime.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::to_linalg;

static SmallVector<Value> getIndices(ImplicitLocOpBuilder &b, Scalars indices) {
  return llvm::map_to_vector(indices, [&](const Scalar &i) {
    return Scalar::get(b, i, b.getIndexType()).getValue();
  });
}

Scalar Buffer::load(Scalars indices) const {
  ImplicitLocOpBuilder &b = *builder;
  return {b,
          memref::LoadOp::create(b, b.getLoc(), memref, getIndices(b, indices)),
          type};
}

void Buffer::store(Scalar element, Scalars indices) const {
  ImplicitLocOpBuilder &b = *builder;
  Value value = Scalar::get(b, element, type).getValue();
  memref::StoreOp::create(b, b.getLoc(), value, memref, getIndices(b, indices));
}

SmallVector<Tensor>
Lowering::sequential(ArrayRef<Tensor> inputs, ArrayRef<Tensor> inits,
                     function_ref<void(Buffers, Buffers)> body) {
  auto valuesOf = [](ArrayRef<Tensor> tensors) {
    return llvm::map_to_vector(tensors, std::mem_fn(&Tensor::value));
  };
  auto buffersOf = [&](ArrayRef<Tensor> tensors, ValueRange memrefs) {
    SmallVector<Buffer> buffers;
    for (auto [tensor, memref] : llvm::zip_equal(tensors, memrefs))
      buffers.push_back({&b, memref, tensor.type});
    return buffers;
  };
  InBody inBody(*this);
  auto loops = kernel::LoopsOp::create(
      b, b.getLoc(), valuesOf(inputs), valuesOf(inits),
      [&](ValueRange in, ValueRange out) {
        body(buffersOf(inputs, in), buffersOf(inits, out));
      });
  SmallVector<Tensor> results(inits);
  for (auto [result, value] : llvm::zip_equal(results, loops.getResults()))
    result.value = value;
  return results;
}

static Scalar createCall(ImplicitLocOpBuilder &b, StringRef function,
                         SmallVector<Value> operands, Scalars arguments) {
  for (const Scalar &argument : arguments)
    operands.push_back(Scalar::get(b, argument, b.getI64Type()).getValue());
  return {b, runtime::CallOp::create(b, b.getLoc(), function, operands),
          b.getI64Type()};
}

Scalar Lowering::call(StringRef function, Scalars arguments) {
  return createCall(b, function, {}, arguments);
}

Scalar Lowering::call(StringRef function, ArrayRef<Tensor> inputs,
                      MutableArrayRef<Tensor> outputs, Scalars arguments) {
  SmallVector<Tensor> inits(outputs);
  inits.push_back(empty({}, b.getI64Type()));
  SmallVector<Tensor> results =
      sequential(inputs, inits, [&](Buffers in, Buffers out) {
        SmallVector<Value> memrefs;
        for (Buffers buffers : {in, out.drop_back()})
          for (const Buffer &buffer : buffers)
            memrefs.push_back(buffer.memref);
        out.back().store(createCall(b, function, memrefs, arguments), {});
      });
  llvm::copy(ArrayRef(results).drop_back(), outputs.begin());
  return extract(results.back(), {});
}

/// `values` with the types of `like`.
static Lowering::State retype(ValueRange values, Scalars like) {
  Lowering::State state;
  for (auto [value, other] : llvm::zip_equal(values, like))
    state.emplace_back(other.getBuilder(), value, other.getType());
  return state;
}

Lowering::State Lowering::forRange(Scalar begin, Scalar end, Scalars initial,
                                   function_ref<State(Scalar, Scalars)> body) {
  SmallVector<Value> range = getIndices(b, {begin, end, 1});
  auto loop = scf::ForOp::create(
      b, b.getLoc(), range[0], range[1], range[2], getValues(initial),
      [&](OpBuilder &, Location loc, Value i, ValueRange carried) {
        State next = body({b, i, i.getType()}, retype(carried, initial));
        scf::YieldOp::create(b, loc, getValues(next));
      });
  return retype(loop.getResults(), initial);
}

void Lowering::forEach(ArrayRef<Dim> shape, function_ref<void(Scalars)> body) {
  if (shape.empty()) {
    body({});
    return;
  }
  forEach(shape.drop_back(), [&](Scalars outer) {
    forRange(0, index(shape.back()), {}, [&](Scalar i, Scalars) {
      body(join(State(outer), Scalars(i)));
      return State();
    });
  });
}

void Lowering::forEach(ArrayRef<Dim> shape, Scalar first, Scalar end,
                       function_ref<void(Scalars)> body) {
  forRange(first, end, {}, [&](Scalar position, Scalars) {
    State point(shape.size());
    for (size_t axis = shape.size(); axis-- > 0;) {
      point[axis] = axis == 0 ? position : position % index(shape[axis]);
      if (axis != 0)
        position = position / index(shape[axis]);
    }
    body(point);
    return State();
  });
}

void Lowering::split(Dim units, Dim steps,
                     function_ref<void(Scalar, Scalar)> body,
                     std::optional<Dim> most) {
  // So many repay handing a part to another thread.
  constexpr int64_t partSteps = 8192;
  Dim parts = floorDiv(steps, partSteps);
  SmallVector<Value> counts =
      getIndices(b, {index(units), index(most ? min(parts, *most) : parts)});
  auto op = kernel::SplitOp::create(b, b.getLoc(), counts[0], counts[1]);
  OpBuilder::InsertionGuard guard(b);
  Type type = b.getIndexType();
  Block *block = b.createBlock(&op.getRegion(), {}, {type, type},
                               {b.getLoc(), b.getLoc()});
  body({b, block->getArgument(0), type}, {b, block->getArgument(1), type});
  kernel::YieldOp::create(b, b.getLoc());
}

Buffer Lowering::allocate(ArrayRef<Dim> shape, Type type) {
  return {&b,
          memref::AllocOp::create(b, b.getLoc(), getMixed(shape),
                                  getStorageType(type)),
          type};
}

Lowering::State Lowering::whileTrue(Scalars initial, Body condition,
                                    function_ref<State(Scalars)> body) {
  SmallVector<Value> start = getValues(initial);
  auto loop = scf::WhileOp::create(
      b, b.getLoc(), ValueRange(start).getTypes(), start,
      [&](OpBuilder &, Location loc, ValueRange carried) {
        Scalar goesOn = condition(retype(carried, initial));
        scf::ConditionOp::create(b, loc, goesOn.getValue(), carried);
      },
      [&](OpBuilder &, Location loc, ValueRange carried) {
        scf::YieldOp::create(b, loc, getValues(body(retype(carried, initial))));
      });
  return retype(loop.getResults(), initial);
}

void Lowering::ifTrue(Scalar condition, function_ref<void()> body) {
  scf::IfOp::create(b, b.getLoc(), condition.getValue(),
                    [&](OpBuilder &, Location loc) {
                      body();
                      scf::YieldOp::create(b, loc);
                    });
}
