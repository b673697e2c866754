onnxcc_tablegen(Codegen/ToLLVM/Passes.td
  .h.inc "-gen-pass-decls -name ToLLVM")
onnxcc_add_library(OnnxccToLLVM
  ApproximateMath.cpp
  Closure.cpp
  DoubleBuilder.cpp
  InDoubles.cpp
  OfDoubles.cpp
  LowerRuntimeCalls.cpp
  LowerToLLVM.cpp
  OutlineParallelLoops.cpp
  Weights.cpp

  LINK
  OnnxccMachine
  OnnxccRuntimeDialect)
