list(TRANSFORM ONNX_LOWERED_FAMILIES APPEND .cpp OUTPUT_VARIABLE families)
onnxcc_add_library(OnnxccShapes
  Facts.cpp
  Inference.cpp
  Rules.cpp
  Types.cpp
  Verifier.cpp
  ${families}

  LINK
  OnnxccONNXDialect
  OnnxccRegex
  OnnxccSymbolic)
