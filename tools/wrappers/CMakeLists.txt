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

add_wrappers(mpicxx mpic++ mpiCC)
add_packages(-lmpi_abi sluice mpi mpi-c mpi-cxx ompi ompi-c ompi-cxx mpich)
if(TARGET fortran_standard)
    add_wrappers(mpifort mpif90 mpif77)
    add_packages("-lmpi_fortran -lmpi_abi" sluice-fort mpi-fort ompi-fort ompi-f77 ompi-f90)
endif()
