#!/bin/bash
# Each endpoint has queues of its own, as far as the limits on locked memory and queue pairs allow.
# test: timeout=240
source "$SOURCE/tests/tools/verbs/lib.bash"

on_mock 3 --mca network_endpoints 4 "$mpi/world/endpoints"
expect_equal "$(most completion_queues)" 4
on_mock 2 --mca network_endpoints 16 --mca verbs_rdma_threshold 1 "$mpi/rma/threads"
(($(most completion_queues) > 1)) || fail "the windows shared one endpoint"

MOCK_VERBS_QUEUE_PAIRS=24 on_mock 2 --mca network_endpoints 16 "$mpi/world/endpoints"
expect_equal "$(most completion_queues)" 2
MOCK_VERBS_LOCKED_KIB=8192 on_mock 2 --mca network_endpoints 16 "$mpi/world/endpoints"
expect_equal "$(most completion_queues)" 1

# A program without threads opens none.
on_mock 3 --mca network_endpoints 16 "$mpi/rma/transfers"
expect_equal "$(most completion_queues)" 1
