#!/bin/bash
# With the default handler, a mistake ends the job and says what was wrong. Another can be chosen.
source "$SOURCE/tests/tools/lib.bash"

for program in "$PROGRAMS"/*/programs/misuse; do
    expect_status 6 mpirun -n 2 "$program" rank
    expect_contains "$output" "rank 1: MPI_ERR_RANK: invalid rank in MPI_Send: dest is 7; it must be from 0 to 1"
    expect_failure "MPI_Comm_rank: called before MPI_Init" mpirun -n 1 "$program" early
    expect_failure "MPI_Barrier: called after MPI_Finalize" mpirun -n 1 "$program" late
    expect_failure "MPI_Waitall: request 0 failed with MPI_ERR_TRUNCATE" mpirun -n 1 "$program" stuck
    for mistake in rank early late; do
        expect_status 0 mpirun --mca initial_errhandler fatal -n 2 --initial-errhandler MPI_Errors_Return "$program" $mistake
    done
    expect_status 6 mpirun -n 1 --initial-errhandler mpi_errors_return "$program" rank : -n 1 "$program" rank
done
expect_failure mpi_errors_are_fatal mpirun --initial-errhandler ignore true

expect_failure stay_for_sessions mpirun -n 2 "$PROGRAMS/standard/programs/misuse" session
expect_status 0 mpirun -n 2 --mca stay_for_sessions 1 "$PROGRAMS/standard/programs/misuse" session
expect_failure 'ulimit -f' bash -c 'ulimit -f 1024 && exec "$@"' - mpirun -n 2 "$PROGRAMS/standard/programs/misuse" none
