# What the verbs tests share, on top of mpirun's.
source "$SOURCE/tests/tools/mpirun/lib.bash"
built_with VERBS || skip "the build has no verbs transport"
export contract=$PROGRAMS/unit/transport/contract mpi=$PROGRAMS/standard CMOCKA_TEST_ABORT=1
export all_pairs=$mpi/programs/all-pairs MOCK_VERBS_FABRIC=$scratch/fabric

export per_peer=P,128,8,4,2:P,4096,4,2:P,65536,2,1
export mixed=P,128,256,192,128:S,2048,1024,1008,64:S,12288,1024,1008,64:S,65536,1024,1008,64
export small_pool=(--mca btl_openib_receive_queues 'S,4096,2048,1024,32'
    --mca btl_openib_eager_limit 4096 --mca btl_openib_rndv_eager_limit 4096
    --mca btl_openib_max_send_size 4096)

# with_mock COMMAND...: the command sees a fresh mock device.
with_mock() {
    rm -rf "$MOCK_VERBS_FABRIC"
    mkdir "$MOCK_VERBS_FABRIC"
    ASAN_OPTIONS=${ASAN_OPTIONS-}:verify_asan_link_order=0 \
        LD_PRELOAD=$PROGRAMS/mock-verbs/libibverbs.so.1 "$@"
}

# on_mock RANKS ARGUMENT...: runs a job with verbs between all ranks, which must free all they make.
on_mock() {
    with_mock mpirun -n "$1" --mca btl self,openib "${@:2}"
    expect_equal "$(most leaks)" 0
}

# most COUNT: the largest of the last job's figures in the mock's counts.
most() {
    awk -v name="$1" '$1 == name && $2 > most { most = $2 } END { print most + 0 }' \
        "$MOCK_VERBS_FABRIC"/*.counts
}

# planned LABEL: the figure on the last line of $plan with that label.
planned() {
    sed -n "s/^  $1  *\([0-9]*\).*/\1/p" <<<"${plan:?}" | tail -n 1
}

# expect_between LEAST ACTUAL MOST
expect_between() {
    (($1 <= $2 && $2 <= $3)) || fail "$2 is not from $1 to $3"
}
