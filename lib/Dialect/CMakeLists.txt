add_subdirectory(Kernel)
add_subdirectory(Module)
add_subdirectory(ONNX)
add_subdirectory(Runtime)
