//===- ScalarInputs.cpp - The ranks of scalar inputs ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ScalarInputs.h"

using namespace mlir;

namespace onnxcc::legalize {

ScalarInputs::ScalarInputs(func::FuncOp function)
    : isListAlike(function.getNumArguments()),
      hasOthers(function.getNumArguments()) {
  for (BlockArgument input : function.getArguments())
    if (auto type = dyn_cast<RankedTensorType>(input.getType());
        type && type.getRank() == 0) {
      sources[input].insert(input.getArgNumber());
      isListAlike.set(input.getArgNumber());
    }
}

/// Whether the operator reads its input as one number.
static bool readsNumber(const Node &node, size_t index) {
  static constexpr StringLiteral names[] = {"M",
                                            "K",
                                            "axis",
                                            "cond",
                                            "constant_value",
                                            "delta",
                                            "depth",
                                            "dft_length",
                                            "frame_length",
                                            "frame_step",
                                            "iou_threshold",
                                            "k",
                                            "limit",
                                            "max",
                                            "max_output_boxes_per_class",
                                            "min",
                                            "position",
                                            "ratio",
                                            "score_threshold",
                                            "start",
                                            "training_mode"};
  StringRef name = index < node.inputNames.size() ? node.inputNames[index] : "";
  return (llvm::is_contained(names, name) &&
          !node.type.ends_with("Attention")) ||
         name == "total_sequence_length" || name.ends_with("_scale") ||
         name.ends_with("_zero_point") || node.type.ends_with("Window") ||
         node.type == "MelWeightMatrix";
}

static bool isElementwise(const Node &node) {
  static constexpr StringLiteral types[] = {
#define ONNXCC_ELEMENTWISE(Name) #Name,
#include "onnxcc/Dialect/ONNX/Ops/Families.def"
  };
  return node.domain.empty() && llvm::is_contained(types, node.type);
}

void ScalarInputs::note(const Node &node, ValueRange inputs,
                        ValueRange results) {
  for (auto [index, input] : llvm::enumerate(inputs)) {
    auto own = sources.lookup(input);
    if (own.empty() || readsNumber(node, index))
      continue;
    // A list of one element broadcasts as a scalar does, if there is an axis.
    bool broadcasts =
        isElementwise(node) || (node.type == "Expand" && index == 0);
    auto type = results.size() == 1
                    ? dyn_cast<RankedTensorType>(results[0].getType())
                    : nullptr;
    if (type && broadcasts && type.getRank() == 0)
      sources[results[0]].insert_range(own);
    else if (type && (broadcasts || (node.type == "Reshape" && index == 0)))
      for (unsigned source : own)
        hasOthers.set(source);
    else
      noteRankMatters(input);
  }
}

void ScalarInputs::noteRankMatters(ValueRange values) {
  for (Value value : values)
    for (unsigned source : sources.lookup(value)) {
      isListAlike.reset(source);
      hasOthers.set(source);
    }
}

} // namespace onnxcc::legalize
