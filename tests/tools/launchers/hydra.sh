#!/bin/bash
# Programs join a job that MPICH's launcher starts, through PMI-1.
source "$SOURCE/tests/tools/lib.bash"
program=$PROGRAMS/standard/programs/whereabouts
"$SOURCE/tests/lab/unpack" mpich "$PEERS"
hydra=$PEERS/mpich/usr/bin/mpiexec.hydra
host=$(uname -n)

# Hydra dies of SIGPIPE if it passes on the end of its input to a job that has just failed.
mkfifo input
exec 0<>input

expect_equal "$("$hydra" -n 1 "$program" : -n 2 "$program")" "$host/3/0 $host/3/1 $host/3/1"
expect_status 7 "$hydra" -n 2 "$program" 7
expect_failure "leave out mpiexec's -pmi-port" "$hydra" -pmi-port -n 2 "$program"
expect_failure 'PMI_SIZE=2' "$hydra" -n 2 env -u PMI_FD "$program"

expect_status 0 env SLUICE_SPIN_TIEM=1 "$hydra" -n 3 "$program"
expect_equal "$(grep -c "did you mean 'spin_time'" <<<"$output")" 1
