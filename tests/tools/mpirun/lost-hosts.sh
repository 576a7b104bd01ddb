# A dead rank, a dead agent or a cut link ends the job; stops.sh has what does not.
# shellcheck disable=SC2016  # the ranks expand their own variables
# test: timeout=120
source "$SOURCE/tests/tools/mpirun/lib.bash"
on_hosts 3
hosts=(-H 'node1,node2,node3' --mca launch_fanout 1 --mca host_timeout 2)

start 1 "${hosts[@]}" "$act" hang
kill -KILL "$(marked PMI_RANK=2)"
finish 137
expect_contains "$output" 'rank 2 on node3 was killed by signal 9'
expect_nothing_left 2

expect_status 3 mpirun "${hosts[@]}" "$act" abort 2 3
expect_contains "$output" 'rank 2 on node3 aborted'

agent_of() { parent_of "$(parent_of "$(marked PMI_RANK="$1")")"; }
for victim in 1 2; do
    start 1 "${hosts[@]}" "$act" hang
    kill -KILL "$(agent_of "$victim")"
    finish 1
    expect_contains "$output" "lost the host node$((victim + 1))"
    expect_nothing_left 2
done

start 1 "${hosts[@]}" sh -c '"$act" hang; true'
kill -KILL "$job"
finish 137
expect_nothing_left 2

start 1 "${hosts[@]}" "$act" hang
nsenter --net --target "$(marked PMI_RANK=2)" nft -f - <<'END'
table inet cut {
    chain in { type filter hook input priority 0; policy drop; }
    chain out { type filter hook output priority 0; policy drop; }
}
END
finish 1
expect_contains "$output" 'lost the host node3: it has been silent for 2 s'
expect_nothing_left 5
