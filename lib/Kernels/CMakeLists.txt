onnxcc_tablegen(Kernels/Passes.td .h.inc "-gen-pass-decls -name Kernels")
onnxcc_add_library(OnnxccKernels
  BlockProduct.cpp
  Body.cpp
  Chain.cpp
  Contraction.cpp
  GenerateKernels.cpp
  GroupProducts.cpp
  KernelBuilder.cpp
  Nest.cpp
  PackPanel.cpp
  PlainLoops.cpp
  Product.cpp
  Rows.cpp
  Sums.cpp
  Tasks.cpp
  Window.cpp
  Winograd.cpp

  LINK
  OnnxccAnalysis)
