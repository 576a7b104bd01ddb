# The transport keeps its contract with each kind of receive queue, on the mock device.
# test: timeout=300
source "$SOURCE/tests/tools/verbs/lib.bash"

on_mock 3 --mca btl_openib_receive_queues "$mixed" --mca btl_openib_use_eager_rdma 1 "$contract" verbs
(($(most writes) && $(most reads) && $(most sleeps))) || fail "no ring, no read or no sleep"

# So few buffers that credit and room are always running out, and no room to register messages.
MOCK_VERBS_ROCE=1 MOCK_VERBS_LOCKED_KIB=1024 \
    on_mock 3 --mca btl_openib_receive_queues "$per_peer" "$contract" verbs

on_mock 3 --mca btl_openib_receive_queues X,128,8,4,4:X,4096,4,1,2,1:X,65536,4,2,4 \
    --mca btl_openib_use_eager_rdma 1 "$contract" verbs
(($(most xrc_sends) >= $(most sends))) || fail "not all sends were by XRC"
expect_equal "$(most queue_pairs)" 5

on_mock 3 "${small_pool[@]}" "$contract" verbs
expect_failure 'mock0:2: it sent a malformed packet' with_mock mpirun -n 3 --mca btl self,openib "$contract" verbs malformed

# Every rendezvous is a get, with room to register all pieces and with room for few.
on_mock 3 --mca verbs_rdma_threshold 1 "$mpi/p2p/random_traffic"
(($(most reads))) || fail "no message moved by RDMA"
MOCK_VERBS_LOCKED_KIB=1024 on_mock 6 --mca verbs_rdma_threshold 1 "$all_pairs" 1000000 2

on_mock 3 --mca btl_openib_receive_queues "$per_peer" "$mpi/p2p/random_traffic"
on_mock 3 --mca btl_openib_receive_queues S,65536,256,128,32 "$mpi/rma/transfers"

# Peers that take nothing do not use up the send buffers that others need.
on_mock 4 --mca btl_openib_receive_queues S,4096,16,8,8 "$mpi/programs/deaf-peers"
