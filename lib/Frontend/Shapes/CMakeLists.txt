onnxcc_add_library(OnnxccShapes
  Facts.cpp
  Inference.cpp
  Rules.cpp
  Types.cpp

  Contraction.cpp
  ControlFlow.cpp
  Elementwise.cpp
  Gather.cpp
  Generator.cpp
  Lookup.cpp
  Movement.cpp
  Normalization.cpp
  Reduction.cpp
  Reshape.cpp
  Resize.cpp
  Search.cpp
  Sequence.cpp
  Text.cpp
  Tree.cpp
  Window.cpp

  LINK
  OnnxccONNXDialect
  OnnxccRegex
  OnnxccSymbolic)
