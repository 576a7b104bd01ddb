# Inside salloc or sbatch, mpirun uses the allocation and starts its agents with one srun.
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

# Every byte value gets through from all hosts at once, whatever the user has asked of srun.
head -c 300000 /dev/urandom | tr -d '\n' >line && echo >>line
SLURM_LABELIO=1 SLURM_UNBUFFEREDIO=1 mpirun -N 1 sh -c 'tr -d "\0\r" <line' | uniq -c >counted
cmp counted <(printf '%7d ' 3 && tr -d '\0\r' <line)

has_no_step() { [[ -z $(squeue --noheader --steps) ]]; }
eventually 30 has_no_step
start 1 -N 1 --mca host_timeout 1 "$act" hang
expect_equal "$(squeue --noheader --steps --format %N)" 'node[1-3]'
agent=$(parent_of "$(parent_of "$(marked PMI_RANK=2)")")
kill -STOP "$agent"
sleep 2
kill -KILL "$agent"
finish 1
expect_contains "$output" 'lost the host node3: its agent was killed by signal 9'
expect_nothing_left 10

# --external-launcher goes with Slurm's offer of it, since an older one refuses the flag.
mkdir newer
printf '#!/bin/bash\n[[ $1 == --external-launcher ]] && exec %s "${@:2}"\n' "$(command -v srun)" >newer/srun
chmod +x newer/srun
unset {OMPI,PRTE}_MCA_plm_slurm_args HYDRA_LAUNCHER_EXTRA_ARGS
PATH=$PWD/newer:$PATH expect_failure "cannot start Slurm's step: srun exited" mpirun true
expect_equal "$(PATH=$PWD/newer:$PATH OMPI_MCA_plm_slurm_args=--external-launcher mpirun "$act" 2>&1 |
    grep -v 'cpu binding')" '5 ranks, sum 10'
END
salloc --quiet --nodes 3 --ntasks 5 bash inside
