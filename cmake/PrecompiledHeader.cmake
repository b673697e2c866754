# One precompiled header of upstream MLIR for every target, with Clang.
#
# CMake's own support puts the header in the build tree, whose path then enters
# every object's ccache key. This one is named after its inputs and can live
# outside the checkout, so that all clones share it and their cached objects.

set(ONNXCC_PCH_DIR ${PROJECT_BINARY_DIR}/pch CACHE PATH
  "Where precompiled headers are kept; empty to build without one")

function(onnxcc_precompile_header source result)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
  separate_arguments(flags UNIX_COMMAND
    "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${config}}")
  list(APPEND flags ${ONNXCC_CXX_FLAGS} -std=c++${CMAKE_CXX_STANDARD})
  foreach(folder ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
    list(APPEND flags -isystem ${folder})
  endforeach()

  file(READ ${source} text)
  string(SHA1 key
    "${text} ${flags} ${CMAKE_CXX_COMPILER} ${CMAKE_CXX_COMPILER_VERSION}")
  set(header ${ONNXCC_PCH_DIR}/${key}.h)
  file(MAKE_DIRECTORY ${ONNXCC_PCH_DIR})
  file(LOCK ${header}.lock GUARD FUNCTION)
  if(NOT EXISTS ${header}.pch)
    message(STATUS "Precompiling the MLIR headers")
    file(WRITE ${header} "${text}")
    execute_process(
      COMMAND ${CMAKE_CXX_COMPILER} ${flags} -fpch-instantiate-templates
              -Xclang -fno-pch-timestamp -x c++-header
              -c ${header} -o ${header}.pch
      COMMAND_ERROR_IS_FATAL ANY)
  endif()
  set(${result} ${header}.pch PARENT_SCOPE)
endfunction()

if(ONNXCC_PCH_DIR AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  onnxcc_precompile_header(${CMAKE_CURRENT_LIST_DIR}/Precompiled.h ONNXCC_PCH)
endif()

function(onnxcc_use_precompiled_header target)
  if(ONNXCC_PCH)
    target_compile_options(${target} PRIVATE
      "SHELL:-Xclang -include-pch -Xclang \"${ONNXCC_PCH}\"")
  endif()
endfunction()
