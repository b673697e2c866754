onnxcc_tablegen(Bufferize/Passes.td .h.inc "-gen-pass-decls -name Bufferize")
onnxcc_add_library(OnnxccBufferize
  AddProfile.cpp
  Bufferize.cpp
  ControlFlow.cpp
  HoistSizes.cpp
  Outliner.cpp
  PlanMemory.cpp
  Reuse.cpp
  Storage.cpp
  View.cpp

  LINK
  OnnxccAnalysis)
