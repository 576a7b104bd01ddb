#!/bin/bash
# Each library exports what its header declares and nothing else, in the peers' sizes.
source "$SOURCE/tests/tools/lib.bash"
export LC_ALL=C

# Names that start with sluice_ are for our own Fortran libraries.
exported() {
    nm -D --defined-only "$PREFIX/lib/$1" | awk '$3 !~ /asan|^sluice_/ { print $3 }' | sort
}

declared() {
    grep -hE '^(extern|[A-Za-z_]+ [A-Za-z_0-9]+\()' "$PREFIX/generated/$1"/mpi{,-ext}.h | grep -v '^typedef' |
        grep -oP '\w+(?=\()|\w+(?=\[\d+\];)|(?<=\*|const )MPI_\w+(?=[,;])' | sort -u
}

expect_equal "$(exported libmpi_abi.so.1 | grep -v _IGNORE)" "$(declared standard | grep -v _IGNORE)"
expect_equal "$(exported libmpi_abi.so.1 | grep -v _IGNORE | grep -c ^MPI_)" 664
expect_equal "$(exported libmpi_abi.so.1 | grep -c '^PMPI_.*_c$')" 161
expect_equal "$(exported libmpi.so.12)" "$(declared mpich)"
extras=$(comm -3 <(exported libmpi.so.40) <(declared openmpi))
expect_equal "$(grep -c '^OMPI_C_MPI_.*_FN$' <<<"$extras")" 9
expect_equal "$(grep -v '^OMPI_C_MPI_.*_FN$' <<<"$extras")" ompi_op_set_cxx_callback

# mpi4py tells the interfaces apart by these.
expect_equal "$(exported libmpi.so.40 | grep -c MPI_Abi_get_version)" 0
expect_equal "$(exported libmpi.so.12 | grep -c ompi_)" 0

sizes=$(nm -DS -t d --defined-only "$PREFIX/lib/libmpi.so.40" | awk '{ print $4 "=" $2 + 0 }')
for size in ompi_mpi_{comm_world,int,win_null,instance_null}=512 ompi_mpi_op_sum=2048 \
    ompi_mpi_errors_return=1024 ompi_mpi_file_null=1536 MPI_F_STATUS_IGNORE=8 \
    ompi_{mpi_group_empty,mpi_info_null,request_null,message_no_proc}=256; do
    grep -qx "$size" <<<"$sizes" || fail "no symbol $size"
done

for library in lib{mpich,mpicxx,mpichcxx}.so.12; do
    [[ $PREFIX/lib/$library -ef $PREFIX/lib/libmpi.so.12 ]] || fail "$library is not the MPICH library"
done
for symbol in _ZN3MPI3Win4FreeEv _ZN3MPI8Datatype4FreeEv _ZN3MPI4CommC2Ev ompi_mpi_cxx_op_intercept; do
    expect_contains "$(exported libmpi_cxx.so.40)" $symbol
done
