# The transports' contract holds on libfabric's software providers, and a waiting rank sleeps.
# test: timeout=240
source "$SOURCE/tests/tools/fabric/lib.bash"

for provider in tcp 'net;ofi_rxm,tcp' sockets shm; do
    expect_status 0 through "$provider" -n 3 "$contract" fabric
    expect_status 0 through "$provider" -n 3 --mca fabric_copy_limit 0 "$PROGRAMS/standard/p2p/random_traffic"
done
expect_failure 'it sent a malformed packet (libfabric' through tcp -n 3 "$contract" fabric malformed

through tcp -n 2 "$PROGRAMS/standard/programs/own-signals"

# This provider's atomics are sound, and its own thread stands in for an adapter.
expect_status 0 through sockets -n 3 --mca rma_adapter on "$contract" fabric
expect_status 0 through sockets -n 3 --mca rma_adapter on "$PROGRAMS/standard/programs/unhelped"

# It stalls about one run in fifty if its sockets have the kernel's first, small buffer. It enlarges
# that at only one end of a connection.
start 2 -n 2 --mca btl self,ofi --mca fabric_provider sockets "$ring" idle
most=$(</proc/sys/net/core/rmem_max)
expect_contains "$(ss -tnmpO | grep -e "pid=$(marked PMI_RANK=0)," -e "pid=$(marked PMI_RANK=1),")" \
    "rb$((2 * (most < 2097152 ? most : 2097152))),"
kill "$job"
finish 143

# Closing takes more than one level of its tree.
expect_equal "$(through sockets -n 10 "$act")" '10 ranks, sum 45'

# Not ofi_rxm, whose first send takes a fixed pool that the test would count as growth.
expect_status 0 through net,sockets -n 3 --mca flow_budget 1m "$PROGRAMS/standard/flow/flood"

# The second has a descriptor that is always readable.
for provider in tcp 'net;ofi_rxm,tcp'; do
    expect_status 0 through "$provider" -n 4 "$PROGRAMS/standard/flow/idle"
done
