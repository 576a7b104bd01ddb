#!/bin/bash
# Programs that ask for Cray's or Intel's names for MPICH's libraries get ours.
source "$SOURCE/tests/tools/lib.bash"
[[ -z $SANITIZE ]] || skip 'the program would need the sanitizers too'

cat >program.c <<'END'
int MPI_Init(void *, void *);
void mpi_finalize_(int *);
int main(void) {
    int error = MPI_Init(0, 0);
    mpi_finalize_(&error);
    return error;
}
END
for vendor in cray gnu_123 intel mt; do
    cc -shared -Wl,-soname,libmpi_$vendor.so.12 -xc - -o c.so <<<'void MPI_Init(void) {}'
    cc -shared -Wl,-soname,libmpifort_$vendor.so.12 -xc - -o fortran.so <<<'void mpi_finalize_(void) {}'
    cc program.c c.so fortran.so -o program
    expect_status 0 mpirun -n 2 ./program
done

# Cray's library for GPUs is not an MPI.
cc -shared -Wl,-soname,libmpi_gtl_cuda.so.0 -xc /dev/null -o gpu.so
cc program.c c.so fortran.so -Wl,--no-as-needed gpu.so -o program
expect_failure libmpi_gtl_cuda.so.0 mpirun -n 1 ./program
