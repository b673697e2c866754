onnxcc_tablegen(Codegen/Schedule/Passes.td
  .h.inc "-gen-pass-decls -name Schedule")
onnxcc_add_library(OnnxccSchedule
  ExpandWeights.cpp
  ExplainKernels.cpp
  FormChains.cpp
  PackWeights.cpp
  Schedule.cpp
  WidenBytes.cpp
  WordTransform.cpp

  LINK
  OnnxccGenerators)
