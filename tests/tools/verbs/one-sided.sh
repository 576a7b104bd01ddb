#!/bin/bash
# Long puts and gets move by RDMA, or by packets once no more memory may be locked.
# test: timeout=120
source "$SOURCE/tests/tools/verbs/lib.bash"

on_mock 3 "$mpi/rma/long_contiguous"
(($(most reads) && $(most writes))) || fail "long puts and gets did not both move by RDMA"
MOCK_VERBS_LOCKED_KIB=4096 on_mock 3 --mca rma_budget 1 "$mpi/rma/long_contiguous"
for test in transfers synchronization threads; do
    on_mock 3 --mca verbs_rdma_threshold 1 "$mpi/rma/$test"
done
