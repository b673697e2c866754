onnxcc_add_library(OnnxccMachine
  RegisterTile.cpp
  TargetInfo.cpp

  LINK
  OnnxccKernelDialect)
