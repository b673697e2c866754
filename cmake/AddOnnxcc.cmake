# How the compiler's libraries, tools and TableGen outputs are built.

# Without a build type we make the development build: quick to compile, quick
# enough to run, and with `assert` on.
set(ONNXCC_CXX_FLAGS -Wall -Wextra -Wno-unused-parameter -fPIE)
if(NOT CMAKE_BUILD_TYPE)
  list(APPEND ONNXCC_CXX_FLAGS -O1)
endif()

option(ONNXCC_SANITIZE "Build with ASan and UBSan, and build the fuzzers" OFF)
if(ONNXCC_SANITIZE)
  # Abseil's containers would change their layout, unlike those in libprotobuf.
  list(APPEND ONNXCC_CXX_FLAGS -fsanitize=address,undefined,fuzzer-no-link
    -fno-sanitize=vptr,function -fno-sanitize-recover=all -DNDEBUG_SANITIZER)
  add_link_options(-fsanitize=address,undefined)
endif()

add_library(OnnxccOptions INTERFACE)
target_compile_options(OnnxccOptions INTERFACE
  "$<BUILD_INTERFACE:${ONNXCC_CXX_FLAGS}>")
target_include_directories(OnnxccOptions INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(OnnxccOptions SYSTEM INTERFACE
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})

# onnxcc_tablegen(<file.td> <suffix> <generator flags> [<suffix> <flags>]...)
#
# Generates include/onnxcc/<file><suffix> in the build tree for each pair.
# <file.td> is relative to include/onnxcc. The next library declared in the
# calling directory waits for the outputs.
function(onnxcc_tablegen source)
  string(REGEX REPLACE "\\.td$" "" stem ${source})
  set(input ${PROJECT_SOURCE_DIR}/include/onnxcc/${source})
  set(includes ${PROJECT_SOURCE_DIR}/include ${MLIR_INCLUDE_DIRS})
  list(TRANSFORM includes PREPEND -I)
  while(ARGN)
    list(POP_FRONT ARGN suffix flags)
    separate_arguments(flags)
    set(output ${PROJECT_BINARY_DIR}/include/onnxcc/${stem}${suffix})
    cmake_path(GET output PARENT_PATH folder)
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(OUTPUT ${output}
      COMMAND mlir-tblgen ${flags} ${includes} ${input}
              --write-if-changed -o ${output} -d ${output}.d
      DEPENDS ${input} DEPFILE ${output}.d
      COMMENT "Generating ${stem}${suffix}")
    list(APPEND ONNXCC_GENERATED ${output})
  endwhile()
  set(ONNXCC_GENERATED ${ONNXCC_GENERATED} PARENT_SCOPE)
endfunction()

# onnxcc_add_library(<name> <source>... [LINK <library>...])
function(onnxcc_add_library name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC OnnxccOptions OnnxccUpstream ${ARG_LINK})
  onnxcc_use_precompiled_header(${name})
  set_property(GLOBAL APPEND PROPERTY ONNXCC_LIBRARIES ${name})
  if(ONNXCC_GENERATED)
    add_custom_target(${name}Generated DEPENDS ${ONNXCC_GENERATED})
    add_dependencies(${name} ${name}Generated)
    set(ONNXCC_GENERATED "" PARENT_SCOPE)
  endif()
endfunction()

# onnxcc_add_tool(<name> <source>... [LINK <library>...])
function(onnxcc_add_tool name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE OnnxccOptions ${ARG_LINK})
  onnxcc_use_precompiled_header(${name})
endfunction()
