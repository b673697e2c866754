# The runtime becomes one object or archive for each target, which the compiler
# embeds and links into every model. It runs before the CPU has been checked, on
# machines that have only libc, so it takes none of the build's flags.
set(sources
  Boundary.c
  Boxes.c
  Builtins.c
  Cache.c
  Call.c
  Context.c
  Error.c
  Fourier.c
  Hash.c
  Memory.c
  Model.c
  Parallel.c
  Pool.c
  Profile.c
  Regex.c
  Strands.c
  Strings.c
  Text.c
  Values.c
  Weights.c)
set(flags
  -std=gnu11 -Wall -Wextra -Wno-unused-parameter -O2 -ffreestanding
  -fsigned-char -ffunction-sections -fno-stack-protector -nostdlibinc
  -I${PROJECT_SOURCE_DIR}/include)

find_program(ONNXCC_AR llvm-ar HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
find_program(ONNXCC_CLANG clang HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
find_program(ONNXCC_LLD ld.lld HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
file(GLOB headers *.h System/*.h ${PROJECT_SOURCE_DIR}/include/onnxcc/Runtime/*.h)

function(build_runtime file triple)
  cmake_parse_arguments(PARSE_ARGV 2 OWN "" "" "SOURCES;FLAGS")
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${triple})
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${file})
  file(MAKE_DIRECTORY ${folder})
  list(APPEND sources ${OWN_SOURCES})
  list(TRANSFORM sources REPLACE "^(System/)?(.*)\\.c$" "\\2.o" OUTPUT_VARIABLE objects)
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  set(merge ${ONNXCC_LLD} -r ${objects} -o ${output})
  if(file MATCHES "\\.a$")
    set(merge ${ONNXCC_AR} rcsD ${output} ${objects})
  endif()
  add_custom_command(OUTPUT ${output}
    COMMAND ${ONNXCC_CLANG} --no-default-config --target=${triple}
            ${flags} ${OWN_FLAGS} -c ${sources}
    COMMAND ${CMAKE_COMMAND} -E rm -f ${output}
    COMMAND ${merge}
    WORKING_DIRECTORY ${folder}
    DEPENDS ${sources} ${headers}
    COMMENT "Building the runtime for ${triple}"
    VERBATIM)
endfunction()

set(linux SOURCES CPUFeatures.c System/Linux.c System/LinuxCPUs.c
  FLAGS -fPIC -fvisibility=hidden)
build_runtime(x86_64.o x86_64-linux-gnu ${linux})
build_runtime(aarch64.o aarch64-linux-gnu ${linux} -mno-outline-atomics)
build_runtime(windows.a x86_64-pc-windows-msvc
  SOURCES CPUFeatures.c System/Windows.c
  FLAGS -fno-ms-compatibility -mno-incremental-linker-compatible)
build_runtime(web.a wasm32 SOURCES System/Web.c System/WebLibc.c System/WebMath.c
  FLAGS -Oz -fdata-sections -mcpu=mvp -matomics -mbulk-memory -mno-bulk-memory-opt
        -mmutable-globals -mnontrapping-fptoint -msign-ext -msimd128)
add_custom_target(OnnxccRuntime ALL DEPENDS x86_64.o aarch64.o windows.a web.a)
