#!/bin/bash
# The wrappers and mpirun work in an install that has been moved, to a name with a space.
source "$SOURCE/tests/tools/install/lib.bash"
install_and_move 'moved here'
PATH=$home/bin:$PATH

mpicc -Wall -Werror -c "$project/size.c"
mpicc size.o -o plain
expect_built ./plain
expect_equal "$(mpirun -n 2 ./plain)" $'MPI 5 of 2\nMPI 5 of 2'
mpic++ "$project/size.cpp" -o 'from c++'
expect_built './from c++'
eval "$(mpicc -show "$project/size.c" -o "a \$b 'c'")"
expect_built "./a \$b 'c'"
expect_status 0 mpicc -v

expect_equal "$(mpicc --showme:compile)" "-I\"$home/include\""
expect_equal "$(mpicc --showme:libs)" mpi_abi
expect_equal "$(OMPI_CC='ccache clang' mpicc -show -c a.c)" "ccache clang -I\"$home/include\" -c a.c"
expect_equal "$(MPICH_CXX=g++ mpicxx -compile-info)" "g++ -I\"$home/include\""
expect_failure 'unknown option --showme:colour' mpicc --showme:colour

eval "cc size.o -o by-pkg-config $(PKG_CONFIG_PATH=$home/lib/pkgconfig pkg-config --libs mpi-c)"
expect_built ./by-pkg-config

# Another MPI's library, in a folder that is searched later, must not answer to its name.
mkdir other
echo 'int MPI_Init(void) { return 1; }' | cc -shared -xc - -o other/libmpi.so
LIBRARY_PATH=other mpicc size.o -lmpi -lmpich -o named
expect_built ./named
mpicc size.o -Lother -lmpi -o named
expect_built ./named

cat >marks.c <<'END'
#include <mpi.h>
#include <mpi-ext.h>
#include <stdio.h>
int main(void) {
#if defined(OPEN_MPI) && defined(OMPI_HAVE_MPI_EXT_CUDA)
    printf("openmpi %d", OMPI_MAJOR_VERSION);
#elif defined(MPICH_NAME)
    printf("mpich %d", MPICH_NUMVERSION == MPICH_CALC_VERSION(5, 0, 2, MPICH_RELEASE_TYPE_PATCH, 0));
#else
    printf("standard %d", MPI_ABI_VERSION);
#endif
    return !MPIX_CUDA_AWARE_SUPPORT || MPIX_Query_cuda_support() > 1 || MPIX_Query_rocm_support() > 1;
}
END
for marks in 'openmpi 4' 'mpich 1' 'standard 1'; do
    abi=${marks% *}
    mpicxx "--abi=$abi" -Wall -Wextra -Wcast-qual -pedantic -Werror -xc++ marks.c -o marks
    expect_status 0 ./marks
    expect_equal "$output" "$marks"
    SLUICE_ABI=$abi mpicc -std=c99 -Wall -pedantic -Werror "$project/size.c" -Lother -lmpi -o chosen
    expect_built ./chosen
done
expect_equal "$(SLUICE_ABI=mpich mpicc --showme:libs --abi=openmpi)" mpi_openmpi
expect_equal "$("$home/lib/sluice/mpich/bin/mpicc" --showme:libs)" mpi_mpich
expect_failure "unknown ABI 'intel'" mpicc --abi=intel size.o

mv "$home" again
expect_equal "$(again/bin/mpirun -n 1 ./plain)" 'MPI 5 of 1'
mv again a,b
expect_failure 'has a comma or colon' a,b/bin/mpicc size.o
