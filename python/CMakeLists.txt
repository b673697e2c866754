# The Python package. In the build tree it is in python/, beside links to its
# sources and to the tools.

find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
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

nanobind_add_module(_native NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE
  NB_DOMAIN onnxcc
  native/Model.cpp
  native/Module.cpp
  native/Values.cpp
  ${PROJECT_SOURCE_DIR}/lib/Support/LibraryFile.cpp)
target_include_directories(_native PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(_native PRIVATE -Wall -O2)
target_compile_definitions(_native PRIVATE ONNXCC_VERSION="${PROJECT_VERSION}")
# Of LLVM it takes only a hash function.
target_include_directories(_native SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(_native PRIVATE LLVMSupport ${CMAKE_DL_LIBS})
# The process may have an older libstdc++ already.
target_link_options(_native PRIVATE
  -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL LINKER:--as-needed)

set(package ${CMAKE_CURRENT_BINARY_DIR}/onnxcc)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS onnxcc/*.py onnxcc/*.pyi onnxcc/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source ${sources} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS _native DESTINATION .)
  install(FILES ${sources} DESTINATION .)
  install(FILES _onnxcc_tools.py DESTINATION ${SKBUILD_PLATLIB_DIR})
endif()
