//===- Quantization.cpp - ONNX Runtime's quantized operators --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Frontend/Legalize/Quantization.h"
#include "onnxcc/Support/Codebooks.h"

#include "../Recurrent.h"
#include "Contrib.h"
#include <numeric>

using namespace mlir;

namespace onnxcc::legalize {

//===----------------------------------------------------------------------===//
// Weights of a few bits
//===----------------------------------------------------------------------===//

Expr unpack(Expr bytes, int64_t bits, Expr count) {
  Node &node = bytes.getNode();
  if (bits < 8) {
    Expr shifts = (node.iota(8 / bits) * bits).castLike(bytes);
    bytes = bytes.unsqueeze({-1})
                .apply("BitShift", {shifts}, {{"direction", "RIGHT"}})
                .apply("BitwiseAnd", {(1 << bits) - 1})
                .merge(bytes.rank() - 1, bytes.rank() + 1);
  }
  return bytes.slice(-1, 0, count).withExtent(-1, count);
}

static bool checkBlocks(Node &node, int64_t bits, int64_t size) {
  if (bits != 2 && bits != 4 && bits != 8)
    node.error() << "bits is " << bits << ", expected 2, 4 or 8";
  else if (size < 16 || size > INT32_MAX || !llvm::isPowerOf2_64(size))
    node.error() << "block_size is " << size
                 << ", expected a power of 2 from 16 on";
  return !node.hasFailed();
}

static Exprs expandMatMulNBits(Node &node) {
  Expr a = node.input("A"), zeros = node.input("zero_points"),
       groups = node.input("g_idx"), bias = node.input("bias");
  int64_t depth = node.getInt("K"), columns = node.getInt("N");
  int64_t bits = node.getInt("bits"), size = node.getInt("block_size");
  if (!node.checkRange("K", depth, 1) || !node.checkRange("N", columns, 1) ||
      !checkBlocks(node, bits, size))
    return {};
  // The level only allows rounding. These are the cases in which ONNX Runtime
  // makes use of that.
  constexpr int64_t int8Level = 4;
  bool roundsInput = node.getInt("accuracy_level") == int8Level &&
                     (!zeros || isBytes(zeros)) &&
                     (bits != 2 || (size >= 32 && size <= 128));
  int64_t blocks = llvm::divideCeilSigned(depth, size);
  Expr bytes = node.input("B").reshape({columns, blocks, size * bits / 8});
  Expr scales = node.input("scales").toFloat().reshape({columns, blocks});
  if (zeros && isBytes(zeros))
    zeros = unpack(zeros.reshape({columns, -1}), bits, node.integer(blocks));
  zeros = zeros ? zeros.toFloat().reshape({columns, blocks})
                : scales.like(1 << (bits - 1)).expand({columns, blocks});

  Expr weights;
  if (groups) {
    groups = groups.slice(0, 0, depth);
    weights = (unpack(bytes.merge(1, 3), bits, node.integer(depth)).toFloat() -
               zeros.gather(1, groups)) *
              scales.gather(1, groups);
  } else {
    weights = node.emit("DequantizeBlocks", {bytes, scales, zeros},
                        {{"bits", bits},
                         {"columns", depth},
                         {"integer_products", roundsInput}});
  }
  Expr y = matmul(a.toFloat(), weights.transpose({1, 0}));
  return {(bias ? y + bias.toFloat() : y).castLike(a)};
}

/// Its blocks run on from row to row, and a byte's first field is its higher.
static Exprs expandMatMulBnb4(Node &node) {
  Expr a = node.input("A"), bytes = node.input("B").flatten();
  int64_t depth = node.getInt("K"), columns = node.getInt("N"),
          size = node.getInt("block_size");
  int64_t kind = node.getInt("quant_type");
  if (!node.checkRange("K", depth, 1) || !node.checkRange("N", columns, 1) ||
      !node.checkRange("quant_type", kind, 0, 1) || !checkBlocks(node, 4, size))
    return {};
  node.ignore({"training_mode"});
  auto codebook =
      static_cast<int64_t>(kind ? Codebook::NormalFloat4 : Codebook::BnbFloat4);
  bytes = bytes.cast(node.getTypes().getIntegerType(8, false))
              .slice(0, 0, (depth * columns + 1) / 2);
  bytes = bytes / 16 + bytes * 16;
  // Parts of this size lie within a row and within a block.
  int64_t part = std::gcd(depth, size);
  Expr scales = node.input("absmax")
                    .toFloat()
                    .flatten()
                    .unsqueeze({1})
                    .expand({size / part})
                    .flatten()
                    .slice(0, 0, depth / part * columns)
                    .reshape({columns, depth / part});
  Expr weights =
      part == 1
          ? node.floats(getCodebook(codebook))
                    .gather(0, unpack(bytes, 4, node.integer(depth * columns))
                                   .toInt64())
                    .reshape({columns, depth}) *
                scales
          : node.emit("DequantizeBlocks",
                      {bytes.reshape({scales.sizes(), part / 2}), scales,
                       scales.like(0).expand({scales.sizes()})},
                      {{"bits", 4},
                       {"columns", depth},
                       {"integer_products", 0},
                       {"codebook", codebook}});
  return {matmul(a.toFloat(),
                 node.getInt("transB") ? weights.transpose({1, 0}) : weights)
              .castLike(a)};
}

static Exprs expandGatherBlockQuantized(Node &node) {
  Expr data = node.input("data"), indices = node.input("indices"),
       scales = node.input("scales"), zeros = node.input("zero_points");
  int64_t bits = node.getInt("bits"), size = node.getInt("block_size");
  int64_t axis = node.getAxis("gather_axis", data.rank()),
          blocked = node.getAxis("quantize_axis", data.rank());
  if (!checkBlocks(node, bits, size) ||
      !node.checkRank(scales, "scales", data.rank(), data.rank()) ||
      !node.checkRank(zeros, "zero_points", data.rank(), data.rank()))
    return {};
  bool isPacked = isBytes(data) && data.getElementType().isUnsignedInteger();
  if (isPacked && (axis != 0 || blocked + 1 != data.rank() || blocked == 0))
    return node.refuse("packed data is gathered along its first axis, and "
                       "quantized along its last");

  Expr values = data.gather(axis, indices);
  int64_t place = blocked + (blocked > axis ? indices.rank() - 1 : 0);
  if (isPacked)
    values = unpack(values, bits, values.size(-1) * (8 / bits));
  auto spread = [&](Expr parameter, bool holdsFields) {
    if (axis == blocked)
      return parameter
          .gather(axis, (indices.toInt64() % data.size(axis)) / size)
          .toFloat();
    parameter = parameter.gather(axis, indices);
    if (holdsFields)
      parameter = unpack(parameter, bits, scales.size(-1));
    return parameter.toFloat().gather(place,
                                      node.iota(values.size(place)) / size);
  };
  Expr centered = zeros ? values.toFloat() - spread(zeros, isPacked)
                        : values.toFloat() - (isPacked ? 1 << (bits - 1) : 0);
  return {(centered * spread(scales, false)).castLike(scales)};
}

//===----------------------------------------------------------------------===//
// Products of bytes
//===----------------------------------------------------------------------===//

static Exprs multiplyToFloat(Node &node, Expr a, Expr scale, Expr zero) {
  Expr bScale = node.input("b_scale"), bias = node.input("bias");
  Expr sums = node.emit("MatMulInteger",
                        {a, node.input("B"), zero, node.input("b_zero_point")});
  Expr y = sums.toFloat() * (scale.toFloat() * bScale.toFloat());
  return {(bias ? y + bias.toFloat() : y).castLike(bScale)};
}

static Exprs expandDynamicQuantizeMatMul(Node &node) {
  Exprs a = node.emit(3, "DynamicQuantizeLinear", {node.input("A")});
  return multiplyToFloat(node, a[0], a[1], a[2]);
}

static Exprs expandMatMulIntegerToFloat(Node &node) {
  return multiplyToFloat(node, node.input("A"), node.input("a_scale"),
                         node.input("a_zero_point"));
}

static Exprs expandQGemm(Node &node) {
  auto get = [&](StringRef name, StringRef turns) {
    Expr x = node.input(name);
    return node.checkRank(x, name, 2, 2) && node.getInt(turns)
               ? x.transpose({1, 0})
               : x;
  };
  Expr sums =
      node.emit("MatMulInteger",
                {get("A", "transA"), get("B", "transB"),
                 node.input("a_zero_point"), node.input("b_zero_point")});
  if (Expr bias = node.input("C"))
    sums = sums + bias;
  Expr scale =
      node.input("a_scale") * node.input("b_scale") * node.getFloat("alpha");
  Expr step = node.input("y_scale"), zero = node.input("y_zero_point");
  if (!step || !zero)
    return {sums.toFloat() * scale};
  return {narrow(node, sums.toFloat() * (scale / step), zero,
                 zero.getElementType())};
}

/// Each product rounds its activations to 8 bits, over their whole range.
static Exprs expandDynamicQuantizeLSTM(Node &node) {
  auto multiply = [&](Expr x, StringRef name, int64_t direction) {
    auto get = [&](StringRef suffix) {
      return node.input((name + suffix).str()).gather(0, direction);
    };
    Exprs a = node.emit(3, "DynamicQuantizeLinear", {x});
    Expr sums =
        node.emit("MatMulInteger", {a[0], get(""), a[2], get("_zero_point")});
    return sums.toFloat() * (a[1] * get("_scale").toFloat());
  };
  return expandQuantizedLSTM(node, multiply);
}

//===----------------------------------------------------------------------===//
// Standard operators between DequantizeLinear and QuantizeLinear
//===----------------------------------------------------------------------===//

static Expr getScalar(Expr parameter) {
  return parameter ? parameter.reshape({}) : parameter;
}

static Expr read(Expr x, Expr scale, Expr zero) {
  return dequantize(x, getScalar(scale), getScalar(zero));
}

/// The input `name`, by the scale and the zero point that are named after it.
static Expr read(Node &node, const std::string &name) {
  return read(node.input(name), node.input(name + "_scale"),
              node.input(name + "_zero_point"));
}

/// Quantizes the result `y` to the type of the input `like`.
static Exprs write(Node &node, Expr y, StringRef like = "X") {
  return {narrow(node, y * (1 / getScalar(node.input("Y_scale")).toFloat()),
                 getScalar(node.input("Y_zero_point")),
                 node.input(like).getElementType())};
}

static StringRef getStandardType(const Node &node) {
  return node.type.drop_front(strlen("QLinear"));
}

static Exprs expandBinary(Node &node) {
  return write(node,
               combine(getStandardType(node), read(node, "A"), read(node, "B")),
               "A");
}

static Exprs expandUnary(Node &node) {
  Expr x = read(node, "X");
  bool isChannelsLast =
      node.getInt("channels_last") && node.checkRank(x, "X", 3);
  Expr y = (isChannelsLast ? x.moveAxis(-1, 1) : x)
               .apply(getStandardType(node), {},
                      node.pick({"alpha", "auto_pad", "ceil_mode",
                                 "count_include_pad", "kernel_shape", "pads",
                                 "strides"}));
  return write(node, isChannelsLast ? y.moveAxis(1, -1) : y);
}

static Exprs expandReduceMean(Node &node) {
  return write(node, read(node, "X").reduce("ReduceMean", node.getInts("axes"),
                                            node.getInt("keepdims")));
}

static Exprs expandSoftmax(Node &node) {
  Expr x = read(node, "X");
  SmallVector<Attr> axis = node.pick({"axis"});
  // Before opset 13, all axes from `axis` on count as one.
  Expr y =
      node.getInt("opset") >= 13
          ? x.apply("Softmax", {}, axis)
          : x.apply("Flatten", {}, axis).apply("Softmax").reshape({x.sizes()});
  // A probability of 1 is a whole number of steps.
  Expr steps = (1 / getScalar(node.input("Y_scale")).toFloat()).apply("Floor");
  return {narrow(node, y * steps, getScalar(node.input("Y_zero_point")),
                 node.input("X").getElementType())};
}

static Exprs expandConcat(Node &node) {
  ArrayRef<Expr> rest = ArrayRef(node.inputs).drop_front(2);
  if (rest.size() % 3 != 0)
    return node.refuse("expected a scale and a zero point for each tensor");
  Exprs parts;
  for (; !rest.empty(); rest = rest.drop_front(3))
    parts.push_back(
        write(node, read(rest[0], rest[1], rest[2]), "Y_zero_point")[0]);
  return {concat(parts, node.getInt("axis"))};
}

static Exprs expandWhere(Node &node) {
  return write(node,
               where(node.input("condition"), read(node, "A"), read(node, "B")),
               "A");
}

//===----------------------------------------------------------------------===//
// Declarations
//===----------------------------------------------------------------------===//

static void populateProducts(Operators &operators) {
  using namespace vendor;
  addVendorOp(operators, "DynamicQuantizeLSTM",
              {{{"X", Floats},
                {"W", Bytes},
                {"R", Bytes},
                {"B", Floats, Optional},
                {"sequence_lens", Integers, Optional},
                {"initial_h", Floats, Optional},
                {"initial_c", Floats, Optional},
                {"P", Floats, Optional},
                {"W_scale", Floats},
                {"W_zero_point", Bytes},
                {"R_scale", Floats},
                {"R_zero_point", Bytes}},
               {{"activation_alpha", AttrKind::FloatList},
                {"activation_beta", AttrKind::FloatList},
                {"activations", AttrKind::StringList},
                {"clip", AttrKind::Float},
                {"direction", AttrKind::String},
                {"hidden_size", AttrKind::Int},
                {"input_forget", AttrKind::Int}}},
              expandDynamicQuantizeLSTM);
  addVendorOp(operators, "DynamicQuantizeMatMul",
              {{{"A", Floats},
                {"B", Bytes},
                {"b_scale", Floats},
                {"b_zero_point", Bytes, Optional},
                {"bias", Floats, Optional}}},
              expandDynamicQuantizeMatMul);
  addVendorOp(operators, "MatMulBnb4",
              {{{"A", Floats}, {"B", Bytes}, {"absmax", Floats}},
               {{"K", AttrKind::Int},
                {"N", AttrKind::Int},
                {"block_size", AttrKind::Int},
                {"quant_type", AttrKind::Int},
                {"transB", AttrKind::Int, 1}}},
              expandMatMulBnb4);
  addVendorOp(operators, "MatMulIntegerToFloat",
              {{{"A", Bytes},
                {"B", Bytes},
                {"a_scale", Floats},
                {"b_scale", Floats},
                {"a_zero_point", Bytes, Optional},
                {"b_zero_point", Bytes, Optional},
                {"bias", Floats, Optional}}},
              expandMatMulIntegerToFloat);
  addVendorOp(operators, "MatMulNBits",
              {{{"A", Floats},
                {"B", Bytes},
                {"scales", Floats},
                {"zero_points", Numbers, Optional},
                {"g_idx", Integers, Optional},
                {"bias", Floats, Optional}},
               {{"K", AttrKind::Int},
                {"N", AttrKind::Int},
                {"accuracy_level", AttrKind::Int},
                {"bits", AttrKind::Int, 4},
                {"block_size", AttrKind::Int},
                {"weight_prepacked", AttrKind::Int, 0}}},
              expandMatMulNBits);
  addVendorOp(operators, "QGemm",
              {{{"A", Bytes},
                {"a_scale", Floats},
                {"a_zero_point", Bytes, Optional},
                {"B", Bytes},
                {"b_scale", Floats},
                {"b_zero_point", Bytes, Optional},
                {"C", Integers, Optional},
                {"y_scale", Floats, Optional},
                {"y_zero_point", Bytes, Optional}},
               {{"alpha", AttrKind::Float, 1},
                {"transA", AttrKind::Int},
                {"transB", AttrKind::Int}}},
              expandQGemm);
}

static void populateQLinear(Operators &operators) {
  using namespace vendor;
  const std::vector<Input> unary = {{"X", Bytes},
                                    {"X_scale", Floats},
                                    {"X_zero_point", Bytes, Optional},
                                    {"Y_scale", Floats},
                                    {"Y_zero_point", Bytes, Optional}};
  addVendorOp(operators, "QLinearAveragePool",
              {unary,
               {{"auto_pad", AttrKind::String},
                {"ceil_mode", AttrKind::Int},
                {"channels_last", AttrKind::Int},
                {"count_include_pad", AttrKind::Int},
                {"kernel_shape", AttrKind::IntList},
                {"pads", AttrKind::IntList},
                {"strides", AttrKind::IntList}}},
              expandUnary);
  addVendorOp(operators, "QLinearGlobalAveragePool",
              {unary, {{"channels_last", AttrKind::Int}}}, expandUnary);
  addVendorOp(operators, "QLinearLeakyRelu",
              {unary, {{"alpha", AttrKind::Float}}}, expandUnary);
  addVendorOp(operators, "QLinearSigmoid", {unary}, expandUnary);
  addVendorOp(
      operators, "QLinearReduceMean",
      {unary, {{"axes", AttrKind::IntList}, {"keepdims", AttrKind::Int, 1}}},
      expandReduceMean);
  addVendorOp(
      operators, "QLinearSoftmax",
      {unary, {{"axis", AttrKind::Int, -1}, {"opset", AttrKind::Int, 13}}},
      expandSoftmax);

  std::vector<Input> binary = {{"A", Bytes},
                               {"A_scale", Floats},
                               {"A_zero_point", Bytes, Optional},
                               {"B", Bytes},
                               {"B_scale", Floats},
                               {"B_zero_point", Bytes, Optional},
                               {"Y_scale", Floats},
                               {"Y_zero_point", Bytes, Optional}};
  for (StringRef type : {"QLinearAdd", "QLinearMul"})
    addVendorOp(operators, type, {binary}, expandBinary);
  binary.insert(binary.begin(), {"condition", Integers});
  addVendorOp(operators, "QLinearWhere", {binary}, expandWhere);
  addVendorOp(operators, "QLinearConcat",
              {{{"Y_scale", Floats},
                {"Y_zero_point", Bytes},
                {"inputs", Numbers, Variadic}},
               {{"axis", AttrKind::Int}}},
              expandConcat);
}

void populateContribQuantization(Operators &operators) {
  using namespace vendor;
  populateProducts(operators);
  populateQLinear(operators);
  addVendorOp(operators, "GatherBlockQuantized",
              {{{"data", Numbers},
                {"indices", Integers},
                {"scales", Floats},
                {"zero_points", Numbers, Optional}},
               {{"bits", AttrKind::Int, 4},
                {"block_size", AttrKind::Int, 128},
                {"gather_axis", AttrKind::Int},
                {"quantize_axis", AttrKind::Int, 1}}},
              expandGatherBlockQuantized);
  for (StringRef type : {"DequantizeLinear", "QuantizeLinear"})
    addVendorOp(
        operators, type,
        {{{"x", Numbers}, {"scale", Floats}, {"zero_point", Numbers, Optional}},
         {{"axis", AttrKind::Int}}},
        [](Node &node) {
          return Exprs{node.emit(node.type, node.inputs, node.pick({"axis"}))};
        });
}

} // namespace onnxcc::legalize
