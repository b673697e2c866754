onnxcc_add_library(OnnxccSupport
  Constants.cpp
  TargetInfo.cpp
  Text.cpp)
