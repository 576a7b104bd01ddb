#!/bin/bash
# A preloaded PMPI tool sees the program's calls, and none of the library's own, on every ABI.
source "$SOURCE/tests/tools/lib.bash"
[[ -z $SANITIZE ]] || skip 'the sanitizers must be loaded first'

cat >tool.c <<'END'
#include <mpi.h>
#include <stdio.h>
static int barriers, waits;
int MPI_Barrier(MPI_Comm comm) { return barriers++, PMPI_Barrier(comm); }
int MPI_Wait(MPI_Request *request, MPI_Status *status) { return waits++, PMPI_Wait(request, status); }
int MPI_Finalize(void) {
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) printf("%d barriers, %d waits\n", barriers, waits);
    return PMPI_Finalize();
}
END

for interface in standard:libmpi_abi.so.1 openmpi:libmpi.so.40 mpich:libmpi.so.12; do
    abi=${interface%:*} library=$PREFIX/lib/${interface#*:}
    expect_equal "$(nm -D --defined-only "$library" | sed -n 's/.* [TW] MPI_/PMPI_/p' | sort)" \
        "$(nm -D --defined-only "$library" | grep -o 'PMPI_.*' | sort)"

    [[ -e $PROGRAMS/$abi/programs/tour ]] || continue
    cc -shared -fPIC -I"$PREFIX/generated/$abi" tool.c "$library" -o tool.so
    profile() { mpirun -n 2 -x LD_PRELOAD="$PWD/tool.so" "$PROGRAMS/$abi/$1"; }
    expect_equal "$(profile programs/tour)" '5 barriers, 2 waits'
    built_with FORTRAN || continue
    for style in mpif mpi mpi_f08; do
        expect_equal "$(profile fortran/profiled-$style)" '2 barriers, 0 waits'
    done
done
