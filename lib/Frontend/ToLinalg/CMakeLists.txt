onnxcc_tablegen(Frontend/ToLinalg/Passes.td
  .h.inc "-gen-pass-decls -name ToLinalg")
list(TRANSFORM ONNX_LOWERED_FAMILIES APPEND .cpp OUTPUT_VARIABLE families)
onnxcc_add_library(OnnxccToLinalg
  Conversions.cpp
  Families.cpp
  Generics.cpp
  Halves.cpp
  Loops.cpp
  LowerToLinalg.cpp
  Lowering.cpp
  Scalar.cpp
  Sizes.cpp
  Sort.cpp
  Views.cpp
  ${families}

  LINK
  OnnxccModuleDialect
  OnnxccRuntimeDialect
  OnnxccShapes)
