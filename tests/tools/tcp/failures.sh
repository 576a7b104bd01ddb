# A dead rank or a cut link ends the job and is named, even while mpirun still reaches every host.
source "$SOURCE/tests/tools/tcp/lib.bash"
on_hosts 2

start 2 -H node1,node2 "$ring" busy
kill -KILL "$(marked PMI_RANK=1)"
finish 137
expect_contains "$output" 'rank 1 on node2'
[[ $output != *'lost the connection'* ]] || fail "a survivor spoke first: $output"

for state in busy idle; do
    on node2 nft flush ruleset
    start 2 -H node1,node2 --mca tcp_timeout 1 "$ring" $state
    drop_packets node2 'tcp dport != 22'
    finish 1
    expect_contains "$output" 'has not answered for 1 s'
    expect_nothing_left 3
done
