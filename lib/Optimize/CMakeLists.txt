onnxcc_tablegen(Optimize/Passes.td .h.inc "-gen-pass-decls -name Optimize")
onnxcc_add_library(OnnxccOptimize
  AxisOrder.cpp
  ChainCost.cpp
  ChooseLayout.cpp
  ExpandWeights.cpp
  FormChains.cpp
  FormKernels.cpp
  FuseElementwise.cpp
  PackBlocks.cpp
  PackWeights.cpp
  SinkReshapes.cpp
  StoredTensors.cpp
  WidenBytes.cpp

  LINK
  OnnxccAnalysis)
