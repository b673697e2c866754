# A library with ONNX Runtime's C API. Its folder lies beside the tools' `bin`.

find_path(ONNXCC_ORT_HEADERS onnxruntime_c_api.h NO_CMAKE_FIND_ROOT_PATH
  HINTS ${LLVM_INSTALL_PREFIX}/include
  PATH_SUFFIXES onnxruntime onnxruntime/core/session)
if(NOT ONNXCC_ORT_HEADERS)
  message(STATUS "ONNX Runtime's C API is off: it needs onnxruntime_c_api.h")
  return()
endif()
set(header ${ONNXCC_ORT_HEADERS}/onnxruntime_c_api.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})

# The functions' names come from the tables' layouts.
execute_process(
  COMMAND ${ONNXCC_CLANG} -x c -w -fsyntax-only
          -Xclang -fdump-record-layouts-complete ${header}
  OUTPUT_VARIABLE layouts COMMAND_ERROR_IS_FATAL ANY)
set(functions "")
foreach(table OrtApi OrtCompileApi OrtEpApi OrtInteropApi OrtModelEditorApi)
  string(REGEX MATCH "struct ${table}\n([^[]*)\\[sizeof" whole "${layouts}")
  string(REGEX MATCHALL "[A-Za-z0-9_]+\n" names "${CMAKE_MATCH_1}")
  list(TRANSFORM names REPLACE "(.*)\n" "ONNXCC_FUNCTION(${table}, \\1)\n")
  string(APPEND functions ${names})
endforeach()
file(CONFIGURE OUTPUT Functions.inc CONTENT "${functions}")

# Each release gives its two symbols a version of its own.
set(version 1.32.0)
set(last_minor 63)
set(script "")
set(aliases "")
foreach(minor RANGE ${last_minor})
  foreach(patch RANGE 7)
    set(name VERS_1.${minor}.${patch})
    set(suffix @${name})
    if(name STREQUAL VERS_${version})
      set(suffix @@${name})
      string(APPEND script "${name} { global: Ort*; local: *; };\n")
    else()
      string(APPEND script "${name} { global: Ort*; };\n")
    endif()
    string(APPEND aliases
      "asm(\".symver onnxccGetApiBase, OrtGetApiBase${suffix}\");\n"
      "asm(\".symver onnxccAppendProvider, "
      "OrtSessionOptionsAppendExecutionProvider_CPU${suffix}\");\n")
  endforeach()
endforeach()
file(GENERATE OUTPUT versions.map CONTENT "${script}")
file(GENERATE OUTPUT Versions.inc CONTENT "${aliases}")

add_library(OnnxccOrtApi OBJECT
  Api.cpp
  Calls.cpp
  Environment.cpp
  Memory.cpp
  Metadata.cpp
  Options.cpp
  Session.cpp
  Types.cpp
  Values.cpp)
target_include_directories(OnnxccOrtApi SYSTEM PRIVATE
  ${ONNXCC_ORT_HEADERS} ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(OnnxccOrtApi PRIVATE
  ONNXCC_ORT_VERSION="${version}" ONNXCC_LAST_ORT_MINOR=${last_minor})
target_link_libraries(OnnxccOrtApi PUBLIC OnnxccHost)

# Programs ask for it by either name, and a wheel holds no links.
foreach(suffix .so .so.1)
  set(target onnxruntime${suffix})
  add_library(${target} SHARED)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME onnxruntime
    SUFFIX ${suffix} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/ort)
  target_link_libraries(${target} PRIVATE OnnxccOrtApi)
  target_link_options(${target} PRIVATE
    LINKER:--version-script,${CMAKE_CURRENT_BINARY_DIR}/versions.map)
  install(TARGETS ${target} DESTINATION ort)
endforeach()
