onnxcc_add_library(OnnxccModuleDialect
  Form.cpp
  Module.cpp
  Stage.cpp

  LINK
  OnnxccKernelDialect)
