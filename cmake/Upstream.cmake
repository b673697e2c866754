# MLIR and LLVM as the target OnnxccUpstream, and lld as OnnxccLinker.

option(ONNXCC_SELF_CONTAINED
  "Link MLIR and LLVM statically, and install the other libraries too" OFF)

# The imported targets name these two without finding them.
find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED)

add_library(OnnxccUpstream INTERFACE)
add_library(OnnxccLinker INTERFACE)
if(NOT ONNXCC_SELF_CONTAINED)
  target_link_libraries(OnnxccUpstream INTERFACE MLIR LLVM)
  target_link_libraries(OnnxccLinker INTERFACE lldCOFF lldELF lldWasm)
  return()
endif()

# The archives' own targets depend on the shared LLVM. lld takes what it needs
# from archives in any order.
file(GLOB archives ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
list(FILTER archives EXCLUDE REGEX WindowsManifest)
target_link_libraries(OnnxccUpstream INTERFACE
  ${archives} ZLIB::ZLIB zstd::libzstd_shared)
target_link_libraries(OnnxccLinker INTERFACE
  $<TARGET_FILE:lldCOFF> $<TARGET_FILE:lldELF> $<TARGET_FILE:lldWasm>
  $<TARGET_FILE:lldCommon>)
set(CMAKE_LINKER_TYPE LLD)
add_link_options(LINKER:--gc-sections,--as-needed,--disable-new-dtags)
