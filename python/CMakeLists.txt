# The Python package. In the build tree it is in python/, beside links to its
# sources and to the tools.

find_package(Python 3.10 COMPONENTS Interpreter Development.Module
  ${SKBUILD_SABI_COMPONENT})
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind CONFIG)
endif()
if(NOT nanobind_FOUND AND SKBUILD)
  message(FATAL_ERROR "The Python package needs Python's headers and nanobind")
elseif(NOT nanobind_FOUND)
  message(STATUS "The Python package is off: it needs Python and nanobind")
  return()
endif()

# Python cannot load an instrumented module. The compiler that it starts is.
if(ONNXCC_SANITIZE)
  add_compile_options(-fno-sanitize=all)
  add_link_options(-fno-sanitize=all)
endif()

nanobind_add_module(_native STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE
  NB_DOMAIN onnxcc
  native/Calls.cpp
  native/Module.cpp
  native/Values.cpp)
target_link_libraries(_native PRIVATE OnnxccHost)

set(package ${CMAKE_CURRENT_BINARY_DIR}/onnxcc)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS onnxcc/*.py onnxcc/*.pyi onnxcc/py.typed)
set(standin ${CMAKE_CURRENT_SOURCE_DIR}/onnxcc/standin)
file(MAKE_DIRECTORY ${package})
foreach(source ${sources} ${standin} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
    ${PROJECT_BINARY_DIR}/ort)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS _native DESTINATION .)
  install(FILES ${sources} DESTINATION .)
  install(DIRECTORY ${standin} DESTINATION . PATTERN __pycache__ EXCLUDE)
  install(FILES _onnxcc_tools.py DESTINATION ${SKBUILD_PLATLIB_DIR})
endif()
