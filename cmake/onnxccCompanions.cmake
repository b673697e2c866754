# Puts the files that the model `stem` needs at run time into `folder`. As part of
# an installation, it puts them beside each installed file that is named `user`.

foreach(_onnxcc_file "${stem}.weights" "${stem}.dll")
  if(NOT EXISTS "${_onnxcc_file}")
    continue()
  endif()
  if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
    # A link costs no copy. A program that has the old file open keeps it.
    get_filename_component(name "${_onnxcc_file}" NAME)
    file(MAKE_DIRECTORY "${folder}")
    file(CREATE_LINK "${_onnxcc_file}" "${folder}/${name}" COPY_ON_ERROR)
    continue()
  endif()
  foreach(_onnxcc_installed IN LISTS CMAKE_INSTALL_MANIFEST_FILES)
    get_filename_component(_onnxcc_name "${_onnxcc_installed}" NAME)
    get_filename_component(_onnxcc_folder "${_onnxcc_installed}" DIRECTORY)
    if(_onnxcc_name STREQUAL user)
      file(INSTALL "${_onnxcc_file}" DESTINATION "${_onnxcc_folder}")
    endif()
  endforeach()
endforeach()
