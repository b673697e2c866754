onnxcc_add_library(OnnxccImport
  Attributes.cpp
  Checks.cpp
  ExternalData.cpp
  Formats.cpp
  Graph.cpp
  Import.cpp
  InputSizes.cpp
  Migrate.cpp
  Model.cpp
  Outputs.cpp
  Tensors.cpp

  LINK
  OnnxccModuleDialect
  OnnxccONNXDialect
  OnnxccSchemas
  OnnxccSupport)
