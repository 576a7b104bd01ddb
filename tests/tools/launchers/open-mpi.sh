#!/bin/bash
# Programs join a job that Open MPI's launcher starts, through PMIx.
source "$SOURCE/tests/tools/lib.bash"
built_with PMIX || skip 'built without PMIx'
command -v mpirun.openmpi >/dev/null || skip "Debian's openmpi-bin is not installed"
program=$PROGRAMS/standard/programs/whereabouts
launch() { mpirun.openmpi --allow-run-as-root --oversubscribe "$@"; }
host=$(uname -n)

expect_equal "$(launch -n 1 "$program" : -n 2 "$program" 2>&1)" "$host/3/0 $host/3/1 $host/3/1"
expect_status 7 launch -n 2 "$program" 7
expect_failure 'set pmix_library' launch -n 2 -x SLUICE_PMIX_LIBRARY=/no/such.so "$program"
