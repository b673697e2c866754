onnxcc_add_library(OnnxccDriver
  Pipeline.cpp
  Registration.cpp

  LINK
  OnnxccCoreDialect
  OnnxccONNXDialect
  OnnxccSupport)
