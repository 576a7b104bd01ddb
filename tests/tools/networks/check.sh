# `sluice network` names the way, finds a slow host, and writes a report.
# test: timeout=120 alone=yes
source "$SOURCE/tests/tools/tcp/lib.bash"

expect_failure 'needs a launcher and two ranks' sluice network
expect_failure 'takes only --output FILE' sluice network --fast
expect_failure 'cannot write absent/report: No such file' \
    mpirun -n 2 sluice network --output absent/report
expect_contains "$(mpirun -n 11 sluice network)" 'Links with wrong data: 0.'

on_hosts 5
on node4 tc qdisc add dev eth0 root tbf rate 1500mbit burst 256k latency 100ms
expect_status 0 mpirun -H node1:2,node2,node3,node4,node5 --mca flow_budget 30m sluice network
expect_contains "$output" 'The first uses TCP from '
expect_contains "$output" 'Median of 20 one-way links'
expect_contains "$output" 'slow  node4 (rank 4) to node1 (rank 0): '
expect_contains "$output" 'Most links of node4 (rank 4) are slow'
report=$(cat sluice-network-*.txt)
expect_equal "$(grep -c ' us, .* MB/s; TCP' <<<"$report")" 20
expect_contains "$report" 'node5: Linux '
expect_contains "$report" 'flow_budget = 30m  (--mca flow_budget)'
