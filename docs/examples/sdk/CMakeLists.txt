cmake_minimum_required(VERSION 3.21)
project(extensions C CXX)

find_package(onnxcc REQUIRED COMPONENTS sdk)

add_executable(count-primitives count-primitives.cpp)
target_link_libraries(count-primitives PRIVATE onnxcc::Compile)

add_library(RectifyPlugin MODULE RectifyPlugin.cpp)
target_link_libraries(RectifyPlugin PRIVATE onnxcc::Plugin)
