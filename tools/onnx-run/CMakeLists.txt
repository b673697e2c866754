# Test suites start this tool thousands of times, so it takes the static
# LLVMSupport and not the shared LLVM that the compiler's libraries bring along.
# The precompiled header would refer to MLIR.
add_library(OnnxccRun STATIC
  Bench.cpp
  Compare.cpp
  Files.cpp
  Inputs.cpp
  Library.cpp
  Npy.cpp
  Npz.cpp
  Profile.cpp
  Proto.cpp
  Summary.cpp
  Values.cpp
  ${PROJECT_SOURCE_DIR}/lib/Support/LibraryFile.cpp
  ${PROJECT_SOURCE_DIR}/lib/Support/Shapes.cpp
  ${PROJECT_SOURCE_DIR}/lib/Support/Text.cpp)
target_link_libraries(OnnxccRun PUBLIC
  OnnxccOptions LLVMObject LLVMSupport OnnxccMessages ZLIB::ZLIB ${CMAKE_DL_LIBS})

add_executable(onnx-run onnx-run.cpp)
target_link_libraries(onnx-run PRIVATE OnnxccRun)
target_compile_definitions(onnx-run PRIVATE ONNXCC_VERSION="${PROJECT_VERSION}")
target_link_options(onnx-run PRIVATE LINKER:--as-needed,--gc-sections)
