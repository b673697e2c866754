//===- VendorQuantization.cpp - ONNX Runtime's quantized operators --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Quantization.h"
#include "../Vendor.h"

using namespace mlir;

namespace onnxcc::legalize {

//===----------------------------------------------------------------------===//
// Weights of a few bits
//===----------------------------------------------------------------------===//

/// The first `count` fields of `bits` that the last axis of `bytes` holds.
static Expr unpack(Expr bytes, int64_t bits, Expr count) {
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
  Expr a = node.input(0), zeros = node.input(3), groups = node.input(4),
       bias = node.input(5);
  int64_t depth = node.getInt("K"), columns = node.getInt("N");
  int64_t bits = node.getInt("bits", 4), size = node.getInt("block_size");
  if (!node.checkRange("K", depth, 1) || !node.checkRange("N", columns, 1) ||
      !checkBlocks(node, bits, size) ||
      !node.checkRange("weight_prepacked", node.getInt("weight_prepacked"), 0,
                       0))
    return {};
  int64_t blocks = llvm::divideCeilSigned(depth, size);
  Expr bytes = node.input(1).reshape({columns, blocks, size * bits / 8});
  Expr scales = node.input(2).toFloat().reshape({columns, blocks});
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
    constexpr int64_t int8Level = 4;
    weights = node.emit(
        "DequantizeBlocks", {bytes, scales, zeros},
        {{"bits", bits},
         {"columns", depth},
         {"integer_products", node.getInt("accuracy_level") == int8Level}});
  }
  Expr y = matmul(a.toFloat(), weights.transpose({1, 0}));
  return {(bias ? y + bias.toFloat() : y).castLike(a)};
}

