//===- Quantization.cpp - Products of bytes, and packed weights -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// CPUs multiply unsigned bytes by signed ones, so the operands are shifted to
// those types. The zero points then leave the sum:
//
//   sum((a - za) * (b - zb)) = sum(a * b) - za * sum(b - zb) - zb * sum(a)
//
//===----------------------------------------------------------------------===//

#include "Contraction.h"
#include "Families.h"
#include "Window.h"

#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/ONNX/Ops/Quantization.h"
#include "onnxcc/Support/Constants.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

namespace {
struct Operand {
  Tensor values;
  /// Of `int32`, or null if it is known to be zero.
  Tensor zero;
};
} // namespace

/// Whether each element of `zero`, which may be absent, is `number`.
static bool isAll(Value zero, int64_t number) {
  if (!isPresent(zero))
    return number == 0;
  while (zero.getDefiningOp() &&
         llvm::is_contained(
             {"Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze"},
             zero.getDefiningOp()->getName().stripDialect()))
    zero = zero.getDefiningOp()->getOperand(0);
  auto constant = zero.getDefiningOp<ConstantOp>();
  if (!constant)
    return false;
  FailureOr<ConstantData> data = ConstantData::get(constant.getValue());
  return succeeded(data) && llvm::all_of(data->getBytes(), [&](char byte) {
           return byte == static_cast<char>(number);
         });
}

static Operand getOperand(Lowering &l, Value values, Value zero,
                          bool isUnsigned) {
  Type i32 = l.b.getI32Type(),
       type = isUnsigned ? l.b.getIntegerType(8, false) : l.b.getI8Type();
  Operand operand{l.get(values), {}};
  int shift = operand.values.type == type ? 0 : isUnsigned ? 128 : -128;
  if (shift != 0)
    operand.values =
        l.map(operand.values.shape, {operand.values},
              [&](Scalars x) { return x[0].bitcast(type) ^ shift; });
  if (isAll(zero, -shift))
    return operand;
  Tensor given = isPresent(zero) ? l.get(zero) : l.fill({}, l.constant(0, i32));
  operand.zero = l.map(given.shape, {given},
                       [&](Scalars x) { return x[0].to(i32) + shift; });
  return operand;
}

/// The sums of `x` over the axes from `first` up to `end`, which keep extent 1.
static Tensor sumBytes(Lowering &l, const Tensor &x, int64_t first,
                       int64_t end) {
  Shape shape = x.shape;
  Indices indices = l.loops(0, x.rank());
  for (int64_t axis = first; axis < end; ++axis) {
    shape[axis] = 1;
    indices[axis] = l.loop(x.rank() + axis - first);
  }
  return l.reduce(shape, ArrayRef(x.shape).slice(first, end - first),
                  {{x, indices}}, Combiner::Sum,
                  [&](Scalars y) { return y[0].to(l.b.getI32Type()); });
}

/// `total - x * y`, where those two broadcast.
static Tensor subtractProduct(Lowering &l, const Tensor &total, const Tensor &x,
                              const Tensor &y) {
  // A product that is constant then folds.
  if (x.rank() == 0) {
    Tensor scaled =
        l.map(y.shape, {{x, {}}, y}, [](Scalars z) { return z[0] * z[1]; });
    return l.map(total.shape, {total, l.broadcast(scaled, total.shape)},
                 [](Scalars z) { return z[0] - z[1]; });
  }
  return l.map(
      total.shape,
      {total, l.broadcast(x, total.shape), l.broadcast(y, total.shape)},
      [](Scalars z) { return z[0] - z[1] * z[2]; });
}

/// Takes the zero points out of `total`, each of whose sums has `terms`.
static Tensor correct(Lowering &l, Tensor total, const Tensor &aZero,
                      const Tensor &bZero, Dim terms,
                      function_ref<Tensor()> sumA,
                      function_ref<Tensor()> sumB) {
  if (aZero) {
    Tensor centered = sumB();
    if (bZero)
      centered = subtractProduct(
          l, centered, l.fill({}, l.index(terms).to(total.type)), bZero);
    total = subtractProduct(l, total, aZero, centered);
  }
  return bZero ? subtractProduct(l, total, bZero, sumA()) : total;
}

