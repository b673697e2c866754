onnxcc_add_library(OnnxccSupport
  Constants.cpp
  Locations.cpp
  Platform.cpp
  Properties.cpp
  Shapes.cpp
  StridedCopy.cpp
  Text.cpp)
