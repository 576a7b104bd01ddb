#!/bin/bash
# A rank that dies of a crash, a fatal error or a time limit's signal says where it was.
# test: timeout=120
source "$SOURCE/tests/tools/diagnose/lib.bash"
crash=$PROGRAMS/standard/programs/crash
ulimit -Sc 0
ulimit -Ss 4096

for program in "$PROGRAMS"/*/programs/crash; do
    expect_failure 'had a fatal MPI error in' mpirun -n 2 "$program" error
    expect_says "main at $(at error crash.c)"
done
expect_failure "main at $(at error crash.c)" "$crash" error

# Ranks run on after another's crash here, so that all get to theirs.
expect_status 134 mpirun -n 3 --keep-going "$crash" abort
expect_says 'ranks 0-2 crashed with signal 6 (Aborted) in'

for signal in TERM XCPU; do
    start mpirun -n 4 "$stuck" slow
    eventually 'ranks 2-3 are in MPI_Barrier' sluice why "$name"
    kill -$signal "$job"
    status=0
    wait "$job" || status=$?
    job='' output=$(<log)
    expect_equal $status $((128 + $(kill -l $signal)))
    expect_says "rank 0 is in MPI_Recv, called from after at $(at patient)" \
        'a message from rank 1 with tag 5' "rank 1 is computing in await_go at $(at dawdle)"
done

# The ranks that mpirun ends after a failure have nothing to say.
expect_failure 'without calling MPI_Finalize' mpirun -n 3 "$stuck" exits
[[ $output != *MPI_Barrier* ]] || fail "more than the failure: $output"

for case in chained child; do
    expect_status 0 mpirun -n 2 "$crash" $case
    expect_equal "$output" ''
done

# The sanitizers have handlers of their own, which stay.
if [[ $SANITIZE ]]; then
    expect_failure Sanitizer mpirun -n 1 "$crash" store
    exit
fi

expect_status 139 mpirun -n 2 "$crash" store
expect_says 'crashed with signal 11 (Segmentation fault) in store' "at $(at store crash.c)" \
    "main at $(at caller crash.c) at address 0x10"
expect_status 139 mpirun -n 1 "$crash" overflow
expect_says "at $(at recurse crash.c) main at $(at overflow crash.c)"
expect_status 139 mpirun -n 1 "$crash" call
expect_says "main at $(at call crash.c) at address 0x0"
expect_status 134 mpirun -n 1 "$crash" heap
expect_says "main at $(at heap crash.c)"
for case in handled-before handled-after; do expect_status 51 mpirun -n 2 "$crash" $case; done
expect_status 139 mpirun -n 1 --mca catch_signals 0 "$crash" store
[[ $output != *crashed* ]] || fail "a stack despite the setting: $output"

if [[ $(</proc/sys/kernel/core_pattern) == core* ]] && ulimit -Sc unlimited 2>/dev/null; then
    expect_status 139 "$crash" store
    expect_says "$(at store crash.c)"
    compgen -G 'core*' >/dev/null || fail 'no core was dumped'
    ulimit -Sc 0
fi

if built_with FORTRAN; then
    printf '%s\n' 'program falls' 'use mpi_f08' 'integer, pointer :: x => null()' \
        'call MPI_Init()' 'x = 1' 'end' >falls.f90
    mpifort -g falls.f90 -o falls
    expect_status 139 mpirun -n 1 ./falls
    expect_says 'falls at falls.f90:5' 'Program received signal SIGSEGV'
fi
