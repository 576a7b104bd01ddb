#!/bin/bash
# The checker finds no mistake in right programs, and leaves their results as they were.
# test: timeout=180
source "$SOURCE/tests/tools/lib.bash"

# passes RANKS PROGRAM [OPTION...]
passes() {
    expect_status 0 mpirun -n "$1" --mca check 1 "${@:3}" "$PROGRAMS/standard/$2"
    [[ $output != *mistake* ]] || fail "a false alarm in $2: $output"
}

for program in abi/callbacks io/pointers p2p/buffered p2p/cancel p2p/completion \
    p2p/modes p2p/ordering p2p/persistent p2p/probe p2p/threads requests/generalized \
    requests/partitioned datatype/exchange world/any_thread; do
    passes 2 $program
done
for program in coll/intercomm coll/movement coll/neighbors coll/overlapping coll/reductions \
    comm/create rma/synchronization rma/transfers rma/window_kinds; do
    passes 3 $program
done
passes 1 comm/attributes
passes 2 p2p/ordering --mca flow_budget 1
passes 2 p2p/persistent --mca eager_limit 0
passes 3 coll/movement --mca btl self,tcp --mca btl_tcp_if_include lo
passes 3 rma/synchronization --mca btl self,tcp --mca btl_tcp_if_include lo
