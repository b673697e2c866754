onnxcc_add_library(OnnxccMachine
  CostModel.cpp
  DotProducts.cpp
  RegisterTile.cpp
  TargetInfo.cpp

  LINK
  OnnxccModuleDialect)
