# Inside salloc or sbatch, mpirun uses the allocation and starts its agents with srun.
# shellcheck disable=SC2016  # the ranks expand their own variables
# test: timeout=120
source "$SOURCE/tests/tools/mpirun/lib.bash"
on_hosts --slurm 3

cat >job <<'END'
#!/bin/bash
set -e
mpirun sh -c 'echo $PMI_RANK $SLURMD_NODENAME $(hostname) $SLURM_NTASKS' | sort
mpirun -N 1 "$act"
mpirun -H node3 cat <data | cmp - data
mpirun -N 1 "$act" exit 1 7 2>&1 | grep -o 'rank 1 on node3'
END
head -c 500000 /dev/urandom >data
sbatch --quiet --nodes 2 --ntasks-per-node 2 --nodelist 'node[2-3]' --output out --error errors job
is_empty() { [[ -z $(squeue --noheader) ]]; }
eventually 60 is_empty
expect_equal "$(<out)" "$(printf '%s\n' '0 node2 node2 4' '1 node2 node2 4' '2 node3 node3 4' \
    '3 node3 node3 4' '2 ranks, sum 1' 'rank 1 on node3')"

cat >inside <<'END'
source "$SOURCE/tests/tools/mpirun/lib.bash"
expect_equal "$(mpirun "$act")" '5 ranks, sum 10'
start 1 sh -c '"$act" hang; true'
kill -KILL "$job"
finish 137
expect_nothing_left 10
END
salloc --quiet --nodes 3 --ntasks 5 bash inside
