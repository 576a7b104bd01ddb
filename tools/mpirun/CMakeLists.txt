# Everything but main is a library, for the unit tests.
file(GLOB sources CONFIGURE_DEPENDS *.c keeper/*.c plan/*.c plumbing/*.c report/*.c)
list(FILTER sources EXCLUDE REGEX /main.c$)
add_library(sluice_mpirun STATIC ${sources})
target_include_directories(sluice_mpirun PUBLIC .)
target_link_libraries(sluice_mpirun PUBLIC sluice_redirect sluice_launcher_settings)

add_executable(mpirun main.c)
target_link_libraries(mpirun PRIVATE sluice_mpirun)
# Debuggers find the MPIR variables even if mpirun is stripped.
target_link_options(mpirun PRIVATE LINKER:--as-needed LINKER:--export-dynamic-symbol=MPIR_*)
add_dependencies(mpirun inspector)
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK mpirun ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mpiexec SYMBOLIC)
install(TARGETS mpirun DESTINATION bin)
install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mpiexec DESTINATION bin)
foreach(part report.html report.js)
    configure_file(report/${part} ${PROJECT_BINARY_DIR}/share/sluice/${part} COPYONLY)
    install(FILES report/${part} DESTINATION share/sluice)
endforeach()

# Loaded on demand, so that a plain local job pays for neither library.
function(add_launcher_module name package)
    pkg_check_modules(${name}_library REQUIRED IMPORTED_TARGET ${package})
    add_library(${name} MODULE modules/${name}.c)
    target_include_directories(${name} PRIVATE .)
    target_link_libraries(${name} PRIVATE PkgConfig::${name}_library)
    set_target_properties(${name} PROPERTIES PREFIX ""
                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/sluice)
    add_dependencies(mpirun ${name})
    install(TARGETS ${name} DESTINATION lib/sluice)
endfunction()
add_launcher_module(hardware hwloc)
add_launcher_module(seal libsodium)
