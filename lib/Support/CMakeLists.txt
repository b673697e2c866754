onnxcc_add_library(OnnxccSupport
  Constants.cpp
  StridedCopy.cpp
  TargetInfo.cpp
  Text.cpp)
