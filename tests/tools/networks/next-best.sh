# If the fast network cannot start anywhere, one rank says why, and all take the next best.
# test: timeout=120
source "$SOURCE/tests/tools/networks/lib.bash"
built_with UCX || skip "this build has no UCX transport"
built_with FABRIC || skip "this build has no libfabric transport"
pretend_hosts
export UCX_TLS=tcp

# expect_way WAY COMPLAINTS ARGUMENT...: the arguments are for the last of three hosts.
expect_way() {
    expect_status 0 with_mock mpirun -H a:2,b:2 sluice network : -H c:2 "${@:3}" sluice network
    expect_contains "$output" "The first uses $1"
    expect_equal "$(grep -c 'does without' <<<"$output")" "$2"
}

adapter mock0 mlx5_core InfiniBand
expect_way 'UCX 1.' 0
SLUICE_UCX_LIBRARY=absent.so expect_way 'verbs on mock0:2' 0

expect_way 'verbs on mock0:2' 1 -env UCX_TLS rc_verbs
expect_contains "$output" 'does without UCX, since rank 4 on c cannot use it: cannot start UCX'
expect_equal "$(most leaks)" 0
expect_way 'verbs on mock0:2' 1 -env SLUICE_UCX_LIBRARY absent.so

# Left to itself, UCX would use TCP on a host whose adapter it cannot open.
(unset UCX_TLS && expect_way 'verbs on mock0:2' 1 && expect_contains "$output" 'no RDMA adapter')

adapter hfi1_0 hfi1 InfiniBand
expect_way 'verbs on mock0:2' 1
expect_contains "$output" 'does without libfabric, since rank 0 on a cannot use it: '
expect_way 'TCP from' 2 -env MOCK_VERBS_LOCKED_KIB 16
expect_equal "$(most leaks)" 0

# What was asked for by name is not replaced.
expect_failure 'cannot load UCX' mpirun -n 2 --mca btl self,ucx --mca ucx_library absent.so "$act"
