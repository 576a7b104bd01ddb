#!/bin/bash
# Deadlock reports and the inspector reach across hosts, under mpirun and under srun.
# test: timeout=400
source "$SOURCE/tests/tools/diagnose/lib.bash"
unshare --net --mount true 2>/dev/null || skip 'test hosts need root'
if [[ ${1-} != inside ]]; then
    cd "$SOURCE"
    HOSTS_SHARE=$PREFIX "$SOURCE/tests/lab/hosts" --slurm 2 bash "$0" inside
    exit
fi

expect_classic_deadlocks mpirun -n 4 --host node1:2,node2:2 --map-by node
expect_slow_rank_named mpirun -n 4 --host node1:1,node2:3
expect_slow_rank_named mpirun -n 4 --host node2:4

cp "$(command -v sleep)" "early$$"
start mpirun -n 1 --host node2 "$PWD/early$$" 60
eventually unseen sluice ps "early$$"
expect_failure 'none has called MPI_Init yet' sluice top "early$$"
stop

expect_deadlock tag srun --mpi=pmi2 -N 2 -n 4
expect_says "$(at tag)" 'the message that rank 1 sent it has tag 6'
expect_failure 'rank 1 on node1 has exited without calling MPI_Finalize' \
    srun --mpi=pmi2 -N 1 -n 3 "$stuck" exits
expect_slow_rank_named srun --mpi=pmi2 -N 2 -n 4 -m cyclic
