onnxcc_tablegen(Codegen/Schedule/Passes.td
  .h.inc "-gen-pass-decls -name Schedule")
onnxcc_add_library(OnnxccSchedule
  ChainCost.cpp
  ExpandWeights.cpp
  FormChains.cpp
  PackBlocks.cpp
  PackWeights.cpp
  WidenBytes.cpp

  LINK
  OnnxccGenerators)
