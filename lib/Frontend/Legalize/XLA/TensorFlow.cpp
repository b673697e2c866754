//===- TensorFlow.cpp - The XLA ops that tf2onnx passes through -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each is rewritten to the form of the StableHLO op that means the same.
//
//===----------------------------------------------------------------------===//

#include "XLA.h"

#include "onnxcc/Frontend/Legalize/Payload.h"

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/unknown_field_set.h"

using namespace mlir;

namespace onnxcc::legalize {

namespace {
/// A field of `dimension_numbers`, and StableHLO's attribute for it.
struct Field {
  int number;
  StringRef name;
  bool isList = true;
};
} // namespace

/// A list may be packed or not.
static bool appendValues(const google::protobuf::UnknownField &field,
                         Ints &values) {
  using google::protobuf::UnknownField;
  if (field.type() == UnknownField::TYPE_VARINT) {
    values.push_back(static_cast<int64_t>(field.varint()));
    return true;
  }
  if (field.type() != UnknownField::TYPE_LENGTH_DELIMITED)
    return false;
  StringRef bytes(field.length_delimited().data(),
                  field.length_delimited().size());
  google::protobuf::io::CodedInputStream stream(bytes.bytes_begin(),
                                                static_cast<int>(bytes.size()));
  for (uint64_t value = 0; !stream.ExpectAtEnd();
       values.push_back(static_cast<int64_t>(value)))
    if (!stream.ReadVarint64(&value))
      return false;
  return true;
}

static void readDimensionNumbers(Node &node, ArrayRef<Field> fields) {
  google::protobuf::UnknownFieldSet message;
  bool isValid =
      node.has("dimension_numbers") &&
      message.ParseFromString(node.getString("dimension_numbers").str());
  for (const Field &field : fields) {
    Ints values;
    for (int index = 0; index < message.field_count(); ++index)
      if (message.field(index).number() == field.number)
        isValid &= appendValues(message.field(index), values);
    if (field.isList)
      node.set({field.name, IntsRef(values)});
    else
      node.set({field.name, values.empty() ? 0 : values.back()});
  }
  if (!isValid)
    node.error() << "attribute \"dimension_numbers\" is missing or damaged";
}

/// Input `index`, which must be known, since it decides how kernels index.
static Ints getConstantInput(Node &node, size_t index, StringRef name) {
  Facts facts = node.input(index).getFacts();
  if (facts.elementType.isInteger() && facts.contents &&
      llvm::all_of(*facts.contents, std::mem_fn(&Dim::isConstant)))
    return llvm::map_to_vector(*facts.contents, std::mem_fn(&Dim::getConstant));
  node.error() << name
               << " is known only at run time, expected constant integers";
  return {};
}

static Exprs expandGather(Node &node) {
  readDimensionNumbers(node, {{1, "offset_dims"},
                              {2, "collapsed_slice_dims"},
                              {3, "start_index_map"},
                              {4, "index_vector_dim", false},
                              {5, "operand_batching_dims"},
                              {6, "start_indices_batching_dims"}});
  return expandAsXlaOp(node, "dynamic_gather");
}

static Exprs expandDot(Node &node) {
  readDimensionNumbers(node, {{1, "lhs_contracting_dimensions"},
                              {2, "rhs_contracting_dimensions"},
                              {3, "lhs_batching_dimensions"},
                              {4, "rhs_batching_dimensions"}});
  return expandAsXlaOp(node, "dot_general");
}

static Exprs expandConv(Node &node) {
  readDimensionNumbers(node, {{3, "kernel_input_feature_dimension", false},
                              {4, "kernel_output_feature_dimension", false},
                              {6, "kernel_spatial_dimensions"},
                              {7, "input_batch_dimension", false},
                              {8, "input_feature_dimension", false},
                              {9, "output_batch_dimension", false},
                              {10, "output_feature_dimension", false},
                              {11, "input_spatial_dimensions"},
                              {12, "output_spatial_dimensions"}});
  for (auto [index, name] : {std::pair(2, "window_strides"),
                             {4, "lhs_dilation"},
                             {5, "rhs_dilation"}})
    node.set({name, IntsRef(getConstantInput(node, index, name))});
  Ints groups = getConstantInput(node, 6, "feature_group_count");
  if (node.checkLength("feature_group_count", groups.size(), 1))
    node.set({"feature_group_count", groups.front()});
  node.inputs = {node.input(0), node.input(1), node.input(3)};
  return expandAsXlaOp(node, "dynamic_conv");
}

/// StableHLO takes one scalar for each start, in place of the list at `index`.
static Exprs expandWithStarts(Node &node, size_t index, StringRef type) {
  Exprs starts = getIndices(node, node.input(index), "the list of starts",
                            node.input(0).rank());
  node.inputs.insert(node.inputs.erase(node.inputs.begin() + index),
                     starts.begin(), starts.end());
  return expandAsXlaOp(node, type);
}

void populateXLATensorFlow(Operators &operators) {
  auto add = [&](Operators::Names types, int numInputs,
                 const Expansion &expansion) {
    for (StringRef domain : {StringRef(), StringRef(payload::tensorFlowDomain)})
      addCheckedOp(operators, domain, types, numInputs, [=](Node &node) {
        // These repeat the types of the inputs.
        node.ignore({"LhsT", "RhsT", "T", "Tindices"});
        return expansion(node);
      });
  };
  add({"PreventGradient", "XlaSharding"}, 1, [](Node &node) {
    node.ignoreAllAttributes();
    return node.inputs;
  });
  add({"XlaConv", "XlaConvV2"}, 7, expandConv);
  add({"XlaDot", "XlaDotV2"}, 2, expandDot);
  add({"XlaDynamicSlice"}, 3,
      [](Node &node) { return expandWithStarts(node, 1, "dynamic_slice"); });
  add({"XlaDynamicUpdateSlice"}, 3, [](Node &node) {
    return expandWithStarts(node, 2, "dynamic_update_slice");
  });
  add({"XlaEinsum"}, 2, [](Node &node) {
    return Exprs{node.emit("Einsum", node.inputs,
                           {{"equation", node.getString("equation")}})};
  });
  add({"XlaGather"}, 3, expandGather);
  add({"XlaPad"}, 5,
      [](Node &node) { return expandAsXlaOp(node, "dynamic_pad"); });
}

} // namespace onnxcc::legalize
