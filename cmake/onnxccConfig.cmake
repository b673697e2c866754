# onnxcc_add_model(<target> <model> [SHARED|STATIC] [NAME <prefix>]
#                  [OPTIONS <onnx-translate option>...])
#
# Adds a library with the compiled model. Whatever links to it can include
# "<target>.h" and call <prefix>_library(). The prefix is by default the target's
# name, and the kind of library follows BUILD_SHARED_LIBS. A cross build is for
# every CPU of the target system, unless the options have --cpu. A weights file,
# or a DLL, follows each program or shared library that holds the model: into its
# folder, and to wherever it is installed.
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

function(_onnxcc_list_targets folder result)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  get_directory_property(folders DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(inner IN LISTS folders)
    _onnxcc_list_targets("${inner}" more)
    list(APPEND targets ${more})
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

# The targets that are `model`, or link to it directly or through others.
function(_onnxcc_list_users model result)
  _onnxcc_list_targets("${CMAKE_SOURCE_DIR}" targets)
  set(users ${model})
  while(NOT "${users}" STREQUAL "${before}")
    set(before ${users})
    foreach(target IN LISTS targets)
      get_target_property(private ${target} LINK_LIBRARIES)
      get_target_property(public ${target} INTERFACE_LINK_LIBRARIES)
      # A name may stand in a generator expression.
      string(REGEX MATCHALL "[^$<>:;,]+(::[^$<>:;,]+)*" names "${private};${public}")
      foreach(name IN LISTS names)
        if(TARGET "${name}")
          get_target_property(aliased "${name}" ALIASED_TARGET)
          if((name IN_LIST users OR aliased IN_LIST users) AND NOT target IN_LIST users)
            list(APPEND users ${target})
          endif()
        endif()
      endforeach()
    endforeach()
  endwhile()
  set(${result} ${users} PARENT_SCOPE)
endfunction()

# Runs once all targets are known.
function(_onnxcc_place_companions)
  get_property(models GLOBAL PROPERTY ONNXCC_MODELS)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/onnxccCompanions.cmake")
  foreach(model IN LISTS models)
    get_target_property(stem ${model} ONNXCC_STEM)
    get_target_property(kind ${model} TYPE)
    set(users ${model})
    if(NOT kind STREQUAL "SHARED_LIBRARY")
      _onnxcc_list_users(${model} users)
    endif()
    foreach(user IN LISTS users)
      get_target_property(kind ${user} TYPE)
      if(NOT kind MATCHES "EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY")
        continue()
      endif()
      add_custom_target(${user}.${model}.companions
        COMMAND "${CMAKE_COMMAND}" "-Dstem=${stem}"
                "-Dfolder=$<TARGET_FILE_DIR:${user}>" -P "${script}"
        VERBATIM)
      add_dependencies(${user}.${model}.companions ${model}.compiled)
      add_dependencies(${user} ${user}.${model}.companions)
      install(CODE "
        set(stem [==[${stem}]==])
        set(user [==[$<TARGET_FILE_NAME:${user}>]==])
        include([==[${script}]==])" ALL_COMPONENTS)
    endforeach()
  endforeach()
endfunction()

function(onnxcc_add_model target model)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "SHARED;STATIC" "NAME" "OPTIONS")
  if(ARG_UNPARSED_ARGUMENTS OR (ARG_SHARED AND ARG_STATIC))
    message(FATAL_ERROR "onnxcc_add_model takes a target, a model, SHARED or "
      "STATIC, NAME and OPTIONS, but was given: ${ARGV}")
  endif()
  if(NOT ARG_NAME)
    string(MAKE_C_IDENTIFIER ${target} ARG_NAME)
  endif()
  if(CMAKE_SYSTEM_NAME STREQUAL "Windows")
    set(usual --target=x86_64-windows)
  elseif(CMAKE_CROSSCOMPILING)
    set(usual --target=${CMAKE_SYSTEM_PROCESSOR})
    if(NOT ARG_OPTIONS MATCHES "(^|;)--?cpu[=;]")
      list(APPEND ARG_OPTIONS --cpu=generic)
    endif()
  else()
    set(usual "")
  endif()
  if(NOT ARG_OPTIONS MATCHES "(^|;)--?target[=;]")
    list(APPEND ARG_OPTIONS ${usual})
  endif()

  cmake_path(ABSOLUTE_PATH model NORMALIZE)
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${target}.onnxcc/${target}")
  cmake_path(GET stem PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  set(outputs "${stem}.o")
  if(CMAKE_SYSTEM_NAME STREQUAL "Windows")
    set(outputs "${stem}.dll" "${stem}.lib")
  endif()
  list(GET outputs 0 output)
  add_custom_command(OUTPUT ${outputs} "${stem}.h"
    COMMAND "${CMAKE_COMMAND}" -E rm -f "${stem}.weights"
    COMMAND onnxcc::onnx-translate "${model}" -o "${output}"
            --name=${ARG_NAME} "--depfile=${stem}.d" ${ARG_OPTIONS}
    DEPENDS "${model}" onnxcc::onnx-translate
    DEPFILE "${stem}.d"
    COMMENT "Compiling model ${target}"
    VERBATIM)

  add_custom_target(${target}.compiled DEPENDS ${outputs})

  if(CMAKE_SYSTEM_NAME STREQUAL "Windows")
    add_library(${target} INTERFACE)
    target_link_libraries(${target} INTERFACE "${stem}.lib")
  elseif(ARG_SHARED OR (BUILD_SHARED_LIBS AND NOT ARG_STATIC))
    add_library(${target} SHARED "${stem}.o" "${stem}.h")
    # For onnx-run and dlsym.
    target_link_options(${target} PRIVATE
      "LINKER:--defsym=onnxcc_get_library=${ARG_NAME}_library")
  else()
    add_library(${target} STATIC "${stem}.o" "${stem}.h")
  endif()
  if(NOT CMAKE_SYSTEM_NAME STREQUAL "Windows")
    set(language CXX)
    if(CMAKE_C_COMPILER_LOADED)
      set(language C)
    endif()
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE ${language})
    target_link_libraries(${target} PRIVATE m)
  endif()
  add_dependencies(${target} ${target}.compiled)
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${folder}>")

  set_target_properties(${target} PROPERTIES ONNXCC_STEM "${stem}")
  get_property(earlier GLOBAL PROPERTY ONNXCC_MODELS)
  set_property(GLOBAL APPEND PROPERTY ONNXCC_MODELS ${target})
  if(NOT earlier)
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _onnxcc_place_companions)
  endif()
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
