//===- Advice.cpp - ONNX Runtime's operators that are refused -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Contrib.h"

using namespace mlir;

namespace onnxcc::legalize {

StringRef getAdvice(StringRef domain, StringRef type) {
  if (domain == "com.microsoft.nchwc")
    return "ONNX Runtime has optimized this file for one CPU; compile the "
           "original, or save it at the level ORT_ENABLE_EXTENDED";
  if (domain != vendorDomain)
    return "";
  return llvm::StringSwitch<StringRef>(type)
      .Cases("BeamSearch", "BifurcationDetector", "GreedySearch", "Sampling",
             "WhisperBeamSearch",
             "it is part of a search for tokens; export the encoder and the "
             "decoder alone, as Optimum does, and search in the application")
      .Case("DecoderMaskedMultiHeadAttention",
            "export the decoder without --use_decoder_masked_attention, which "
            "gives MultiHeadAttention")
      .Case("DynamicTimeWarping", "export the model up to the matrix of costs, "
                                  "and align in the application")
      .Case("SparseAttention", "export it as GroupQueryAttention, with the "
                               "pattern as attention_bias")
      .Cases("GatherPacked", "MatMulFpQ4",
             "quantize the original with MatMulNBitsQuantizer, which writes "
             "MatMulNBits and GatherBlockQuantized")
      .Case("AttnLSTM", "export the cell as a Loop of standard operators")
      .Case("MaxpoolWithMask", "export it as Where and MaxPool")
      .Case("SparseToDenseMatMul",
            "export the product with a dense input, as MatMul")
      .Case("WordConvEmbedding",
            "export it as Gather, Conv, ReduceMax and Tanh")
      .Default("");
}

} // namespace onnxcc::legalize
