onnxcc_add_library(OnnxccDriver
  Pipeline.cpp
  Registration.cpp

  LINK
  OnnxccLegalize
  OnnxccMemory
  OnnxccSchedule
  OnnxccToLinalg
  OnnxccToLLVM
  OnnxccTransforms)

# Apart, so that onnx-opt does without the linker.
onnxcc_add_library(OnnxccCompile
  Choices.cpp
  Compile.cpp
  Destination.cpp
  Diagnostics.cpp
  General.cpp
  Info.cpp
  Progress.cpp

  LINK
  OnnxccDriver
  OnnxccImport
  OnnxccOutput)
