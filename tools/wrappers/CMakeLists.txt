# For each interface, the compiler wrappers and pkg-config files, under each name that build tools
# look for. A new language needs its names here and its case in the script.
function(add_commands command)
    foreach(name IN LISTS ARGN)
        file(CREATE_LINK ${command} ${home}/bin/${name} SYMBOLIC)
    endforeach()
    install_in_home(${abi} bin ${ARGN})
endfunction()

function(add_packages libraries)
    foreach(name IN LISTS ARGN)
        configure_file(sluice.pc ${home}/lib/pkgconfig/${name}.pc @ONLY)
        install_in_home(${abi} lib/pkgconfig ${name}.pc)
    endforeach()
endfunction()

# Makefiles often say -lmpi, which would find another MPI, or none. These linker scripts are named
# as archives because programs that probe for an MPI give libmpi.so to dlopen.
function(add_linker_names libraries)
    foreach(name IN LISTS ARGN)
        file(CONFIGURE OUTPUT ${home}/lib/lib${name}.a CONTENT "INPUT(${libraries})\n")
        install_in_home(${abi} lib lib${name}.a)
    endforeach()
endfunction()

foreach(abi standard openmpi mpich)
    set(home ${PROJECT_BINARY_DIR}/${HOME_${abi}})
    configure_file(mpicc ${home}/bin/mpicc @ONLY)
    install(PROGRAMS ${home}/bin/mpicc DESTINATION ${HOME_${abi}}/bin)
    set(library -lmpi_abi)
    set(run_path [[-rpath,${libdir}]])
    if(NOT abi STREQUAL "standard")
        set(library -lmpi_${abi})
        set(run_path [[--disable-new-dtags,-rpath,${libdir}/../../..]]) # The script says why.
        # CMake takes the wrappers that lie beside the first launcher that it finds.
        add_commands(../../../../bin/mpirun mpirun mpiexec)
    endif()
    add_commands(mpicc mpicxx mpic++ mpiCC)
    add_packages(${library} sluice mpi mpi-c mpi-cxx ompi ompi-c ompi-cxx mpich)
    add_linker_names(${library} mpi mpi_cxx mpich mpicxx mpichcxx)
    if(HAVE_FORTRAN)
        add_commands(mpicc mpifort mpif90 mpif77)
        add_packages("-lmpi_fortran ${library}" sluice-fort mpi-fort ompi-fort ompi-f77 ompi-f90)
        add_linker_names("-lmpi_fortran ${library}" mpi_mpifh mpi_usempi_ignore_tkr mpi_usempif08
                         mpifort mpichfort)
    endif()
endforeach()
