//===- Products.cpp - XLA's dot_general and convolution -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Complex.h"
#include "../Window.h"
#include "XLA.h"

using namespace mlir;

namespace onnxcc::legalize {

/// Converts both operands to the type in which their products add up.
static bool prepareOperands(Node &node, Type result) {
  Type type = result.isInteger(1) ? node.getTypes().getI32Type() : result;
  for (Expr x : {node.input(0), node.input(1)}) {
    Type own = x.getElementType();
    if (isa<FloatType>(own) && own != type &&
        (!isa<FloatType>(type) ||
         own.getIntOrFloatBitWidth() >= type.getIntOrFloatBitWidth()))
      type = own.isF64() || type.isF64() ? node.getTypes().getF64Type()
                                         : node.getTypes().getF32Type();
  }
  for (size_t index : {0, 1})
    node.setInput(index, node.input(index).cast(type));
  return checkArithmetic(node, node.input(0));
}

static Exprs expandDot(Node &node, Type type) {
  if (!prepareOperands(node, type))
    return {};
  Expr a = node.input(0), b = node.input(1);
  IntsRef batchA = node.getInts("lhs_batching_dimensions"),
          batchB = node.getInts("rhs_batching_dimensions");
  IntsRef innerA = node.getInts("lhs_contracting_dimensions"),
          innerB = node.getInts("rhs_contracting_dimensions");
  Ints sharedA = join({batchA, innerA}), sharedB = join({batchB, innerB});
  if (!node.checkLength("rhs_batching_dimensions", batchB.size(),
                        batchA.size()) ||
      !node.checkLength("rhs_contracting_dimensions", innerB.size(),
                        innerA.size()) ||
      !checkAxes(node, "the dimensions of lhs", sharedA, a.rank()) ||
      !checkAxes(node, "the dimensions of rhs", sharedB, b.rank()))
    return {};
  for (auto [left, right] : llvm::zip(sharedA, sharedB))
    if (node.checkExtent(b, "rhs", right, a.dim(left)))
      b = b.withExtent(right, a.size(left));

  Ints rows = getOtherAxes(sharedA, a.rank()),
       columns = getOtherAxes(sharedB, b.rank());
  auto count = [](IntsRef list) { return static_cast<int64_t>(list.size()); };
  int64_t first = count(batchA);
  a = a.transpose(join({batchA, rows, innerA}));
  b = b.transpose(join({batchB, innerB, columns}));
  // Without a batch, MatMul takes the rows as they are.
  int64_t numRows = first == 0 && !rows.empty() ? count(rows) : 1;
  Expr left = numRows > 1 ? a : a.merge(first, first + count(rows));
  Expr product =
      matmul(left.merge(first + numRows, first + numRows + count(innerA)),
             b.merge(first, first + count(innerB))
                 .merge(first + 1, first + 1 + count(columns)));
  return {convertElements(product.reshape({a.sizes(0, first + count(rows)),
                                           b.sizes(first + count(innerB))}),
                          type)};
}

/// The axes of an operand or the result in Conv's order.
static Ints getConvAxes(Node &node, StringRef first, StringRef second,
                        StringRef spatial, int64_t rank) {
  Ints axes =
      join({node.getInt(first), node.getInt(second), node.getInts(spatial)});
  if (node.checkLength(spatial, axes.size() - 2, rank - 2))
    checkAxes(node, spatial, axes, rank);
  return axes;
}

/// The amounts before and after each spatial axis, in turn.
static Exprs getPadding(Node &node, int64_t count) {
  Expr given = node.input(2);
  return given ? getIndices(node, given.flatten(), "padding", 2 * count)
               : getIndices(node, "padding", 2 * count, 0);
}

/// `x` and `w` have Conv's order of axes.
static Expr convolve(Node &node, Expr x, Expr w, int64_t groups) {
  int64_t count = x.rank() - 2;
  if (count == 0)
    return x.unsqueeze({2})
        .apply("Conv", {w.unsqueeze({2})}, {{"group", groups}})
        .squeeze({2});
  Ints strides = getWindowList(node, "window_strides", count, 1),
       gaps = getWindowList(node, "lhs_dilation", count, 1),
       dilations = getWindowList(node, "rhs_dilation", count, 1);
  Exprs padding = getPadding(node, count), low(2, node.integer(0)), high = low,
        interior = low;
  for (int64_t i = 0; i < count; ++i) {
    low.push_back(padding[2 * i]);
    high.push_back(padding[2 * i + 1]);
    interior.push_back(node.integer(gaps[i] - 1));
  }
  // Conv refuses a window that fits nowhere, where XLA gives no elements.
  SmallVector<Operand> shape = {x.size(0), w.size(0)};
  bool isEmpty = false;
  for (int64_t i = 0; i < count; ++i) {
    Expr room = (x.size(i + 2) - 1) * gaps[i] + low[i + 2] + high[i + 2] -
                (w.size(i + 2) - 1) * dilations[i];
    Expr extent = maximum(room + strides[i], 0) / strides[i];
    isEmpty |= extent.getConstant() == 0;
    shape.push_back(extent);
  }
  if (isEmpty)
    return x.like(0).expand(shape);

  Ints ones(count, 1);
  if (gaps == ones || strides != ones || groups != 1)
    return padAxes(x, Expr(), low, high, interior)
        .apply("Conv", {w},
               {{"group", groups},
                {"strides", IntsRef(strides)},
                {"dilations", IntsRef(dilations)}});

  // ConvTranspose multiplies none of the zeros between the elements. It pads
  // by all but one position of the window.
  for (int64_t axis = 2; axis < x.rank(); ++axis) {
    Expr margin = (w.size(axis) - 1) * dilations[axis - 2];
    low[axis] = low[axis] - margin;
    high[axis] = high[axis] - margin;
    w = w.reverse(axis);
  }
  Expr full =
      x.apply("ConvTranspose", {w.moveAxis(0, 1)},
              {{"strides", IntsRef(gaps)}, {"dilations", IntsRef(dilations)}});
  return padAxes(full, Expr(), low, high, {});
}

static Exprs expandConvolution(Node &node, Type type) {
  int64_t rank = node.input(0).rank();
  if (!prepareOperands(node, type) ||
      !node.checkRank(node.input(0), "lhs", 2) ||
      !node.checkRank(node.input(1), "rhs", rank, rank))
    return {};
  Ints inputAxes =
      getConvAxes(node, "input_batch_dimension", "input_feature_dimension",
                  "input_spatial_dimensions", rank);
  Ints kernelAxes = getConvAxes(node, "kernel_output_feature_dimension",
                                "kernel_input_feature_dimension",
                                "kernel_spatial_dimensions", rank);
  Ints outputAxes =
      getConvAxes(node, "output_batch_dimension", "output_feature_dimension",
                  "output_spatial_dimensions", rank);
  int64_t groups = node.getInt("feature_group_count", 1),
          batchGroups = node.getInt("batch_group_count", 1);
  if (!node.checkRange("feature_group_count", groups, 1) ||
      !node.checkRange("batch_group_count", batchGroups, 1,
                       groups > 1 ? 1 : INT32_MAX))
    return {};
  Expr x = node.input(0).transpose(inputAxes),
       w = node.input(1).transpose(kernelAxes);
  for (auto [axis, isReversed] :
       llvm::zip(getRange(2, rank), node.getInts("window_reversal")))
    w = isReversed ? w.reverse(axis) : w;
  // Each part of the batch meets its own filters, as a group of features does.
  if (batchGroups > 1)
    x = x.reshape({batchGroups, x.size(0) / batchGroups, x.sizes(1)})
            .moveAxis(0, 1)
            .merge(1, 3);
  if (node.hasFailed())
    return {};
  return {convertElements(arrange(convolve(node, x, w, groups * batchGroups),
                                  outputAxes, getRange(0, rank)),
                          type)};
}

/// `expansion` multiplies real operands, and gives a result of the given type.
static Expansion bilinear(Exprs (*expansion)(Node &, Type)) {
  return [expansion](Node &node) {
    Type type = getResultElementType(
        node, node.getElementType("preferred_element_type",
                                  node.input(0).getElementType()));
    auto complex = dyn_cast<ComplexType>(type);
    Complex product =
        multiply(Complex::split(node.input(0)), Complex::split(node.input(1)),
                 [&](Expr a, Expr b) {
                   node.setInput(0, a);
                   node.setInput(1, b);
                   Exprs results = expansion(
                       node, complex ? complex.getElementType() : type);
                   return results.empty() ? a : results.front();
                 });
    return Exprs{complex ? product.join(type) : product.real};
  };
}

void populateXLAProducts(Operators &operators) {
  addXlaOp(operators, {"convolution"}, 2, bilinear(expandConvolution));
  addXlaOp(operators, {"dynamic_conv"}, 3, bilinear(expandConvolution));
  addXlaOp(operators, {"dot_general"}, 2, bilinear(expandDot));
}

} // namespace onnxcc::legalize
