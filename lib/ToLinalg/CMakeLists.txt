onnxcc_tablegen(ToLinalg/Passes.td .h.inc "-gen-pass-decls -name ToLinalg")
onnxcc_add_library(OnnxccToLinalg
  Contraction.cpp
  Conversions.cpp
  Convolution.cpp
  Elementwise.cpp
  Families.cpp
  Gather.cpp
  Generator.cpp
  Generics.cpp
  Loops.cpp
  LowerToLinalg.cpp
  Lowering.cpp
  Movement.cpp
  Normalization.cpp
  Pooling.cpp
  Reduction.cpp
  Resize.cpp
  Scalar.cpp
  Sizes.cpp
  Views.cpp

  LINK
  OnnxccCoreDialect
  OnnxccShapes)
