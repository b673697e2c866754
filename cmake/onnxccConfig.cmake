# onnxcc_add_model(<target> <model> [SHARED|STATIC] [NAME <prefix>]
#                  [OPTIONS <onnx-translate option>...])
#
# Adds a library with the compiled model. Whatever links to it can include
# "<target>.h" and call <prefix>_library(). The prefix is by default the target's
# name, and the kind of library follows BUILD_SHARED_LIBS. A cross build is for
# every CPU of the target system, unless the options have --cpu.
#
# The component `sdk` adds the compiler's own libraries: see onnxccSDK.cmake.

cmake_policy(PUSH)
cmake_policy(VERSION 3.21...3.31)

cmake_path(SET _onnxcc_bin NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../../bin")
foreach(_onnxcc_tool onnx-opt onnx-run onnx-translate)
  if(NOT TARGET onnxcc::${_onnxcc_tool})
    add_executable(onnxcc::${_onnxcc_tool} IMPORTED)
    set_target_properties(onnxcc::${_onnxcc_tool} PROPERTIES
      IMPORTED_LOCATION "${_onnxcc_bin}/${_onnxcc_tool}")
  endif()
endforeach()
unset(_onnxcc_bin)

function(onnxcc_add_model target model)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "SHARED;STATIC" "NAME" "OPTIONS")
  if(ARG_UNPARSED_ARGUMENTS OR (ARG_SHARED AND ARG_STATIC))
    message(FATAL_ERROR "onnxcc_add_model takes a target, a model, SHARED or "
      "STATIC, NAME and OPTIONS, but was given: ${ARGV}")
  endif()
  if(NOT ARG_NAME)
    string(MAKE_C_IDENTIFIER ${target} ARG_NAME)
  endif()
  if(CMAKE_CROSSCOMPILING AND NOT ARG_OPTIONS MATCHES "(^|;)--?target[=;]")
    list(APPEND ARG_OPTIONS --target=${CMAKE_SYSTEM_PROCESSOR})
  endif()
  if(CMAKE_CROSSCOMPILING AND NOT ARG_OPTIONS MATCHES "(^|;)--?cpu[=;]")
    list(APPEND ARG_OPTIONS --cpu=generic)
  endif()

  cmake_path(ABSOLUTE_PATH model NORMALIZE)
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${target}.onnxcc/${target}")
  cmake_path(GET stem PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT "${stem}.o" "${stem}.h"
    COMMAND onnxcc::onnx-translate "${model}" --emit=obj -o "${stem}.o"
            --name=${ARG_NAME} "--depfile=${stem}.d" ${ARG_OPTIONS}
    DEPENDS "${model}" onnxcc::onnx-translate
    DEPFILE "${stem}.d"
    COMMENT "Compiling model ${target}"
    VERBATIM)

  if(ARG_SHARED OR (BUILD_SHARED_LIBS AND NOT ARG_STATIC))
    add_library(${target} SHARED "${stem}.o" "${stem}.h")
    # For onnx-run and dlsym.
    target_link_options(${target} PRIVATE
      "LINKER:--defsym=onnxcc_get_library=${ARG_NAME}_library")
  else()
    add_library(${target} STATIC "${stem}.o" "${stem}.h")
  endif()
  if(CMAKE_C_COMPILER_LOADED)
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
  else()
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  endif()
  target_link_libraries(${target} PRIVATE m)
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${folder}>")
endfunction()

cmake_policy(POP)

if(DEFINED onnxcc_FIND_REQUIRED_sdk)
  include("${CMAKE_CURRENT_LIST_DIR}/onnxccSDK.cmake" OPTIONAL)
  if(onnxcc_FIND_REQUIRED_sdk AND NOT onnxcc_sdk_FOUND)
    set(onnxcc_FOUND FALSE)
    if(NOT onnxcc_NOT_FOUND_MESSAGE)
      set(onnxcc_NOT_FOUND_MESSAGE
        "The headers and libraries need `cmake --install --component sdk`.")
    endif()
  endif()
endif()
