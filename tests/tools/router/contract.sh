# The router keeps the transports' contract, and it, TCP and shared memory report a failed peer.
# test: timeout=120
source "$SOURCE/tests/tools/mpirun/lib.bash"
pretend_hosts
export CMOCKA_TEST_ABORT=1
contract=$PROGRAMS/unit/transport/contract
routed=(-H 'a:2,b' --mca router on --mca tcp_include lo)

expect_status 0 mpirun "${routed[@]}" "$contract" router

fails() {
    expect_failure 'it sent a malformed packet' mpirun "${@:2}" "$contract" "$1" malformed
    expect_equal "$(grep -c 'lost the connection to rank 1' <<<"$output")" 1
}
fails router "${routed[@]}"
fails tcp -n 3 --mca transports tcp
fails shm -n 3
