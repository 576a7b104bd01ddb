#!/bin/bash
# Slow ranks, stopped ranks, test loops, threads and servers are no deadlock.
# test: timeout=180
source "$SOURCE/tests/tools/diagnose/lib.bash"
export SLUICE_DEADLOCK_DELAY=1

for case in slow polling flood; do
    start mpirun -n 3 --mca flow_budget 64k "$stuck" $case
    eventually 'Everyone else is waiting for rank 1' sluice why "$name"
    sleep 0.2
    finish
    expect_equal "$(<log)" ''
done

# Rank 0 is stopped in its receive, so all look blocked while its message lies unread.
start mpirun -n 3 "$stuck" slow
eventually 'Everyone else is waiting for rank 1' sluice why "$name"
pid=$(sluice ps "$name" | awk '$1 == "0" { print $3 }')
kill -STOP "$pid"
touch go
eventually 'waiting for rank 0, which is stopped in MPI_Recv' sluice why "$name"
sleep 0.2
kill -CONT "$pid"
finish
expect_equal "$(<log)" ''

start mpirun -n 2 --mca suspicion_delay 1 --mca btl_tcp_if_include lo "$stuck" server
eventually 'something other than a rank of this job' sluice why "$name"
sleep 0.2
expect_equal "$(<log)" ''
stop

# Where a thread rules out a proof, the suspicion is printed once and the job goes on.
start mpirun -n 2 --mca deadlock_delay 50 --mca suspicion_delay 50 "$stuck" threads allowed
eventually 'so the job goes on' cat log
expect_says 'Possible deadlock' 'rank 0 is in MPI_Recv'
sleep 0.4
finish
expect_equal "$(grep -c 'Possible deadlock' log)" 1

# So it is where ranks only spin, but not where they work between their tests.
start mpirun -n 3 --mca suspicion_delay 50 "$stuck" spins
eventually 'so the job goes on' cat log
expect_says "rank 0 is in MPI_Test, called from spins at $(at spins)" 'from rank 1 with tag 7' \
    "rank 1 is in MPI_Iprobe, called from spins at $(at probes)" 'rank 2 is in MPI_Barrier'
finish
expect_equal "$(grep -c 'Possible deadlock' log)" 1
start mpirun -n 2 --mca suspicion_delay 50 "$stuck" works
sleep 2.5
finish
expect_equal "$(<log)" ''

# Nor is a thread that has yet to open a session, or threads that hand over to each other.
for case in late-session 'relay allowed'; do
    read -ra words <<<"$case"
    start mpirun -n 2 "$stuck" "${words[@]}"
    sleep 1
    finish
    expect_equal "$(<log)" ''
done

start mpirun -n 2 --mca on_deadlock ignore "$stuck" tag
eventually 'Every rank is waiting' sluice why "$name"
sleep 0.2
expect_equal "$(<log)" ''
stop
