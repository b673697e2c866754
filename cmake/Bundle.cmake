# Installs the shared libraries that `tools` need, but for glibc's.

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${tools}
  RESOLVED_DEPENDENCIES_VAR libraries
  CONFLICTING_DEPENDENCIES_PREFIX other_spellings
  DIRECTORIES ${toolchain}
  PRE_EXCLUDE_REGEXES "^(ld-linux.*|lib(c|dl|m|pthread|rt))\\.so")
foreach(name ${other_spellings_FILENAMES})
  list(APPEND libraries ${toolchain}/${name})
endforeach()

# A wheel holds no links, so each is a file with the name that is asked for.
set(folder $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/onnxcc)
file(MAKE_DIRECTORY ${folder})
foreach(library ${libraries})
  cmake_path(GET library FILENAME name)
  execute_process(
    COMMAND ${strip} --strip-unneeded ${library} -o ${folder}/${name}
    COMMAND_ERROR_IS_FATAL ANY)
endforeach()
