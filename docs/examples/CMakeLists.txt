cmake_minimum_required(VERSION 3.21)
project(digits C)

find_package(onnxcc REQUIRED)
onnxcc_add_model(digits ../../utils/demo/digits.onnx)

add_executable(read-digit digits.c)
target_link_libraries(read-digit PRIVATE digits)
install(TARGETS read-digit)
