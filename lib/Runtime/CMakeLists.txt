# The runtime becomes one relocatable object for each target, which the compiler
# embeds and links into every model. It runs before the CPU has been checked, on
# machines that have only libc, so it takes none of the build's flags.
set(sources
  Boundary.c
  Boxes.c
  Builtins.c
  Cache.c
  Call.c
  Context.c
  CPUCount.c
  CPUFeatures.c
  Error.c
  Fourier.c
  Hash.c
  Memory.c
  Model.c
  Parallel.c
  Pool.c
  Profile.c
  Regex.c
  Strings.c
  Text.c
  Values.c
  Weights.c)
set(flags
  -std=gnu11 -Wall -Wextra -Wno-unused-parameter -O2 -fPIC -ffreestanding
  -fsigned-char -fvisibility=hidden -ffunction-sections -fno-stack-protector
  -nostdlibinc -I${PROJECT_SOURCE_DIR}/include)

find_program(ONNXCC_CLANG clang HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
find_program(ONNXCC_LLD ld.lld HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
file(GLOB headers *.h ${PROJECT_SOURCE_DIR}/include/onnxcc/Runtime/*.h)

function(build_runtime machine)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${machine})
  file(MAKE_DIRECTORY ${folder})
  list(TRANSFORM sources REPLACE "\\.c$" ".o" OUTPUT_VARIABLE objects)
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  add_custom_command(OUTPUT ${folder}.o
    COMMAND ${ONNXCC_CLANG} --no-default-config --target=${machine}-linux-gnu
            ${flags} ${ARGN} -c ${sources}
    COMMAND ${ONNXCC_LLD} -r ${objects} -o ${folder}.o
    WORKING_DIRECTORY ${folder}
    DEPENDS ${sources} ${headers}
    COMMENT "Building the runtime for ${machine}")
endfunction()

build_runtime(x86_64)
build_runtime(aarch64 -mno-outline-atomics)
add_custom_target(OnnxccRuntime ALL DEPENDS x86_64.o aarch64.o)
