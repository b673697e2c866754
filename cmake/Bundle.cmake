# Installs the shared libraries that `tools` need, but for glibc's.

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${tools}
  RESOLVED_DEPENDENCIES_VAR libraries
  CONFLICTING_DEPENDENCIES_PREFIX other_spellings
  DIRECTORIES ${toolchain}
  PRE_EXCLUDE_REGEXES "^(ld-linux.*|lib(c|dl|m|pthread|rt))\\.so")
list(APPEND libraries ${other_spellings_FILENAMES})

# A wheel holds no links, so each is a file with the name that is asked for.
set(folder $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/onnxcc)
file(MAKE_DIRECTORY ${folder})
foreach(library ${libraries})
  cmake_path(GET library FILENAME name)
  # CMake may have found the system's copy, which is not what was linked.
  if(EXISTS ${toolchain}/${name})
    set(library ${toolchain}/${name})
  endif()
  execute_process(
    COMMAND ${strip} --strip-unneeded ${library} -o ${folder}/${name}
    COMMAND_ERROR_IS_FATAL ANY)
endforeach()

# The compiler adds its own folder to the path of whatever it links.
foreach(tool onnx-opt onnx-run onnx-translate)
  file(RPATH_SET FILE ${folder}/../../bin/${tool} NEW_RPATH "$ORIGIN/../lib/onnxcc")
endforeach()
file(GLOB modules ${folder}/../../_native*.so ${folder}/../../ort/*)
foreach(module ${modules})
  file(RPATH_REMOVE FILE ${module})
endforeach()

include(${CMAKE_CURRENT_LIST_DIR}/Notices.cmake)
