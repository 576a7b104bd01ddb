# The three front ends. Each is generated from api/, and linked with the core into one library.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# Generating while configuring lets every target, and the linters, count on the headers.
set(generated ${PROJECT_BINARY_DIR}/generated)
file(GLOB_RECURSE tables CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/api/*.txt
     ${PROJECT_SOURCE_DIR}/api/*.py ${PROJECT_SOURCE_DIR}/api/*.h ${PROJECT_SOURCE_DIR}/api/*.in)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tables})
execute_process(COMMAND ${Python3_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/api/generate.py ${generated}
                        ${PROJECT_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)

# What builds a program for an interface lies under this prefix of its own, within the install.
set(HOME_standard . CACHE INTERNAL "")
set(HOME_openmpi lib/sluice/openmpi CACHE INTERNAL "")
set(HOME_mpich lib/sluice/mpich CACHE INTERNAL "")

function(install_in_home abi folder)
    list(TRANSFORM ARGN PREPEND ${PROJECT_BINARY_DIR}/${HOME_${abi}}/${folder}/)
    install(FILES ${ARGN} DESTINATION ${HOME_${abi}}/${folder})
endfunction()

# The name is for the loader; or, given an interface after it, for linking with that one.
function(add_library_name target name)
    set(abi standard ${ARGN})
    list(GET abi -1 abi)
    cmake_path(SET link NORMALIZE ${PROJECT_BINARY_DIR}/${HOME_${abi}}/lib/${name})
    add_custom_command(TARGET ${target} POST_BUILD BYPRODUCTS ${link}
                       COMMAND ln -sfr $<TARGET_FILE:${target}> ${link})
    install_in_home(${abi} lib ${name})
endfunction()

function(add_front_end target abi name version)
    file(GLOB written CONFIGURE_DEPENDS *.c ${abi}/*.c)
    file(GLOB calls ${generated}/${abi}/calls/*.c)
    add_library(${target} SHARED ${written} ${calls} ${generated}/${abi}/hot.c)
    # Only the calls marked hot are worth inlining the core into. A call may ignore a parameter.
    set_source_files_properties(${calls} PROPERTIES COMPILE_OPTIONS
                                "-Wno-unused-parameter;-g1;$<$<CONFIG:Release>:-Os;-fno-lto>")
    # The checking forms are many, and their time goes in the checker.
    set_property(SOURCE ${generated}/${abi}/calls/checked.c APPEND PROPERTY COMPILE_OPTIONS -Og)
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
    add_library_name(${target} lib${target}.so ${abi})
    install_in_home(${abi} include mpi.h mpi-ext.h)
endfunction()

add_front_end(mpi_abi standard mpi_abi 1)
add_front_end(mpi_openmpi openmpi mpi 40)
add_front_end(mpi_mpich mpich mpi 12)
# The loader knows a file by its inode, so a program that asks for both names gets one library.
add_library_name(mpi_mpich libmpich.so.12)

add_library(mpi_cxx SHARED cxx/bindings.c)
target_include_directories(mpi_cxx PRIVATE ${generated}/openmpi)
target_link_libraries(mpi_cxx PRIVATE mpi_openmpi)
# Seeking what a library needs, ld passes over a file that does not need libc, and takes the peer's.
target_link_options(mpi_cxx PRIVATE LINKER:--no-as-needed)
set_target_properties(mpi_cxx PROPERTIES SUFFIX .so.40 INSTALL_RPATH $ORIGIN
                      BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS mpi_cxx LIBRARY DESTINATION lib)
add_library_name(mpi_cxx libmpi_cxx.so openmpi)

# MPICH's mpicxx links its C++ library, which needs MPICH's internals, into every program. One that
# calls only the C interface imports nothing from it.
add_library_name(mpi_mpich libmpicxx.so.12)
add_library_name(mpi_mpich libmpichcxx.so.12)

add_subdirectory(fortran)
