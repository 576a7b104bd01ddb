# What the libfabric tests share, on top of TCP's.
source "$SOURCE/tests/tools/tcp/lib.bash"
built_with FABRIC || skip "this build has no libfabric transport"
export contract=$PROGRAMS/unit/transport/contract CMOCKA_TEST_ABORT=1

# through PROVIDER ARGUMENT...: runs mpirun with libfabric between all ranks. A hang then names
# its line and its ranks' places, which the test's own time limit would not.
through() { mpirun --timeout 90 --mca btl self,ofi --mca fabric_provider "$@"; }
