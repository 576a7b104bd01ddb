#!/bin/bash
# Programs join a job that srun starts on two hosts, or refuse to run; none runs as a job of one.
# test: timeout=300
source "$SOURCE/tests/tools/lib.bash"
unshare --net --mount true 2>/dev/null || skip 'test hosts need root'
if [[ ${1-} != inside ]]; then
    cd "$SOURCE"
    "$SOURCE/tests/lab/hosts" --slurm 2 bash "$0" inside
    exit
fi
program=$PROGRAMS/standard/programs/whereabouts

interfaces=(pmi2)
if built_with PMIX; then
    interfaces+=(pmix)
else
    expect_failure 'which this build of Sluice lacks' srun --mpi=pmix -n 2 "$program"
fi
for interface in "${interfaces[@]}"; do
    expect_equal "$(srun --mpi="$interface" -N 2 -n 3 -m cyclic sluice run "$program")" \
        'node1/2/0 node2/1/0 node1/2/0'
    expect_failure 'exit code 7' srun --mpi="$interface" -N 2 -n 3 "$program" 7
done
expect_failure 'srun with --mpi=pmix or --mpi=pmi2' srun --mpi=none -n 2 "$program"
expect_equal "$(srun --mpi=none -w node1 -n 1 "$program")" node1/1/0
