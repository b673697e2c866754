# Each folder depends only on those before it, here and in the lists below.
add_subdirectory(Runtime)
add_subdirectory(Support)
add_subdirectory(Dialect)
add_subdirectory(Frontend)
add_subdirectory(Transforms)
add_subdirectory(Codegen)
add_subdirectory(Output)
add_subdirectory(Driver)
