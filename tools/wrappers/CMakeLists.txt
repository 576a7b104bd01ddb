# The compiler wrappers and pkg-config files, under each name that build tools look for.
# A new language needs its names here and its case in the script.
configure_file(mpicc ${PROJECT_BINARY_DIR}/bin/mpicc @ONLY)
install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/mpicc DESTINATION bin)
foreach(name mpicxx mpic++ mpiCC)
    file(CREATE_LINK mpicc ${PROJECT_BINARY_DIR}/bin/${name} SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/bin/${name} DESTINATION bin)
endforeach()

foreach(name sluice mpi mpi-c mpi-cxx ompi ompi-c ompi-cxx mpich)
    configure_file(sluice.pc ${PROJECT_BINARY_DIR}/lib/pkgconfig/${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/${name}.pc DESTINATION lib/pkgconfig)
endforeach()
