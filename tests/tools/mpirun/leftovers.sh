# Signals reach the ranks, and however a job ends, none of its processes stays.
# shellcheck disable=SC2016  # the ranks expand their own variables
source "$SOURCE/tests/tools/mpirun/lib.bash"

# Each rank is under a shell, beside a process that has left its session.
wrapped='setsid sleep 60 & "$act" hang 1; true'
for signal in INT TERM KILL; do
    start 1 -n 3 sh -c "$wrapped"
    kill -"$signal" "$job"
    finish $((128 + $(kill -l "$signal")))
    expect_nothing_left 2
done

start 1 -n 3 sh -c "$wrapped"
for process in $(marked ''); do
    [[ $(<"/proc/$process/comm") != sluice-keeper ]] || keeper=$process
done
kill -KILL "$keeper"
finish 1
expect_contains "$output" 'the keeper of its ranks was killed by signal 9'
expect_nothing_left 2

start 1 -n 3 "$act" hang
kill -KILL "$(marked PMI_RANK=2)"
finish 137
expect_contains "$output" 'rank 2 on'
expect_nothing_left 2

# At any moment of the start, and aimed at the whole process group.
for delay in 0.001 0.003 0.01 0.03; do
    JOB_MARK=$scratch expect_status 137 timeout -s KILL "$delay" mpirun -n 64 sh -c 'sleep 60; true'
    expect_nothing_left 2
done

JOB_MARK=$scratch mpirun -n 2 sh -c 'sleep 60 &'
expect_nothing_left 2

# A daemon outlives a job that ends by itself, and no other.
JOB_MARK=$scratch mpirun -n 1 sh -c 'setsid -f sleep 60 </dev/null >/dev/null 2>&1'
kill "$(marked '')" || fail 'the daemon has gone'
JOB_MARK=$scratch expect_status 3 mpirun -n 1 sh -c 'setsid -f sleep 60; exit 3'
expect_nothing_left 2

start 2 -n 2 bash -c 'trap "echo noted" USR1; trap "echo saved; exit" TERM; echo ready
    while :; do sleep 0.05; done'
kill -USR1 "$job"
eventually 10 has_lines 2 noted
is_in_state() { grep -q "^State:.$1" "/proc/$2/status"; }
kill -TSTP "$job"
eventually 10 is_in_state T "$job"
for process in $(marked PMI_RANK=1); do eventually 10 is_in_state '[TD]' "$process"; done
kill -CONT "$job"
kill -TERM "$job"
finish 143
has_lines 2 saved || fail "the ranks had no time to act on the signal: $output"

# mpirun and its keeper are killed together.
start 2 -n 2 sh -c 'sleep 60 & echo ready; wait'
keeper=$(parent_of "$(marked PMI_RANK=0 | sort -n | head -1)")
kill -STOP "$job" "$keeper"
kill -KILL "$job" "$keeper"
finish 137
expect_nothing_left 2

# A filter that is still working is waited for, and a busy process that is no filter is not.
slow='import sys, time
text, end = sys.stdin.read(), time.time() + 1.2
while time.time() < end: pass
open("filtered", "w").write(text)'
echo | SLOW=$slow JOB_MARK=$scratch mpirun -n 1 bash -c 'yes <&0 >/dev/null & echo kept > >(python3 -c "$SLOW")'
expect_equal "$(<filtered)" kept
expect_nothing_left 2
