#!/bin/bash
# `sluice ps`, `queues`, `why`, `stacks` and `top` describe a running job, as does mpirun --timeout.
# test: timeout=180
source "$SOURCE/tests/tools/diagnose/lib.bash"
export SLURM_CONF=/dev/null # An id may be all digits, and srun must not look for a cluster.

start mpirun -n 4 --mca on_deadlock keep "$stuck" tag
eventually 'The job is kept alive' cat log
id=$(sed -n 's/.*sluice ps \([0-9a-f]*\).*/\1/p' log)
expect_status 0 sluice ps
expect_says "Job $id: $name, 4 ranks on"
expect_status 0 sluice queues "$id"
expect_says '0 posted receive 1 5 4 bytes' '0 unexpected 1 6 4 bytes'
expect_status 0 sluice queues --json "$name"
expect_json '(1, 6) in [(item["peer"], item.get("tag")) for item in job["ranks"][0]["unexpected"]["items"]]'
expect_status 0 sluice stacks "$id"
expect_says "tag at $(at tag) [rank 0]" 'MPI_Recv' '[ranks 1-3] MPI_Barrier'
expect_status 0 sluice stacks --json "$id"
expect_json 'job["stacks"][0]["function"] == "main" and job["stacks"][0]["ranks"] == [[0, 3]]'

# The job's owner alone can see it.
if ((EUID == 0)) && setpriv --reuid=65534 test -x "$PREFIX/bin/sluice"; then
    expect_failure 'you have no job' env HOME=/nonexistent setpriv --reuid=65534 sluice why "$id"
fi
stop
expect_failure "you have no job called '$id'" sluice why "$id"
expect_status 2 sluice top --interval 0
expect_status 2 sluice why --all

expect_slow_rank_named mpirun -n 4

start mpirun -n 3 --mca flow_budget 64k "$stuck" flood
eventually '(held by flow control)' sluice why "$name"
eventually 'Everyone else is waiting for rank 1, which is computing in await_go' sluice why "$name"
expect_status 0 sluice why --json "$name"
expect_json 'job["waited_for"] == [[1, 1]] and job["ranks"][0]["call"] == "MPI_Send"'
expect_status 0 sluice queues "$name"
expect_says '0 held send 1 3 4 bytes'
expect_status 0 sluice top --count 1 --interval 0.05 "$name"
expect_says 'waits for 1 100%' 'computing 0% 0%'
expect_status 0 sluice top --json --count 1 --interval 0.05 "$name"
expect_json '[rank["in_mpi"] for rank in job["ranks"]] == [1, 0, 1] and job["ranks"][0]["bytes_sent"]'
expect_status 0 sluice ps --json "$name"
expect_json '[rank["state"] for rank in job["ranks"]] == ["waiting", "computing", "waiting"]'
finish

# Once a second thread has called MPI, a waiting one holds no lock. The job also has a Slurm id.
start env SLURM_JOB_ID=$$ mpirun -n 2 --mca on_deadlock keep "$stuck" idle-caller allowed
eventually 'The job is kept alive' cat log
expect_status 0 sluice top --count 1 --interval 0.05 $$
expect_says "$name, 2 ranks" 'waits for 1 100%' 'collective 100%'
stop

rm -f go
for limit in 1 4 16; do # Until the ranks have had time to get there.
    expect_status 110 mpirun -n 2 --timeout $limit "$stuck" slow
    [[ $output != *'Everyone else'*await_go* ]] || break
done
expect_says 'time limit' 'Everyone else is waiting for rank 1' "$(at patient)"
