add_subdirectory(Support)
add_subdirectory(Runtime)
add_subdirectory(Dialect)
add_subdirectory(Import)
add_subdirectory(Fold)
add_subdirectory(ToLLVM)
add_subdirectory(Target)

add_subdirectory(Driver)
