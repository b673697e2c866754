//===- Vendor.cpp - What the families of ONNX Runtime's operators share ---===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Vendor.h"
#include "Schema.h"

#include "onnxcc/Support/Text.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace onnxcc::legalize {

static void checkInput(Node &node, size_t index, char letter) {
  Expr input = node.input(index);
  if (!input) {
    if (llvm::isUpper(letter))
      node.error() << "input " << index << " is missing";
    return;
  }
  Type type = isa<RankedTensorType>(input.getType()) ? input.getElementType()
                                                     : input.getType();
  auto [fits, expected] =
      llvm::toLower(letter) == 'f'   ? std::pair(isa<FloatType>(type), "floats")
      : llvm::toLower(letter) == 'i' ? std::pair(type.isInteger(), "integers")
      : llvm::toLower(letter) == 'b'
          ? std::pair(type.isInteger(8), "int8 or uint8")
          : std::pair(type.isIntOrFloat(), "numbers");
  if (!fits)
    node.error() << "input " << index << " is of " << describeType(type)
                 << ", expected a tensor of " << expected;
}

/// With no schema to give each attribute's type, its name does.
static char getAttributeKind(StringRef name) {
  auto isAmong = [&](StringRef names) {
    return llvm::is_contained(llvm::split(names, ' '), name);
  };
  if (isAmong("activation auto_pad direction k_quant_type v_quant_type"))
    return 's';
  if (isAmong("activations"))
    return 'S';
  if (isAmong("activation_params"))
    return 'F';
  if (isAmong("axes dilations kernel_shape pads qkv_hidden_sizes strides"))
    return 'I';
  return isAmong("activation_alpha activation_beta activation_gamma alpha beta "
                 "clip epsilon mask_filter_value qk_norm_epsilon scale softcap")
             ? 'f'
             : 'i';
}

void addVendorOp(Operators &operators, StringRef type, StringRef inputs,
                 size_t numOutputs, const Expansion &expansion,
                 StringRef domain) {
  bool isOpen = inputs.consume_back("*");
  operators.expand({getFullName(domain, type)}, [=](Node &node) {
    for (size_t index = 0; index < std::max(inputs.size(), node.inputs.size());
         ++index) {
      if (index < inputs.size() || isOpen)
        checkInput(node, index, index < inputs.size() ? inputs[index] : 'N');
      else if (node.input(index))
        node.error() << "input " << index
                     << " is not supported, expected at most " << inputs.size()
                     << " inputs";
    }
    for (size_t index = numOutputs; index < node.outputs.size(); ++index)
      if (node.hasOutput(index))
        node.error() << "output " << index
                     << " is not supported, expected at most " << numOutputs
                     << " outputs";
    checkAttributes(node, getAttributeKind);

    return node.hasFailed() ? Exprs() : expansion(node);
  });
}

Expr splitHeads(Expr x, int64_t heads) {
  return x.reshape({x.sizes(0, 2), heads, x.size(2) / heads});
}

Expr getAttentionScale(Node &node, Expr query) {
  if (double given = node.getFloat("scale"); given != 0)
    return query.like(given);
  return 1 / query.size(-1).castLike(query).apply("Sqrt");
}

} // namespace onnxcc::legalize
