add_subdirectory(onnx-opt)
add_subdirectory(onnx-translate)
