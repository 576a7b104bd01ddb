# Shared memory and TCP report a peer that breaks the protocol, once. Other transports' own scripts
# ask the same.
source "$SOURCE/tests/tools/lib.bash"

for transport in shm tcp; do
    expect_failure 'it sent a malformed packet' \
        mpirun -n 3 --mca transports $transport "$PROGRAMS/unit/transport/contract" $transport malformed
    expect_equal "$(grep -c 'lost the connection to rank 1' <<<"$output")" 1
done