static void lowerMatMulInteger(MatMulIntegerOp op, Lowering &l) {
  Operand a = getOperand(l, op.getA(), op.getAZeroPoint(), true);
  Operand b = getOperand(l, op.getB(), op.getBZeroPoint(), false);
  Shape shape = l.getResultShape();
  if (b.values.rank() == 1) {
    b.values = l.reshape(b.values, {b.values.shape[0], 1});
    shape.push_back(1);
  }
  if (a.values.rank() == 1) {
    a.values = l.reshape(a.values, {1, a.values.shape[0]});
    shape.insert(shape.end() - 1, 1);
  }
  int64_t aRank = a.values.rank(), bRank = b.values.rank();
  l.setResult(correct(
      l, matMul(l, a.values, b.values, shape), a.zero, b.zero,
      a.values.shape.back(),
      [&] { return sumBytes(l, a.values, aRank - 1, aRank); },
      [&] { return sumBytes(l, b.values, bRank - 2, bRank - 1); }));
}

static void lowerConvInteger(ConvIntegerOp op, Lowering &l) {
  Operand x = getOperand(l, op.getX(), op.getXZeroPoint(), true);
  Operand w = getOperand(l, op.getW(), op.getWZeroPoint(), false);
  const auto &window = l.getPlan<Window>();
  int64_t groups = op.getGroup(), rank = x.values.rank();
  Scalar padding = x.zero ? l.extract(x.zero, {}).to(x.values.type) : 0;
  Dim filters = w.values.shape[0], depth = w.values.shape[1];
  // A depthwise convolution multiplies words anyway.
  if (w.zero && groups > 1 && depth.is(1) && filters.is(groups)) {
    Tensor zero = l.reshape(
        w.zero, join(Shape{product(w.zero.shape)}, Dims(rank - 1, 1)));
    w = {l.map(w.values.shape, {w.values, l.broadcast(zero, w.values.shape)},
               [](Scalars y) { return y[0].to(y[1].getType()) - y[1]; }),
         {}};
  }
  Tensor total = convolve(l, x.values, w.values, window, groups, padding);

  Shape byFilter = join(Shape{filters}, Dims(rank - 2, 1));
  auto sumInputs = [&] {
    // Over each group's channels, over each window, and then for each filter.
    Tensor padded = padForWindow(l, x.values, window, padding);
    Dim batch = padded.shape[0];
    ArrayRef<Dim> image = ArrayRef(padded.shape).drop_front(2);
    Tensor sums = sumBytes(
        l, l.reshape(padded, join(Shape{batch, groups, depth}, image)), 2, 3);
    Dims counts = getCounts(window);
    sums =
        l.reduce(join(Shape{batch, groups, 1}, counts), getSizes(window),
                 {{sums, join(l.loops(0, 3), slide(l, window, 3, rank + 1))}},
                 Combiner::Sum);
    if (groups == 1)
      return l.reshape(sums, join(Shape{batch, 1}, counts));
    Shape split = join(Shape{batch, groups, floorDiv(filters, groups)}, counts);
    return l.reshape(l.map(split, {l.broadcast(sums, split)}), total.shape);
  };
  l.setResult(correct(
      l, total, x.zero,
      w.zero && w.zero.rank() == 1 ? l.reshape(w.zero, byFilter) : w.zero,
      depth * product(getSizes(window)), sumInputs,
      [&] { return l.reshape(sumBytes(l, w.values, 1, rank), byFilter); }));
}

static void lowerDequantizeBlocks(DequantizeBlocksOp op, Lowering &l) {
  Shape shape = l.getResultShape();
  SmallVector<Value> operands;
  for (Value operand : op->getOperands()) {
    Tensor tensor = l.get(operand);
    operands.push_back(l.castTo(
        tensor.value,
        llvm::map_to_vector(tensor.shape, std::mem_fn(&Dim::getConstant))));
  }
  auto type = RankedTensorType::get(
      {shape[0].getConstant(), shape[1].getConstant()}, l.b.getF32Type());
  l.setResult({kernel::DequantizeOp::create(l.b, type, operands[0], operands[1],
                                            operands[2], op.getBits(),
                                            op.getIntegerProducts() != 0,
                                            op.getCodebook()),
               shape, l.b.getF32Type()});
}

void onnxcc::to_linalg::populateQuantizationLowerings(Lowerings &table) {
  table.add(lowerConvInteger);
  table.add(lowerDequantizeBlocks);
  table.add(lowerMatMulInteger);
}
