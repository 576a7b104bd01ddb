# Makes prebuilt programs load Sluice. Link sluice_redirect and include "loader/redirect.h".
add_library(sluice_redirect STATIC redirect.c)
target_include_directories(sluice_redirect PUBLIC ..)
target_link_libraries(sluice_redirect PUBLIC sluice_core)

# Loaded into every process of a job, in a namespace of its own, where linking the C library would
# load a second copy of it.
add_library(audit MODULE audit.c static_tls.c)
target_compile_options(audit PRIVATE -ffreestanding -fno-stack-protector -fno-sanitize=all -fno-lto)
target_link_options(audit PRIVATE -nostdlib -fno-sanitize=all -Wl,-z,noseparate-code,-z,defs)
set_target_properties(audit PROPERTIES PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/sluice)
add_dependencies(sluice_redirect audit)
install(TARGETS audit DESTINATION lib/sluice)

configure_file(valgrind.supp ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/sluice/valgrind.supp COPYONLY)
install(FILES valgrind.supp DESTINATION lib/sluice)
