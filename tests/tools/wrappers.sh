#!/bin/bash
# An install that has been moved builds programs by wrapper, pkg-config, CMake and Meson.
source "$SOURCE/tests/tools/lib.bash"
[[ -z $SANITIZE ]] || skip 'the programs would need the sanitizers too'

cmake --install "$PREFIX" --prefix "$PWD/first" >/dev/null
mv first 'moved here'
home="$PWD/moved here"
PATH=$home/bin:$PATH

cat >size.c <<'END'
#include <mpi.h>
#include <stdio.h>
int main(void) {
    int size;
    MPI_Init(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("MPI %d of %d\n", MPI_VERSION, size);
    return MPI_Finalize();
}
END
cp size.c size.cpp

expect_built() {
    expect_contains "$(ldd "$1")" '/moved here/lib/'
    expect_equal "$("$1")" 'MPI 5 of 1'
}

mpicc -Wall -Werror -c size.c
mpicc size.o -o plain
expect_built ./plain
expect_equal "$(mpirun -n 2 ./plain)" $'MPI 5 of 2\nMPI 5 of 2'
mpic++ size.cpp -o 'from c++'
expect_built './from c++'
eval "$(mpicc -show size.c -o "a \$b 'c'")"
expect_built "./a \$b 'c'"
expect_status 0 mpicc -v

expect_equal "$(mpicc --showme:compile)" "-I\"$home/include\""
expect_equal "$(mpicc --showme:libs)" mpi_abi
expect_equal "$(OMPI_CC='ccache clang' mpicc -show -c a.c)" "ccache clang -I\"$home/include\" -c a.c"
expect_equal "$(MPICH_CXX=g++ mpicxx -compile-info)" "g++ -I\"$home/include\""
expect_failure 'unknown option --showme:colour' mpicc --showme:colour

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(size C CXX)
find_package(MPI 5.0 REQUIRED)
add_executable(size size.c)
target_link_libraries(size MPI::MPI_C)
END
expect_status 0 cmake -S . -B by-cmake
expect_status 0 cmake --build by-cmake
expect_built by-cmake/size

export PKG_CONFIG_PATH=$home/lib/pkgconfig
eval "cc size.c -o by-pkg-config $(pkg-config --cflags --libs mpi-c)"
expect_built ./by-pkg-config

echo "project('size', 'c')
executable('size', 'size.c', dependencies: dependency('mpi', language: 'c'))" >meson.build
expect_status 0 meson setup by-meson
expect_status 0 meson compile -C by-meson
expect_built by-meson/size
