# What the Python package and the library for ONNX Runtime's C API share. They
# live in other people's processes, so they take nothing of MLIR, no sanitizer,
# and no shared library that the process may have in another version.
set(runtime ${PROJECT_BINARY_DIR}/lib/Runtime/x86_64.o)
set_source_files_properties(${runtime} PROPERTIES GENERATED ON)
add_library(OnnxccHost STATIC
  Cache.cpp
  Compiler.cpp
  Files.cpp
  Forms.cpp
  Library.cpp
  Lock.cpp
  Origin.cpp
  Profile.cpp
  Trust.cpp
  ../Support/LibraryFile.cpp
  ${runtime})
add_dependencies(OnnxccHost OnnxccRuntime)
target_include_directories(OnnxccHost PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_include_directories(OnnxccHost SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_compile_options(OnnxccHost PUBLIC
  -Wall -O2 -fPIC -fvisibility=hidden -ffunction-sections)
target_compile_definitions(OnnxccHost PUBLIC ONNXCC_VERSION="${PROJECT_VERSION}")
target_link_libraries(OnnxccHost PUBLIC LLVMSupport ${CMAKE_DL_LIBS})
# The shared pool's threads run its code until the process ends.
target_link_options(OnnxccHost INTERFACE -static-libstdc++
  LINKER:--exclude-libs,ALL,--as-needed,--gc-sections,-z,nodelete)
