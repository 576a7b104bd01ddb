# Builds the Fortran programs against our own files and the peers', and adds their runs as tests.
if(SLUICE_SANITIZE)
    set(sanitize_flag -fsanitize=${SLUICE_SANITIZE})
endif()
set(modules usr/lib/${architecture}/fortran/gfortran-mod-15)
set(modules_standard ${headers_standard})
set(modules_openmpi ${SLUICE_PEER_HEADERS}/libopenmpi-dev/${modules}/openmpi)
set(modules_mpich ${SLUICE_PEER_HEADERS}/libmpich-dev/${modules}/mpich)

# The arguments after `name` go to the compiler. SOURCE.c, if there is one, is part of the program.
function(add_fortran_program source abi name)
    set(program ${CMAKE_CURRENT_BINARY_DIR}/${abi}/${name})
    cmake_path(REPLACE_EXTENSION source c OUTPUT_VARIABLE c_part)
    if(NOT EXISTS ${c_part})
        set(c_part)
    endif()
    set(libraries fortran_${abi} ${library_${abi}})
    list(TRANSFORM libraries REPLACE ".+" "$<TARGET_FILE:\\0>")
    string(REPLACE / - target ${abi}/${name})
    add_custom_command(OUTPUT ${program} VERBATIM COMMAND_EXPAND_LISTS
        COMMAND ${CMAKE_COMMAND} -E make_directory ${program}-modules
        COMMAND ${SLUICE_GFORTRAN} ${ARGN} -w -J${program}-modules -I${headers_${abi}}
                -I${modules_${abi}} ${sanitize_flag}
                -fallow-argument-mismatch ${source} ${c_part} ${libraries} -o ${program}
        DEPENDS ${source} ${c_part} fortran/style.inc ${headers_standard}/mpi_f08.mod)
    add_custom_target(${target} DEPENDS ${program})
    add_dependencies(${target} fortran_${abi})
    if(NOT abi STREQUAL "standard")
        add_dependencies(${target} peer_headers)
    endif()
    add_dependencies(tests ${target})
    foreach(ranks IN LISTS option_ranks)
        add_mpi_run(${abi} ${abi} ${name} ${ranks})
    endforeach()
endfunction()

function(add_fortran_test source name)
    set(option_ranks 2)
    set(option_abis ${SLUICE_TEST_ABIS})
    read_test_options(${source})
    foreach(abi IN LISTS SLUICE_TEST_ABIS)
        if(abi IN_LIST option_abis AND source MATCHES "F90$")
            foreach(style mpif mpi mpi_f08)
                add_fortran_program(${source} ${abi} fortran/${name}-${style} -DSTYLE_${style}
                                    -DABI_${abi})
            endforeach()
        elseif(abi IN_LIST option_abis)
            add_fortran_program(${source} ${abi} fortran/${name})
        endif()
    endforeach()
endfunction()

add_each(fortran F90 add_fortran_test)
add_each(fortran f90 add_fortran_test)
