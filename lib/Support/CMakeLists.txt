onnxcc_add_library(OnnxccSupport
  Constants.cpp
  Locations.cpp
  Properties.cpp
  Regex.cpp
  StridedCopy.cpp
  TargetInfo.cpp
  Text.cpp)
