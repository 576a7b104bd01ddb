#!/bin/bash
# Our mpif.h and modules for a peer's interface have its values, and run the Fortran tests.
# test: timeout=180
source "$SOURCE/tests/tools/lib.bash"
built_with FORTRAN || skip 'built without gfortran'
[[ -z $SANITIZE ]] || skip 'the programs would need the sanitizers too'
export LC_ALL=C

values() {
    sed -nE 's/^ *parameter *\((O?MPI_\w+) *= *([-0-9]+)\).*/\1 \2/Ip' "$@" |
        while read -r name value; do echo "$name $((value))"; done | sort
}

for abi in openmpi mpich; do
    "$SOURCE/tests/lab/unpack" "lib$abi-dev" "$PEERS"
    mapfile -t theirs < <(find "$PEERS/lib$abi-dev" -type f -name 'mpif*.h')
    # Debian's MPICH is older than the one whose version we report, and lacks 16-byte integers.
    join <(values "$PREFIX/lib/sluice/$abi/include/mpif.h") <(values "${theirs[@]}") |
        grep -vE '^MPI_(VERSION|INTEGER16) ' >both
    (($(wc -l <both) > 230)) || fail "few constants in common with $abi"
    expect_equal "$(awk '$2 != $3' both)" ''

    for style in mpif mpi mpi_f08; do
        for name in arguments mixed; do
            mpifort --abi=$abi -w -DSTYLE_$style -DABI_$abi "$SOURCE/tests/fortran/$name".* -o program
            expect_status 0 mpirun -n 3 ./program
        done
    done
done
mpifort --abi=mpich "$SOURCE/tests/fortran/sections.f90" -o program
expect_status 0 mpirun -n 3 ./program
