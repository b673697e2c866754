onnxcc_tablegen(Fold/Passes.td .h.inc "-gen-pass-decls -name Fold")
onnxcc_add_library(OnnxccFold
  FoldConstants.cpp
  Generic.cpp
  Movement.cpp
  Program.cpp
  Scalars.cpp

  LINK
  OnnxccAnalysis
  OnnxccCoreDialect
  OnnxccSupport)
