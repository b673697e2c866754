onnxcc_add_library(OnnxccSymbolic
  Atoms.cpp
  Polynomial.cpp)
