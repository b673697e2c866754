//===- Convolution.cpp - Convolutions, and how windows move ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/Ops/Convolution.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

/// Keeps all arithmetic on the attributes of a window far from overflow.
static constexpr int64_t maxWindowAttribute = INT32_MAX;

FailureOr<SmallVector<int64_t>>
onnxcc::getWindowList(Operation *op, Inference &s, StringRef name,
                      size_t length, int64_t low) {
  auto attr = op->getAttrOfType<DenseI64ArrayAttr>(name);
  if (!attr || attr.empty())
    return SmallVector<int64_t>(length, low);
  if (attr.asArrayRef().size() != length)
    return s.error() << name << " has " << attr.size() << " elements, expected "
                     << length;
  for (int64_t value : attr.asArrayRef())
    if (value < low || value > maxWindowAttribute)
      return s.error() << name << " holds " << value << ", expected " << low
                       << " to " << maxWindowAttribute;
  return SmallVector<int64_t>(attr.asArrayRef());
}

FailureOr<Window> onnxcc::getWindow(Operation *op, Inference &s,
                                    ArrayRef<Dim> input, ArrayRef<Dim> kernel) {
  size_t rank = input.size();
  auto strides = getWindowList(op, s, "strides", rank, 1);
  auto dilations = getWindowList(op, s, "dilations", rank, 1);
  auto pads = getWindowList(op, s, "pads", 2 * rank, 0);
  auto ceilMode = op->getAttrOfType<IntegerAttr>("ceil_mode");
  StringRef autoPad = "NOTSET";
  if (auto attr = op->getAttrOfType<StringAttr>("auto_pad");
      attr && !attr.empty())
    autoPad = attr;
  if (s.hasFailed() ||
      failed(s.checkChoice(autoPad, "auto_pad",
                           {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"})))
    return failure();

  Window window(rank);
  for (auto [i, axis] : llvm::enumerate(window)) {
    axis.size = kernel[i];
    axis.stride = (*strides)[i];
    axis.dilation = (*dilations)[i];
    s.require(axis.size >= 1, "the window's extent is {0}, expected at least 1",
              {axis.size});
    Dim span = (axis.size - 1) * axis.dilation + 1;
    auto reach = [&, &axis = axis] {
      return (axis.count - 1) * axis.stride + span;
    };
    if (autoPad.starts_with("SAME")) {
      axis.count = ceilDiv(input[i], axis.stride);
      Dim total = max(reach() - input[i], 0);
      axis.padBegin = floorDiv(total + (autoPad == "SAME_LOWER"), 2);
      axis.padEnd = total - axis.padBegin;
      continue;
    }
    if (autoPad == "NOTSET") {
      axis.padBegin = (*pads)[i];
      axis.padEnd = (*pads)[rank + i];
    }
    Dim padded = input[i] + axis.padBegin + axis.padEnd;
    Dim room = padded - span;
    bool roundsUp = ceilMode && ceilMode.getInt() != 0;
    s.require(room >= (roundsUp ? 1 - axis.stride : 0),
              "the padded input's extent at axis " + Twine(i + 2) +
                  " is {0}, expected at least the window's, which is {1}",
              {padded, span});
    if (!roundsUp) {
      axis.count = floorDiv(room, axis.stride) + 1;
      continue;
    }
    // A last window that would start in the end padding is dropped.
    axis.count = ceilDiv(
        clamp(input[i] + axis.padBegin, room, room + axis.stride), axis.stride);
    // Padding by a constant is cheaper than padding by the least amount.
    Dim overhang = max(reach() - padded, 0);
    axis.overhang = overhang.isConstant() ? overhang : axis.stride - 1;
  }
  return window;
}

Shape onnxcc::getWindowedShape(Dim batch, Dim channels, const Window &window) {
  Shape shape = {batch, channels};
  for (const WindowAxis &axis : window)
    shape.push_back(axis.count);
  return shape;
}

LogicalResult onnxcc::inferConvolution(Operation *op, Inference &s,
                                       int64_t group) {
  Facts x = s.get(op->getOperand(0)), w = s.get(op->getOperand(1));
  if (failed(s.checkRank(x, "X", 3)) ||
      failed(s.checkRank(w, "W", x.rank(), x.rank())))
    return failure();
  if (group < 1)
    return s.error() << "group is " << group << ", expected at least 1";
  Dim filters = w.shape[0];
  s.require(x.shape[1] == w.shape[1] * group,
            "X has {0} channels, expected {1}: W's {2} for each of {3} groups",
            {x.shape[1], w.shape[1] * group, w.shape[1], group});
  s.require(floorDiv(filters, group) * group == filters,
            "W has {0} filters, expected a multiple of group, which is {1}",
            {filters, group});
  // A bias or a zero point, for each filter. A zero point may be for them all.
  bool isInteger = !isa<ConvOp>(op);
  if (Value last = op->getOperands().back(); isPresent(last)) {
    Facts vector = s.get(last);
    StringRef name = isInteger ? "w_zero_point" : "B";
    if (failed(s.checkRank(vector, name, isInteger ? 0 : 1, 1)))
      return failure();
    if (vector.rank() == 1)
      s.require(vector.shape[0] == filters,
                name + " has {0} elements, expected {1}",
                {vector.shape[0], filters});
  }
  Dims kernel(ArrayRef(w.shape).drop_front(2));
  if (auto attr = op->getAttrOfType<DenseI64ArrayAttr>("kernel_shape");
      attr && !attr.empty()) {
    auto given = getWindowList(op, s, "kernel_shape", kernel.size(), 1);
    if (failed(given))
      return failure();
    for (auto [extent, declared] : llvm::zip(kernel, *given)) {
      s.require(extent == declared,
                "kernel_shape holds {0}, expected W's extent, which is {1}",
                {declared, extent});
      extent = declared;
    }
  }
  FailureOr<Window> window =
      getWindow(op, s, ArrayRef(x.shape).drop_front(2), kernel);
  if (failed(window))
    return failure();
  s.setPlan(*window);
  return s.setResult(getWindowedShape(x.shape[0], filters, *window),
                     isInteger ? IntegerType::get(op->getContext(), 32)
                               : x.elementType);
}

static LogicalResult inferConv(ConvOp op, Inference &s) {
  return inferConvolution(op, s, op.getGroup());
}

void onnxcc::populateConvolutionRules(ShapeRules &rules) {
  rules.add<ConvOp, inferConv>();
}
