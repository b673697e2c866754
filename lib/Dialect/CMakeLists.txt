add_subdirectory(ONNX)
add_subdirectory(Kernel)
add_subdirectory(Runtime)
