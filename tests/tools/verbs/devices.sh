# Partitions, routed addresses, lean devices and the device's own events.
# test: timeout=120
source "$SOURCE/tests/tools/verbs/lib.bash"
refused() { expect_failure "$1" with_mock mpirun -n 2 --mca btl self,openib "${@:2}" "$act"; }

MOCK_VERBS_PARTITION=1 on_mock 2 --mca btl_openib_pkey 0x8002 "$all_pairs" 8 10
MOCK_VERBS_PARTITION=1 on_mock 2 --mca verbs_partition_key 2 "$all_pairs" 8 10
refused 'mock0:2: it is not in the partition' --mca verbs_partition_key 0x8003
refused "verbs_partition_key is 'blue', and must be from 0 to 0xffff" --mca verbs_partition_key blue

MOCK_VERBS_ROUTED=1 on_mock 3 "$all_pairs" 300000 2

MOCK_VERBS_LEAN=1 on_mock 3 "$contract" verbs
MOCK_VERBS_LEAN=1 refused 'the device has none; use P' --mca btl_openib_receive_queues S,4096,16

# The numbers are those of IBV_EVENT_DEVICE_FATAL and IBV_EVENT_PORT_ERR.
MOCK_VERBS_EVENT=8 expect_failure 'has failed (local catastrophic error)' \
    with_mock mpirun -n 2 --mca btl self,openib "$mpi/flow/idle"
expect_contains "$output" 'mock0:2 on '
MOCK_VERBS_EVENT=10 expect_status 0 on_mock 4 "$mpi/flow/idle"
expect_contains "$output" "reports 'port error'"
