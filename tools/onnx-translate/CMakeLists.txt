onnxcc_add_tool(onnx-translate onnx-translate.cpp LINK OnnxccCompile)
target_compile_definitions(onnx-translate PRIVATE
  ONNXCC_VERSION="${PROJECT_VERSION}")

# Loading takes most of the time of a small compile. The loader looks for each
# symbol in every library in turn, so the two that have most of them go first.
if(NOT ONNXCC_SELF_CONTAINED)
  target_link_options(onnx-translate PRIVATE
    $<TARGET_FILE:LLVM> $<TARGET_FILE:MLIR> LINKER:--as-needed)
endif()
