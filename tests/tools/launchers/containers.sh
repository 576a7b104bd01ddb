# Programs that bring their own MPI, and cannot see Sluice, join through PMI-1 and PMIx.
# shellcheck disable=SC2016  # the ranks expand their own variables
source "$SOURCE/tests/tools/mpirun/lib.bash"
for package in libopenmpi-dev libmpich-dev libmpich12; do "$SOURCE/tests/lab/unpack" $package "$PEERS"; done
on_hosts 2
cat >own.c <<'END'
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(int count, char **words) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int rank, sum, neighbours, *program;
    MPI_Comm host;
    MPI_Init(&count, &words);
    MPI_Get_library_version(version, &sum);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1 && !strcmp(words[1], "exit")) exit(0);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &program, &sum);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &neighbours);
    printf("%d:%d/%d/%d%s\n", rank, sum, neighbours, *program, strstr(version, "Sluice") ? "!" : "");
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    if (!strcmp(words[1], "abort")) rank == 1 ? MPI_Abort(MPI_COMM_WORLD, 7) : MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
END
system=usr/lib/$(cc -dumpmachine)
cc own.c -o mpich -I"$PEERS/libmpich-dev/usr/include/$(cc -dumpmachine)/mpich" \
    "$PEERS/libmpich12/$system/libmpich.so.12" -Wl,-rpath,"$PEERS/libmpich12/$system"
programs=(./mpich)
if built_with PMIX && [[ -e /$system/libmpi.so.40 ]]; then
    cc own.c -o open-mpi -I"$PEERS/libopenmpi-dev/$system/openmpi/include" "/$system/libmpi.so.40"
    programs+=(./open-mpi)
fi

export UCX_LOG_LEVEL=fatal OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp
inside=(unshare --mount sh -c 'mount -t tmpfs hidden "$0" && exec "$@"' "$PREFIX/lib")
for program in "${programs[@]}"; do
    # MPICH 4.0 can hang in MPI_Finalize over TCP, under any launcher, so this job aborts instead.
    UCX_TLS=tcp,self expect_status 7 mpirun -H node1:2,node2 --map-by node --outfile-pattern said.%r \
        -n 2 "${inside[@]}" "$program" abort : -n 1 "${inside[@]}" "$program" abort
    expect_equal "$(cat said.? | xargs)" '0:3/2/0 1:3/1/0 2:3/2/1'
    rm said.?
    export UCX_TLS=posix,self
    expect_equal "$(mpirun -n 2 "${inside[@]}" "$program" finalize 2>&1 | sort | xargs)" '0:1/2/0 1:1/2/0'
    expect_failure 'without calling MPI_Finalize' mpirun -n 2 "${inside[@]}" "$program" exit
done
