# The component `sdk`: the compiler's headers and libraries, for other projects.
# It is installed only when it is named.

set(sdk COMPONENT sdk EXCLUDE_FROM_ALL)

# A plugin takes our code from the onnx-opt that loads it. A second copy of an op
# would not be the same op. Exporting upstream's templates too would add megabytes.
foreach(prefix _ZN _ZNK _ZT?N _ZN4mlir6detail14TypeIDResolverIN)
  target_link_options(onnx-opt PRIVATE
    LINKER:--export-dynamic-symbol=${prefix}6onnxcc*)
endforeach()
add_library(OnnxccPlugin INTERFACE)
target_link_libraries(OnnxccPlugin INTERFACE OnnxccOptions OnnxccUpstream)

target_include_directories(OnnxccOptions INTERFACE $<INSTALL_INTERFACE:include>)
target_compile_features(OnnxccOptions INTERFACE $<INSTALL_INTERFACE:cxx_std_17>)

get_property(libraries GLOBAL PROPERTY ONNXCC_LIBRARIES)
list(APPEND libraries OnnxccLinker OnnxccOptions OnnxccPlugin OnnxccUpstream)
foreach(library ${libraries})
  string(REGEX REPLACE "^Onnxcc" "" name ${library})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${name})
endforeach()

install(TARGETS ${libraries} EXPORT onnxccTargets ARCHIVE DESTINATION lib ${sdk})
install(EXPORT onnxccTargets NAMESPACE onnxcc:: DESTINATION lib/cmake/onnxcc ${sdk})
install(DIRECTORY include/onnxcc ${PROJECT_BINARY_DIR}/include/onnxcc
  DESTINATION include ${sdk} PATTERN *.d EXCLUDE PATTERN *.cpp.inc EXCLUDE)

configure_file(cmake/onnxccSDK.cmake.in onnxccSDK.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/onnxccSDK.cmake
  DESTINATION lib/cmake/onnxcc ${sdk})
