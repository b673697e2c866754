//===- Payload.h - StableHLO ops as nodes -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op is a node whose type is its name without a version, and whose regions
// are named "0", "1" and so on. Its numbers are `i64` attributes, and its lists
// `array<i64>`. A function of the payload is a model-local function.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_FRONTEND_LEGALIZE_PAYLOAD_H
#define ONNXCC_FRONTEND_LEGALIZE_PAYLOAD_H

#include "onnxcc/Frontend/Import/Import.h"

namespace onnxcc::payload {

/// For `importModel`.
extern const PayloadReader reader;

constexpr llvm::StringLiteral opDomain = "stablehlo";

/// The type of a custom call's node is its target, and its regions call the
/// computations that it names.
constexpr llvm::StringLiteral customCallDomain = "stablehlo.custom_call";

/// The node's attribute that lists the types that the payload gives its
/// results.
constexpr llvm::StringLiteral typesAttrName = "result_types";

/// On a node that will stay opaque: why, and what to do about it.
constexpr llvm::StringLiteral problemAttrName = "onnx.problem";

/// Where tf2onnx puts TensorFlow's ops, unless it is in the default domain.
constexpr llvm::StringLiteral tensorFlowDomain =
    "ai.onnx.converters.tensorflow";

} // namespace onnxcc::payload

#endif // ONNXCC_FRONTEND_LEGALIZE_PAYLOAD_H
