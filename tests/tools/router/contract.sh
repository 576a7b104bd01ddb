# The router keeps the transports' contract.
# test: timeout=120
source "$SOURCE/tests/tools/mpirun/lib.bash"
on_hosts 2
routed=(mpirun -H 'node1:2,node2' --mca router on -x CMOCKA_TEST_ABORT=1 "$PROGRAMS/unit/transport/contract" router)

expect_status 0 "${routed[@]}"
expect_failure 'rank 1, through the router: it sent a malformed packet' "${routed[@]}" malformed
