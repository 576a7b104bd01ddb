# The compiler wrappers and pkg-config files, under each name that build tools look for.
# A new language needs its names here and its case in the script.
configure_file(mpicc ${PROJECT_BINARY_DIR}/bin/mpicc @ONLY)
install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/mpicc DESTINATION bin)

function(add_wrappers)
    foreach(name IN LISTS ARGN)
        file(CREATE_LINK mpicc ${PROJECT_BINARY_DIR}/bin/${name} SYMBOLIC)
        install(FILES ${PROJECT_BINARY_DIR}/bin/${name} DESTINATION bin)
    endforeach()
endfunction()

function(add_packages libraries)
    foreach(name IN LISTS ARGN)
        configure_file(sluice.pc ${PROJECT_BINARY_DIR}/lib/pkgconfig/${name}.pc @ONLY)
        install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/${name}.pc DESTINATION lib/pkgconfig)
    endforeach()
endfunction()

# Makefiles often say -lmpi, which would find another MPI, or none. These linker scripts are named
# as archives because programs that probe for an MPI give libmpi.so to dlopen.
function(add_linker_names libraries)
    foreach(name IN LISTS ARGN)
        file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/lib/lib${name}.a CONTENT "INPUT(${libraries})\n")
        install(FILES ${PROJECT_BINARY_DIR}/lib/lib${name}.a DESTINATION lib)
    endforeach()
endfunction()

add_wrappers(mpicxx mpic++ mpiCC)
add_packages(-lmpi_abi sluice mpi mpi-c mpi-cxx ompi ompi-c ompi-cxx mpich)
add_linker_names(-lmpi_abi mpi mpi_cxx mpich mpicxx mpichcxx)
if(HAVE_FORTRAN)
    add_wrappers(mpifort mpif90 mpif77)
    add_packages("-lmpi_fortran -lmpi_abi" sluice-fort mpi-fort ompi-fort ompi-f77 ompi-f90)
    add_linker_names("-lmpi_fortran -lmpi_abi" mpi_mpifh mpi_usempi_ignore_tkr mpi_usempif08 mpifort
                     mpichfort)
endif()
