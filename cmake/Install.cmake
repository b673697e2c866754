# Installs the tools, and the package that `find_package(onnxcc)` finds.

include(CMakePackageConfigHelpers)

set(tools onnx-opt onnx-run onnx-translate)
install(TARGETS ${tools} DESTINATION bin)
install(FILES LICENSE.TXT DESTINATION share/doc/onnxcc)

write_basic_package_version_file(onnxccConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES cmake/onnxccCompanions.cmake cmake/onnxccConfig.cmake
  ${PROJECT_BINARY_DIR}/onnxccConfigVersion.cmake DESTINATION lib/cmake/onnxcc)

if(NOT ONNXCC_SELF_CONTAINED)
  set_target_properties(${tools} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  include(InstallSDK)
  return()
endif()

set_target_properties(${tools} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/onnxcc")
install(CODE "
  set(tools \"$<TARGET_FILE:onnx-translate>;$<TARGET_FILE:onnx-run>\")
  set(toolchain \"${LLVM_LIBRARY_DIR}\")
  set(onnx_packages \"${ONNXCC_ONNX_PACKAGES}\")
  set(nanobind_folder \"${nanobind_DIR}\")
  set(strip \"${CMAKE_STRIP}\")")
install(SCRIPT cmake/Bundle.cmake)
