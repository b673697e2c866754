//===- Aliases.cpp - ONNX Runtime's names for standard operators ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Contrib.h"

using namespace mlir;

namespace onnxcc::legalize {

/// The standard's operator of the same name, with the attributes `names`.
static Expansion sameAsStandard(std::vector<StringRef> names) {
  return [names = std::move(names)](Node &node) {
    return Exprs{node.emit(node.type, node.inputs, node.pick(names))};
  };
}

static Exprs expandGridSample(Node &node) {
  StringRef mode = node.has("mode") ? node.getString("mode") : "bilinear";
  SmallVector<Attr> attrs = node.pick({"align_corners", "padding_mode"});
  attrs.emplace_back("mode",
                     mode.starts_with("bi") ? mode.drop_front(2) : mode);
  return {node.emit("GridSample", node.inputs, attrs)};
}

static Exprs expandPad(Node &node) {
  return {node.emit(
      "Pad",
      {node.input("data"), node.input("pads").flatten(), node.input("value")},
      node.pick({"mode"}))};
}

static Exprs expandRange(Node &node) {
  Expr start = node.input("start"), delta = node.input("delta");
  return {
      node.emit("Range", {start.reshape({}), node.input("limit").reshape({}),
                          delta ? delta.reshape({}) : start.like(1)})};
}

static Exprs expandUnique(Node &node) {
  if (!node.checkRank(node.input("x"), "x", 1, 1))
    return {};
  Exprs results = node.emit(4, "Unique", node.inputs, {{"sorted", 0}});
  return {results[0], results[2], results[3]};
}

static Exprs expandUnfoldTensor(Node &node) {
  Expr x = node.input("input");
  int64_t size = node.getInt("size"), step = node.getInt("step");
  int64_t axis = node.getAxis("dim", x.rank());
  if (!node.checkRange("size", size, 1) || !node.checkRange("step", step, 1))
    return {};
  node.require(x.size(axis) >= size,
               "the extent along dim is {0}, expected at least size",
               x.size(axis));
  Expr starts = node.iota((x.size(axis) - size) / step + 1) * step;
  return {x.gather(axis, starts.unsqueeze({1}) + node.iota(size))
              .moveAxis(axis + 1, -1)};
}

static Exprs expandConvTranspose(Node &node) {
  Expr pads = node.input("Pads");
  Expr y = node.emit("ConvTranspose",
                     {node.input("X"), node.input("W"), node.input("B")},
                     pickWindow(node));
  node.ignore({"Pads"});
  if (!pads || node.getString("auto_pad").starts_with("SAME"))
    return {y};
  return {y.apply("Pad", {-pads.reshape({2 * (y.rank() - 2)}), Expr(),
                          node.ints(getRange(2, y.rank()))})};
}

static Exprs expandChannelsLast(Node &node) {
  bool moves = node.type == "NhwcMaxPool" || node.getInt("channels_last");
  Exprs inputs = node.inputs;
  if (!node.checkRank(inputs[0], "x", 3))
    return {};
  inputs[0] = moves ? inputs[0].moveAxis(-1, 1) : inputs[0];
  Expr y = node.emit(node.type == "NhwcMaxPool" ? "MaxPool" : node.type, inputs,
                     pickWindow(node));
  return {moves ? y.moveAxis(1, -1) : y};
}

static Exprs expandMatMulInteger16(Node &node) {
  Expr a = node.input("A"), b = node.input("B");
  Type type = node.getTypes().getI32Type();
  if (a.getElementType().isUnsignedInteger() &&
      b.getElementType().isUnsignedInteger())
    type = node.getTypes().getIntegerType(32, /*isSigned=*/false);
  return {matmul(a.cast(type), b.cast(type))};
}

void populateContribAliases(Operators &operators) {
  using namespace vendor;
  auto echo = [](Node &node) { return node.inputs; };
  addVendorOp(operators, "SampleOp", {{{"X", Numbers}}}, echo);
  for (StringRef type : {"MemcpyFromHost", "MemcpyToHost"})
    addVendorOp(operators, type, {{{"X", Anything}}}, echo, /*domain=*/"");

  addVendorOp(operators, "ConvTransposeWithDynamicPads",
              {{{"X", Floats},
                {"W", Floats},
                {"Pads", Integers, Optional},
                {"B", Floats, Optional}},
               withWindow({{"group", AttrKind::Int},
                           {"output_padding", AttrKind::IntList}})},
              expandConvTranspose);
  addVendorOp(operators, "ExpandDims", {{{"X", Anything}, {"axis", Integers}}},
              [](Node &node) {
                return Exprs{node.input("X").apply(
                    "Unsqueeze", {node.list({node.input("axis")})})};
              });
  addVendorOp(operators, "GatherND",
              {{{"data", Anything}, {"indices", Integers}}},
              sameAsStandard({}));
  addVendorOp(operators, "GridSample",
              {{{"X", Floats}, {"Grid", Floats}},
               {{"align_corners", AttrKind::Int},
                {"mode", AttrKind::String},
                {"padding_mode", AttrKind::String}}},
              expandGridSample);
  addVendorOp(operators, "MatMulInteger16",
              {{{"A", Integers}, {"B", Integers}}}, expandMatMulInteger16);
  addVendorOp(operators, "NhwcMaxPool",
              {{{"x", Numbers}}, withWindow({{"ceil_mode", AttrKind::Int}})},
              expandChannelsLast);
  addVendorOp(
      operators, "Pad",
      {{{"data", Numbers}, {"pads", Integers}, {"value", Numbers, Optional}},
       {{"mode", AttrKind::String}}},
      expandPad);
  addVendorOp(operators, "QLinearConv",
              {{{"x", Bytes},
                {"x_scale", Floats},
                {"x_zero_point", Bytes},
                {"w", Bytes},
                {"w_scale", Floats},
                {"w_zero_point", Bytes},
                {"y_scale", Floats},
                {"y_zero_point", Bytes},
                {"B", Integers, Optional}},
               withWindow({{"channels_last", AttrKind::Int},
                           {"group", AttrKind::Int}})},
              expandChannelsLast);
  addVendorOp(
      operators, "Range",
      {{{"start", Numbers}, {"limit", Numbers}, {"delta", Numbers, Optional}}},
      expandRange);
  addVendorOp(
      operators, "Trilu",
      {{{"X", Numbers}, {"k", Integers, Optional}}, {{"upper", AttrKind::Int}}},
      sameAsStandard({"upper"}));
  addVendorOp(operators, "UnfoldTensor",
              {{{"input", Anything}},
               {{"dim", AttrKind::Int, -1},
                {"size", AttrKind::Int},
                {"step", AttrKind::Int, 1}}},
              expandUnfoldTensor);
  addVendorOp(operators, "Unique", {{{"x", Numbers}}}, expandUnique);
}

} // namespace onnxcc::legalize
