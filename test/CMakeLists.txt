# `ninja check-onnxcc` builds the tools and runs the tests; `lit build/test/DIR`
# runs some of them.

find_package(Python COMPONENTS Interpreter)
find_program(ONNXCC_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})
find_program(ONNXCC_FILECHECK FileCheck
  HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm)
if(NOT Python_FOUND OR NOT ONNXCC_LIT OR NOT ONNXCC_FILECHECK)
  message(STATUS "Tests are off: they need Python, lit and FileCheck")
  return()
endif()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

onnxcc_add_tool(check-dims Frontend/Symbolic/Inputs/CheckDims.cpp
  LINK OnnxccSymbolic)
set_target_properties(check-dims PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_custom_target(check-onnxcc
  COMMAND ${ONNXCC_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}
  COMMENT "Running the tests"
  USES_TERMINAL)

add_dependencies(check-onnxcc check-dims onnx-opt onnx-run onnx-translate)
if(TARGET _native)
  add_dependencies(check-onnxcc _native)
endif()
if(TARGET onnxruntime.so)
  add_dependencies(check-onnxcc onnxruntime.so onnxruntime.so.1)
endif()
