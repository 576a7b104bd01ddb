# What the UCX tests share, on top of TCP's.
source "$SOURCE/tests/tools/tcp/lib.bash"
built_with UCX || skip "this build has no UCX transport"
export contract=$PROGRAMS/unit/transport/contract mpi=$PROGRAMS/standard CMOCKA_TEST_ABORT=1

# through TRANSPORTS ARGUMENT...: runs a job with UCX between all ranks. It must print nothing but
# what the contract's suite does.
through() {
    UCX_TLS=$1 UCX_NET_DEVICES=lo expect_status 0 mpirun --mca btl self,ucx "${@:2}"
    [[ $output != *UCX* ]] || fail "$output"
}
