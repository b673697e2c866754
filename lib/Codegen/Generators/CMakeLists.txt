onnxcc_tablegen(Codegen/Generators/Passes.td
  .h.inc "-gen-pass-decls -name Generators")
onnxcc_add_library(OnnxccGenerators
  Body.cpp
  GenerateKernels.cpp
  GroupProducts.cpp
  KernelBuilder.cpp
  Nest.cpp
  Sums.cpp
  Tasks.cpp
  Blocks/Emit.cpp
  Chain/Emit.cpp
  Contraction/Emit.cpp
  Contraction/PackPanel.cpp
  Contraction/Product.cpp
  Plain/Emit.cpp
  Rows/Emit.cpp
  Window/Emit.cpp
  Winograd/Emit.cpp
  Winograd/Transform.cpp

  LINK
  OnnxccMachine
  OnnxccRuntimeDialect)
