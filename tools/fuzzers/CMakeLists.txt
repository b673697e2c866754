# For `utils/dev fuzz`. The first two differ only in the samples they are given.
foreach(name import payload)
  onnxcc_add_tool(fuzz-${name} FuzzModel.cpp LINK OnnxccCompile)
endforeach()
target_compile_definitions(fuzz-payload PRIVATE ONNXCC_ONLY_PAYLOADS)

add_executable(fuzz-npy FuzzNpy.cpp)
target_link_libraries(fuzz-npy PRIVATE OnnxccRun)

foreach(name import npy payload)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz-${name} PROPERTIES EXCLUDE_FROM_ALL ON)
endforeach()
