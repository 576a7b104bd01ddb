# The three front ends. Each is generated from api/, and linked with the core into one library.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# Generating while configuring lets every target, and the linters, count on the headers.
set(generated ${PROJECT_BINARY_DIR}/generated)
file(GLOB_RECURSE tables CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/api/*.txt
     ${PROJECT_SOURCE_DIR}/api/*.py ${PROJECT_SOURCE_DIR}/api/*.h ${PROJECT_SOURCE_DIR}/api/*.in)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tables})
execute_process(COMMAND ${Python3_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/api/generate.py ${generated}
                        ${PROJECT_BINARY_DIR}/include COMMAND_ERROR_IS_FATAL ANY)

function(add_front_end target abi name version)
    file(GLOB written CONFIGURE_DEPENDS *.c ${abi}/*.c)
    file(GLOB calls ${generated}/${abi}/calls/*.c)
    add_library(${target} SHARED ${written} ${calls} ${generated}/${abi}/hot.c)
    # Only the calls marked hot are worth inlining the core into. A call may ignore a parameter.
    set_source_files_properties(${calls} PROPERTIES COMPILE_OPTIONS
                                "-Wno-unused-parameter;-g1;$<$<CONFIG:Release>:-Os;-fno-lto>")
    target_include_directories(${target} PRIVATE ${abi} ${generated}/${abi})
    target_link_libraries(${target} PRIVATE sluice_core)
    # Functions only: programs hold their own copies of the exported data.
    target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions,--as-needed)
    # Small variables then share a page or two, and each page costs every rank a fault (start/64).
    target_link_options(${target} PRIVATE LINKER:--sort-section=alignment)
    if(NOT SLUICE_SANITIZE)
        target_link_options(${target} PRIVATE LINKER:--no-undefined)
    endif()
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${version})
    install(TARGETS ${target} LIBRARY DESTINATION lib)
endfunction()

function(add_library_name target name)
    set(link ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${name})
    add_custom_command(TARGET ${target} POST_BUILD BYPRODUCTS ${link}
                       COMMAND ln -sf $<TARGET_FILE_NAME:${target}> ${link})
    install(FILES ${link} DESTINATION lib)
endfunction()

add_front_end(mpi_abi standard mpi_abi 1)
add_front_end(mpi_openmpi openmpi mpi 40)
add_front_end(mpi_mpich mpich mpi 12)
add_library_name(mpi_abi libmpi_abi.so)
# The loader knows a file by its inode, so a program that asks for both names gets one library.
add_library_name(mpi_mpich libmpich.so.12)
install(FILES ${PROJECT_BINARY_DIR}/include/mpi.h DESTINATION include)

add_library(mpi_cxx SHARED cxx/bindings.c)
target_include_directories(mpi_cxx PRIVATE ${generated}/openmpi)
target_link_libraries(mpi_cxx PRIVATE mpi_openmpi)
set_target_properties(mpi_cxx PROPERTIES SUFFIX .so.40 INSTALL_RPATH $ORIGIN
                      BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS mpi_cxx LIBRARY DESTINATION lib)

# MPICH's mpicxx links its C++ library, which needs MPICH's internals, into every program. One that
# calls only the C interface imports nothing from it.
add_library_name(mpi_mpich libmpicxx.so.12)
add_library_name(mpi_mpich libmpichcxx.so.12)

add_subdirectory(fortran)
