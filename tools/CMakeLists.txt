add_subdirectory(onnx-opt)
add_subdirectory(onnx-run)
add_subdirectory(onnx-translate)