static Exprs expandGatherBlockQuantized(Node &node) {
  Expr data = node.input(0), indices = node.input(1), scales = node.input(2),
       zeros = node.input(3);
  int64_t bits = node.getInt("bits", 4), size = node.getInt("block_size", 128);
  node.set({"quantize_axis", node.getInt("quantize_axis", 1)});
  int64_t axis = node.getAxis("gather_axis", data.rank()),
          blocked = node.getAxis("quantize_axis", data.rank());
  if (!checkBlocks(node, bits, size) ||
      !node.checkRank(scales, "scales", data.rank(), data.rank()) ||
      !node.checkRank(zeros, "zero_points", data.rank(), data.rank()))
    return {};
  bool isPacked = isBytes(data);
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

static Expr multiplyToFloat(Node &node, Expr a, Expr aScale, Expr aZero, Expr b,
                            Expr bScale, Expr bZero, Expr bias) {
  Expr sums = node.emit("MatMulInteger", {a, b, aZero, bZero});
  Expr y = sums.toFloat() * (aScale.toFloat() * bScale.toFloat());
  return (bias ? y + bias.toFloat() : y).castLike(bScale);
}

static Exprs expandDynamicQuantizeMatMul(Node &node) {
  Exprs a = node.emit(3, "DynamicQuantizeLinear", {node.input(0)});
  return {multiplyToFloat(node, a[0], a[1], a[2], node.input(1), node.input(2),
                          node.input(3), node.input(4))};
}

static Exprs expandMatMulIntegerToFloat(Node &node) {
  return {multiplyToFloat(node, node.input(0), node.input(2), node.input(4),
                          node.input(1), node.input(3), node.input(5),
                          node.input(6))};
}

static Exprs expandQGemm(Node &node) {
  auto get = [&](size_t index, StringRef name, StringRef turns) {
    Expr x = node.input(index);
    return node.checkRank(x, name, 2, 2) && node.getInt(turns)
               ? x.transpose({1, 0})
               : x;
  };
  Expr sums =
      node.emit("MatMulInteger", {get(0, "A", "transA"), get(3, "B", "transB"),
                                  node.input(2), node.input(5)});
  if (Expr bias = node.input(6))
    sums = sums + bias;
  Expr scale = node.input(1) * node.input(4) * node.getFloat("alpha", 1);
  if (!node.input(7) || !node.input(8))
    return {sums.toFloat() * scale};
  return {narrow(node, sums.toFloat() * (scale / node.input(7)), node.input(8),
                 node.input(8).getElementType())};
}

//===----------------------------------------------------------------------===//
// Standard operators between DequantizeLinear and QuantizeLinear
//===----------------------------------------------------------------------===//

static Expr getScalar(Expr parameter) {
  return parameter ? parameter.reshape({}) : parameter;
}

/// The input `first`, which its scale and its zero point follow.
static Expr read(Node &node, size_t first) {
  return dequantize(node, node.input(first), getScalar(node.input(first + 1)),
                    getScalar(node.input(first + 2)));
}

/// Quantizes `y` by the inputs `first` and the next, to the type of `like`.
static Exprs write(Node &node, Expr y, size_t first, size_t like = 0) {
  return {narrow(node, y * (1 / getScalar(node.input(first)).toFloat()),
                 getScalar(node.input(first + 1)),
                 node.input(like).getElementType())};
}

static Exprs expandBinary(Node &node) {
  return write(node,
               combine(node.type.drop_front(strlen("QLinear")), read(node, 0),
                       read(node, 3)),
               6);
}

static Exprs expandUnary(Node &node) {
  Expr x = read(node, 0);
  bool isChannelsLast =
      node.getInt("channels_last") && node.checkRank(x, "X", 3);
  Expr y = (isChannelsLast ? x.moveAxis(-1, 1) : x)
               .apply(node.type.drop_front(strlen("QLinear")), {},
                      node.pick({"alpha", "auto_pad", "ceil_mode",
                                 "count_include_pad", "kernel_shape", "pads",
                                 "strides"}));
  return write(node, isChannelsLast ? y.moveAxis(1, -1) : y, 3);
}

static Exprs expandReduceMean(Node &node) {
  return write(node,
               read(node, 0).reduce("ReduceMean", node.getInts("axes"),
                                    node.getInt("keepdims", 1)),
               3);
}

static Exprs expandSoftmax(Node &node) {
  Expr x = read(node, 0);
  SmallVector<Attr> axis = {{"axis", node.getInt("axis", -1)}};
  // Before opset 13, all axes from `axis` on count as one.
  return write(
      node,
      node.getInt("opset", 13) >= 13
          ? x.apply("Softmax", {}, axis)
          : x.apply("Flatten", {}, axis).apply("Softmax").reshape({x.sizes()}),
      3);
}

static Exprs expandConcat(Node &node) {
  if (node.inputs.size() % 3 != 2)
    return node.refuse("expected a scale and a zero point for each tensor");
  Exprs parts;
  for (size_t first = 2; first < node.inputs.size(); first += 3)
    parts.push_back(write(node, read(node, first), 0, 1).front());
  return {concat(parts, node.getInt("axis"))};
}

static Exprs expandWhere(Node &node) {
  return write(node, where(node.input(0), read(node, 1), read(node, 4)), 7, 1);
}

/// Only the weights are rounded: the activations stay floats.
static Exprs expandDynamicQuantizeLSTM(Node &node) {
  if (node.has("activation_alpha") || node.has("activation_beta"))
    return node.refuse("activations with parameters are not supported");
  Exprs inputs;
  for (size_t index = 0; index < 8; ++index)
    inputs.push_back(node.input(index));
  for (size_t index : {1, 2}) {
    Expr weights = inputs[index];
    if (!node.checkRank(weights, "the weights", 3, 3))
      return {};
    auto byColumn = [&](size_t parameter) {
      return node.input(parameter).toFloat().reshape({weights.size(0), 1, -1});
    };
    inputs[index] = ((weights.toFloat() - byColumn(7 + 2 * index)) *
                     byColumn(6 + 2 * index))
                        .transpose({0, 2, 1});
  }
  return node.emit(3, "LSTM", inputs,
                   node.pick({"activations", "clip", "direction", "hidden_size",
                              "input_forget"}));
}

void populateVendorQuantization(Operators &operators) {
  addVendorOp(operators, "DynamicQuantizeLSTM", "FBBfifffFBFB", 3,
              expandDynamicQuantizeLSTM);
  addVendorOp(operators, "DynamicQuantizeMatMul", "FBFbf", 1,
              expandDynamicQuantizeMatMul);
  addVendorOp(operators, "GatherBlockQuantized", "IIFi", 1,
              expandGatherBlockQuantized);
  addVendorOp(operators, "MatMulIntegerToFloat", "BBFFbbf", 1,
              expandMatMulIntegerToFloat);
  addVendorOp(operators, "MatMulNBits", "FBFnif", 1, expandMatMulNBits);
  addVendorOp(operators, "QGemm", "BFbBFbifb", 1, expandQGemm);
  for (StringRef type : {"QLinearAdd", "QLinearMul"})
    addVendorOp(operators, type, "BFbBFbFb", 1, expandBinary);
  for (StringRef type : {"QLinearAveragePool", "QLinearGlobalAveragePool",
                         "QLinearLeakyRelu", "QLinearSigmoid"})
    addVendorOp(operators, type, "BFbFb", 1, expandUnary);
  addVendorOp(operators, "QLinearConcat", "FBBFB*", 1, expandConcat);
  addVendorOp(operators, "QLinearReduceMean", "BFbFb", 1, expandReduceMean);
  addVendorOp(operators, "QLinearSoftmax", "BFbFb", 1, expandSoftmax);
  addVendorOp(operators, "QLinearWhere", "IBFBBFBFB", 1, expandWhere);
  for (StringRef type : {"DequantizeLinear", "QuantizeLinear"})
    addVendorOp(operators, type, "NFn", 1, [](Node &node) {
      return Exprs{node.emit(node.type, node.inputs, node.pick({"axis"}))};
    });
}

} // namespace onnxcc::legalize
