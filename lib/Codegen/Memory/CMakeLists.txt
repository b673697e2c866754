onnxcc_tablegen(Codegen/Memory/Passes.td
  .h.inc "-gen-pass-decls -name Memory")
onnxcc_add_library(OnnxccMemory
  AddProfile.cpp
  BlockHistory.cpp
  Bufferize.cpp
  ControlFlow.cpp
  Demand.cpp
  HoistSizes.cpp
  Outliner.cpp
  PlanMemory.cpp
  Reuse.cpp
  Storage.cpp
  Strands.cpp
  View.cpp

  LINK
  OnnxccMachine
  OnnxccRuntimeDialect)
