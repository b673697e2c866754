# The runtime becomes one relocatable object, which the compiler embeds and
# links into every model. It runs before the CPU has been checked, on machines
# that have only libc, so these flags override those of the build.
add_library(OnnxccRuntimeObjects OBJECT
  Boundary.c
  Boxes.c
  Builtins.c
  Context.c
  CPUCount.c
  CPUFeatures.c
  Error.c
  Memory.c
  Model.c
  Parallel.c
  Pool.c
  Profile.c
  Regex.c
  Strings.c
  Text.c
  Values.c)
set_target_properties(OnnxccRuntimeObjects PROPERTIES C_STANDARD 11)
target_include_directories(OnnxccRuntimeObjects PRIVATE
  ${PROJECT_SOURCE_DIR}/include)
target_compile_options(OnnxccRuntimeObjects PRIVATE
  -Wall -Wextra -Wno-unused-parameter -O2 -g0 -fPIC -march=x86-64
  -ffreestanding -fvisibility=hidden -ffunction-sections -fno-stack-protector
  -fno-sanitize=all -fno-lto $<$<C_COMPILER_ID:Clang>:-nostdlibinc>)

set(object ${CMAKE_CURRENT_BINARY_DIR}/runtime.o)
add_custom_command(OUTPUT ${object}
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib
          $<TARGET_OBJECTS:OnnxccRuntimeObjects> -o ${object}
  DEPENDS OnnxccRuntimeObjects $<TARGET_OBJECTS:OnnxccRuntimeObjects>
  COMMENT "Linking runtime.o"
  COMMAND_EXPAND_LISTS)
add_custom_target(OnnxccRuntime ALL DEPENDS ${object})
