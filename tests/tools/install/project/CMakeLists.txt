cmake_minimum_required(VERSION 3.20)
project(size C CXX Fortran)
find_package(MPI 3.1 REQUIRED)
message(STATUS "launcher: ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}")
message(STATUS "styles: ${MPI_Fortran_HAVE_F77_HEADER} ${MPI_Fortran_HAVE_F90_MODULE} "
               "${MPI_Fortran_HAVE_F08_MODULE}")

add_executable(in-c size.c)
target_link_libraries(in-c MPI::MPI_C)
add_executable(in-cpp size.cpp)
target_link_libraries(in-cpp MPI::MPI_CXX)
add_executable(in-fortran size.f90)
target_link_libraries(in-fortran MPI::MPI_Fortran)
