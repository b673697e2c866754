//===- Properties.cpp - The properties of StableHLO ops -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bytecode.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace onnxcc::payload {

/// By op, in the order in which they are stored, which is the alphabet's.
static llvm::StringMap<SmallVector<StringRef>> listProperties() {
  llvm::StringMap<SmallVector<StringRef>> table;
  auto add = [&](StringRef ops, ArrayRef<StringRef> groups) {
    for (StringRef op : llvm::split(ops, ' ')) {
      SmallVector<StringRef> &names = table[("vhlo." + op).str()];
      for (StringRef group : groups)
        llvm::SplitString(group, names);
      llvm::sort(names);
    }
  };

  add("func_v1", {"arg_attrs function_type res_attrs sym_name sym_visibility"});
  add("call_v1", {"callee"});
  add("composite_v1 composite_v2",
      {"composite_attributes decomposition name version"});
  StringRef customCall =
      "api_version backend_config call_target_name called_computations "
      "has_side_effect operand_layouts output_operand_aliases result_layouts";
  add("custom_call_v1", {customCall});
  add("custom_call_v2", {customCall, "result_tilings"});

  add("cbrt_v2 cosine_v2 exp2_v1 exponential_v2 exponential_minus_one_v2 "
      "log_v2 log2_v1 log_plus_one_v2 logistic_v2 rsqrt_v2 sine_v2 sqrt_v2 "
      "tan_v2 tanh_v2",
      {"result_accuracy"});
  add("compare_v1", {"compare_type comparison_direction"});
  add("reduce_precision_v1", {"exponent_bits mantissa_bits"});
  add("fft_v1", {"fft_length fft_type"});

  add("constant_v1", {"value"});
  add("iota_v1 dynamic_iota_v1", {"iota_dimension"});
  add("concatenate_v1 get_dimension_size_v1", {"dimension"});
  add("reduce_v1 reverse_v1", {"dimensions"});
  add("transpose_v1", {"permutation"});
  add("broadcast_in_dim_v1", {"broadcast_dimensions"});
  add("dynamic_broadcast_in_dim_v1",
      {"broadcast_dimensions known_expanding_dimensions "
       "known_nonexpanding_dimensions"});
  add("slice_v1", {"limit_indices start_indices strides"});
  add("dynamic_slice_v1", {"slice_sizes"});
  add("pad_v1", {"edge_padding_high edge_padding_low interior_padding"});
  add("sort_v1", {"dimension is_stable"});
  add("reduce_window_v1", {"base_dilations padding window_dilations "
                           "window_dimensions window_strides"});

  StringRef dot = "lhs_batching_dimensions lhs_contracting_dimensions "
                  "rhs_batching_dimensions rhs_contracting_dimensions "
                  "precision_config";
  StringRef algorithm =
      "accumulation_type allow_imprecise_accumulation lhs_component_count "
      "lhs_precision_type num_primitive_operations rhs_component_count "
      "rhs_precision_type";
  add("dot_general_v1", {dot});
  add("dot_general_v2", {dot, algorithm});
  add("dot_general_v3",
      {dot, algorithm, "block_scaling_config sparsity_config"});

  StringRef convolution =
      "input_batch_dimension input_feature_dimension input_spatial_dimensions "
      "kernel_input_feature_dimension kernel_output_feature_dimension "
      "kernel_spatial_dimensions output_batch_dimension "
      "output_feature_dimension output_spatial_dimensions batch_group_count "
      "feature_group_count lhs_dilation rhs_dilation window_reversal "
      "window_strides precision_config";
  add("convolution_v1 dynamic_conv_v1", {convolution, "padding"});
  add("dynamic_conv_v2", {convolution});

  StringRef indices = "index_vector_dim indices_are_sorted";
  StringRef gather = "collapsed_slice_dims offset_dims start_index_map";
  StringRef batched = "operand_batching_dims start_indices_batching_dims";
  add("gather_v1", {indices, gather, "slice_sizes"});
  add("gather_v2", {indices, gather, batched, "slice_sizes"});
  add("dynamic_gather_v1", {indices, gather});
  add("dynamic_gather_v2", {indices, gather, batched});
  StringRef scatter = "inserted_window_dims scatter_dims_to_operand_dims "
                      "unique_indices update_window_dims";
  add("scatter_v1", {indices, scatter});
  add("scatter_v2",
      {indices, scatter, "input_batching_dims scatter_indices_batching_dims"});
  return table;
}

static const llvm::StringMap<SmallVector<StringRef>> &getProperties() {
  static const auto table = listProperties();
  return table;
}

bool isKnownVersion(StringRef opName) {
  return opName.ends_with("_v1") || getProperties().contains(opName);
}

namespace {
/// An interface attaches only to an op whose dialect is loaded.
struct VhloDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(VhloDialect)

  explicit VhloDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<VhloDialect>()) {
    allowUnknownOperations();
  }
  static StringRef getDialectNamespace() { return "vhlo"; }
};

struct PropertyReader : BytecodeOpInterface::FallbackModel<PropertyReader> {
  static LogicalResult readProperties(DialectBytecodeReader &reader,
                                      OperationState &state) {
    for (StringRef name : getProperties().at(state.name.getStringRef())) {
      Attribute value;
      if (failed(reader.readAttribute(value)))
        return failure();
      state.attributes.set(name, value);
    }
    return success();
  }

  void writeProperties(Operation *, DialectBytecodeWriter &) const {
    llvm_unreachable("a payload is written without properties");
  }
};
} // namespace

void registerProperties(MLIRContext *context) {
  context->loadDialect<VhloDialect>();
  for (StringRef name : getProperties().keys())
    OperationName(name, context).attachInterface<PropertyReader>();
}

} // namespace onnxcc::payload
