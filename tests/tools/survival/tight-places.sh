# Jobs run, with no flag and no word, on one processor, at the least of every setting, and in a
# container with no /dev/shm and no network.
# test: timeout=120
# shellcheck disable=SC2086  # $legs and $over_tcp are lists of words
source "$SOURCE/tests/tools/survival/lib.bash"

runs_silently() {
    expect_status 0 "$@" "$circuit" $legs
    expect_equal "$output" completed
}

one_processor=(taskset -c "$(sed -n 's/^Cpus_allowed_list:.*\b\([0-9]\+\)$/\1/p' /proc/self/status)")
runs_silently "${one_processor[@]}" mpirun -n 8
"${one_processor[@]}" mpirun -n 4 "$PROGRAMS/standard/programs/relay-race"

least=(env SLUICE_{{,TCP_}EAGER_LIMIT,FLOW_OVERFLOW_LIMIT,SPIN_TIME,SINGLE_COPY}'=0'
    SLUICE_{FLOW,RMA}_BUDGET'=1' SLUICE_COLL_SHARED_AFTER=0 SLUICE_COLL_FAN_IN=1)
runs_silently "${least[@]}" mpirun -n 3
runs_silently "${least[@]}" mpirun -n 3 $over_tcp

unshare --mount --net --uts true 2>/dev/null || exit 0
runs_silently unshare --mount --net --uts bash -ec '
    mount -t tmpfs -o size=4k,ro none /dev/shm
    hostname no-such-name.invalid
    exec "$@"' - mpirun -n 3
