#!/bin/bash
# A job that cannot finish ends with a report of who waits for whom, where, and why.
# test: timeout=180
source "$SOURCE/tests/tools/diagnose/lib.bash"

expect_classic_deadlocks mpirun -n 4
expect_status 35 mpirun -n 4 "$stuck" idle-team
expect_status 35 mpirun -n 4 "$stuck" idle-team with-threads-allowed
expect_status 35 mpirun -n 4 "$stuck" idle-caller with-threads-allowed
expect_status 35 mpirun -n 4 "$stuck" tag with-threads-allowed
expect_deadlock lock mpirun -n 4 --mca btl self,tcp --mca btl_tcp_if_include lo
expect_says 'which rank 1 holds while it waits in MPI_Recv'

expect_deadlock root mpirun -n 2
expect_says 'rank 1 calls MPI_Bcast with root 0 where rank 0 calls MPI_Bcast with root 1'

# What a terminal would obey is left out of names.
expect_deadlock communicator mpirun -n 2
expect_says 'rank 0 is in MPI_Probe' \
    'asks on "halo?[2J?", but the message that rank 1 sent it with tag 5 is on MPI_COMM_WORLD'

expect_deadlock any mpirun -n 2
expect_says 'a message from rank 1 with tag 7' 'or for a message from any rank with tag 8'

expect_deadlock ring env
expect_says 'the only rank'

# Ranks in the same state fold.
expect_deadlock ring mpirun -n 48
expect_says 'ranks 0-47 are in MPI_Recv' 'from the rank 1 before its own' 'a cycle of receives'
(($(wc -l <<<"$output") < 16)) || fail "the report is long: $output"

# A program for another MPI, without debug information.
if [[ -e $PROGRAMS/openmpi/programs/stuck ]]; then
    strip --strip-debug "$PROGRAMS/openmpi/programs/stuck" -o prebuilt
    expect_status 35 mpirun -n 2 ./prebuilt sends
    expect_says 'rank 0 is in MPI_Send, called from sends in prebuilt'
fi

if built_with FORTRAN; then
    printf '%s\n' 'program waits' 'use mpi_f08' 'integer :: x' 'call MPI_Init()' \
        'call MPI_Recv(x, 1, MPI_INTEGER, 0, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE)' 'end' >waits.f90
    mpifort -g ${SANITIZE:+"-fsanitize=$SANITIZE"} waits.f90 -o waits
    expect_status 35 mpirun -n 2 ./waits
    expect_says 'in MPI_Recv, called from waits at waits.f90:5'
fi
