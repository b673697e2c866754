onnxcc_add_tool(onnx-translate onnx-translate.cpp LINK OnnxccCompile)
target_compile_definitions(onnx-translate PRIVATE
  ONNXCC_VERSION="${PROJECT_VERSION}")
