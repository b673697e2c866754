add_subdirectory(onnx-opt)
