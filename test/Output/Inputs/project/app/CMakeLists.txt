add_executable(read ${ROOT}/docs/examples/digits.c)
target_link_libraries(read PRIVATE between)
set_target_properties(read PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS read DESTINATION libexec)
