onnxcc_add_library(OnnxccSupport
  Constants.cpp
  Locations.cpp
  Properties.cpp
  StridedCopy.cpp
  Text.cpp)
