# The program behind deadlock reports and `sluice ps`, `why` and the like. It stands apart so that
# no rank and no launcher loads its libraries.
pkg_check_modules(INSPECTOR_LIBRARIES REQUIRED IMPORTED_TARGET libdw jansson)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(inspector ${sources})
target_include_directories(inspector PRIVATE .)
# The C++ library only demangles names.
target_link_libraries(inspector PRIVATE sluice_mpirun PkgConfig::INSPECTOR_LIBRARIES stdc++)
set_target_properties(inspector PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/sluice)
install(TARGETS inspector DESTINATION lib/sluice)
