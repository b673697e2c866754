# libonnx as OnnxccSchemas, and its messages as OnnxccMessages. Both are built from
# the sources in the makers' Python package, which has each release first.

find_path(ONNXCC_ONNX_PACKAGES onnx/defs/schema.cc REQUIRED NO_CMAKE_FIND_ROOT_PATH
  HINTS ${LLVM_INSTALL_PREFIX} PATH_SUFFIXES lib/python3.11/site-packages
  DOC "The folder in which pip has installed onnx")
set(package ${ONNXCC_ONNX_PACKAGES}/onnx)
set(generated ${PROJECT_BINARY_DIR}/libonnx)

foreach(name onnx-ml onnx-data onnx-operators-ml)
  # JSON and textproto need the messages' descriptors.
  set(proto onnx/${name}.proto)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${package}/${name}.proto)
  file(READ ${package}/${name}.proto text)
  string(REPLACE "LITE_RUNTIME" "SPEED" text "${text}")
  file(CONFIGURE OUTPUT ${generated}/${proto} CONTENT "${text}" @ONLY)
  list(APPEND protos ${generated}/${proto})
  list(APPEND messages ${generated}/onnx/${name}.pb.cc ${generated}/onnx/${name}.pb.h)
endforeach()
add_custom_command(OUTPUT ${messages}
  COMMAND protobuf::protoc -I${generated} --cpp_out=${generated} ${protos}
  DEPENDS ${protos} COMMENT "Generating the messages of ONNX")
add_custom_target(OnnxccMessagesGenerated DEPENDS ${messages})

add_library(OnnxccMessages STATIC ${messages})
add_dependencies(OnnxccMessages OnnxccMessagesGenerated)
target_include_directories(OnnxccMessages SYSTEM PUBLIC
  "$<BUILD_INTERFACE:${generated};${ONNXCC_ONNX_PACKAGES}>")
target_compile_definitions(OnnxccMessages PUBLIC
  "$<BUILD_INTERFACE:ONNX_ML=1;ONNX_NAMESPACE=onnx;__ONNX_NO_DOC_STRINGS>")
target_link_libraries(OnnxccMessages PUBLIC protobuf::libprotobuf)

file(GLOB core CONFIGURE_DEPENDS ${package}/defs/*.cc)
file(GLOB operators CONFIGURE_DEPENDS ${package}/defs/*/*.cc)
add_library(OnnxccSchemas STATIC ${core} ${operators}
  ${package}/common/assertions.cc ${package}/common/interned_strings.cc
  ${package}/common/status.cc ${package}/inliner/inliner.cc)
target_link_libraries(OnnxccSchemas PUBLIC OnnxccMessages)
# The parts that we never call refer to the rest of libonnx.
target_link_options(OnnxccSchemas INTERFACE LINKER:--gc-sections)

foreach(library OnnxccMessages OnnxccSchemas)
  target_compile_options(${library} PRIVATE -w -fPIE -ffunction-sections)
  target_compile_definitions(${library} PRIVATE NDEBUG)
  set_property(GLOBAL APPEND PROPERTY ONNXCC_LIBRARIES ${library})
endforeach()
# An operator's definition runs once, and optimizing it takes long.
if(NOT CMAKE_BUILD_TYPE)
  set_source_files_properties(${core} ${messages} PROPERTIES COMPILE_OPTIONS -O1)
endif()
