onnxcc_add_library(OnnxccAnalysis
  Chain.cpp
  Extents.cpp
  Kernel.cpp
  Polynomial.cpp
  RegisterTile.cpp
  Structure.cpp
  Winograd.cpp

  LINK
  OnnxccCoreDialect
  OnnxccSupport)
