# The contract holds on a provider that keeps no order and has no descriptor to sleep on.
# test: timeout=120
source "$SOURCE/tests/tools/fabric/lib.bash"

cc -D_GNU_SOURCE -shared -fPIC "$SOURCE/tests/tools/fabric/awkward.c" -o awkward.so \
    -Wl,--no-as-needed -lfabric
expect_status 0 through tcp --mca fabric_library "$PWD/awkward.so" -n 3 "$contract" fabric
expect_status 0 through tcp --mca fabric_library "$PWD/awkward.so" --mca fabric_copy_limit 1k \
    -n 2 "$PROGRAMS/standard/programs/all-pairs" 9000000 2

# Packets carry what the target could not move by RDMA.
AWKWARD_REFUSES=1 expect_status 0 through tcp --mca fabric_library "$PWD/awkward.so" \
    -n 3 "$PROGRAMS/standard/rma/long_contiguous"
