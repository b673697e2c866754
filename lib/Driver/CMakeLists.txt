onnxcc_add_library(OnnxccDriver
  Pipeline.cpp
  Registration.cpp

  LINK
  OnnxccCoreDialect
  OnnxccFold
  OnnxccONNXDialect
  OnnxccSupport
  OnnxccToLLVM)

# Apart, so that onnx-opt does without the linker.
onnxcc_add_library(OnnxccCompile
  Compile.cpp
  Diagnostics.cpp

  LINK
  OnnxccDriver
  OnnxccImport
  OnnxccTarget)
