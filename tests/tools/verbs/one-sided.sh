#!/bin/bash
# Windows are reached by RDMA, or by packets once no more memory may be locked.
# test: timeout=120
source "$SOURCE/tests/tools/verbs/lib.bash"

on_mock 3 "$mpi/rma/long_contiguous"
(($(most reads) && $(most writes))) || fail "long puts and gets did not both move by RDMA"
MOCK_VERBS_LOCKED_KIB=4096 on_mock 3 --mca rma_budget 1 "$mpi/rma/long_contiguous"
for test in transfers synchronization threads; do
    on_mock 3 --mca verbs_rdma_threshold 1 "$mpi/rma/$test"
done

# After the first visit, locks and operations take no packet. Without atomics, puts still take none.
on_mock 2 "$mpi/programs/unhelped"
expect_between 1 "$(most sends)" 60
expect_between 200 "$(most atomics)" 1000
MOCK_VERBS_LEAN=1 on_mock 2 "$mpi/programs/unhelped"
expect_between 40 "$(most writes)" 1000
expect_contains "$(MOCK_VERBS_LEAN=1 with_mock sluice info)" 'locks and atomics go by packets'
on_mock 2 --mca rma_adapter off "$mpi/programs/unhelped"
expect_equal "$(most atomics) $(most writes)" '0 0'

# The adapter's locks and updates meet those of the target's own host, and packets.
pretend_hosts
for test in exact_totals synchronization; do with_mock mpirun -H a:2,b:2,c "$mpi/rma/$test"; done
(($(most atomics))) || fail 'no lock went by the adapter'
