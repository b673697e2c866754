add_subdirectory(Support)
add_subdirectory(Runtime)
add_subdirectory(Dialect)
add_subdirectory(Import)
add_subdirectory(Fold)
add_subdirectory(ToLLVM)
add_subdirectory(Target)

add_subdirectory(Analysis)
add_subdirectory(Optimize)
add_subdirectory(Bufferize)
add_subdirectory(Kernels)

add_subdirectory(Driver)
