include(../Dialect/ONNX/Ops/Families.cmake)

add_subdirectory(Import)
add_subdirectory(Symbolic)
add_subdirectory(Regex)
add_subdirectory(Shapes)
add_subdirectory(Legalize)
add_subdirectory(ToLinalg)
