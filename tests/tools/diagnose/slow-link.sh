#!/bin/bash
# While a message crawls over the network, all ranks are blocked and none has anything to send.
source "$SOURCE/tests/tools/diagnose/lib.bash"
if [[ ${1-} != inside ]]; then
    unshare --net true 2>/dev/null || skip 'a network namespace needs root'
    cd "$SOURCE"
    unshare --net bash "$0" inside
    exit
fi
ip link set lo mtu 1500 up
tc qdisc add dev lo root tbf rate 1mbit burst 4k latency 10s || skip 'the kernel cannot slow a link'

expect_status 0 mpirun -n 2 --mca btl self,tcp --mca btl_tcp_if_include lo --mca deadlock_delay 1 \
    "$stuck" volley
expect_equal "$output" ''
