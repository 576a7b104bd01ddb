# Any of a job's processes may be stopped for longer than every time-out, and then continued.
# shellcheck disable=SC2016  # the ranks expand their own variables
# test: timeout=120
source "$SOURCE/tests/tools/mpirun/lib.bash"
on_hosts 3
set -m # Each job has a process group.
flags=(-H 'node1,node2,node3' --mca launch_fanout 1 --mca host_timeout 1 --mca launch_timeout 2)

# pause_during SIGNAL VICTIM: in a job of its own, so that all the pauses overlap.
pause_during() {
    mkdir "$1-$2"
    cd "$1-$2"
    scratch=$PWD
    set -m
    start 1 "${flags[@]}" "$act" system 0 'echo ready; until [ -e go ]; do sleep 0.1; done'
    local rank keeper victims
    rank=$(marked PMI_RANK=1)
    keeper=$(parent_of "$rank")
    case $2 in
    rank) victims=("$rank") ;;
    keeper) victims=("$keeper") ;;
    agent) victims=("$(parent_of "$keeper")") ;;
    mpirun) victims=("$job") ;;
    group) victims=("-$job") ;;
    esac
    kill -"$1" -- "${victims[@]}"
    sleep 4
    kill -CONT -- "${victims[@]}"
    sleep 0.5
    touch go
    finish 0
    expect_equal "$output" ready
}

# pause_at_start VICTIM: the remote shell stops it before the agent starts.
pause_at_start() {
    printf '#!/bin/bash\n(sleep 4; kill -CONT $PPID $$) <&- >&- &\nkill -STOP $%s\nexec ssh "$@"\n' "$1" >"shell$1"
    chmod +x "shell$1"
    # In the background, since a shell with job control does not wait for a stopped command.
    mpirun -H node1,node2 --mca launch_timeout 3 --launcher-exec "$PWD/shell${1/$/\\$}" "$act" >"log$1" 2>&1 &
    eventually 30 grep -q . "log$1"
    expect_equal "$(<"log$1")" '2 ranks, sum 1'
}

cases=()
for victim in rank keeper agent mpirun group; do
    pause_during STOP "$victim" &
    cases+=($!)
    eventually 20 grep -qs ready "STOP-$victim/log"
done
pause_during TSTP group &
cases+=($!)
for each in "${cases[@]}"; do wait -f "$each" || fail "a job did not survive its pause"; done

pause_at_start PPID
pause_at_start $

# Nor does the time limit count a pause.
start 1 --timeout 2 -n 1 sh -c 'echo ready; until [ -e go ]; do sleep 0.1; done'
kill -TSTP "$job"
sleep 2.5
kill -CONT "$job"
sleep 0.1
touch go
finish 0
