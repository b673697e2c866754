onnxcc_add_library(OnnxccSupport
  Constants.cpp
  Locations.cpp
  Properties.cpp
  Shapes.cpp
  StridedCopy.cpp
  Text.cpp)
