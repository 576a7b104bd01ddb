# Passive-target calls go by UCX's own operations, and stay exact beside packets.
# test: timeout=240
source "$SOURCE/tests/tools/ucx/lib.bash"

through posix,cma -n 3 "$mpi/programs/unhelped" stop
for test in exact_totals synchronization transfers long_contiguous threads; do
    through posix,cma -n 3 "$mpi/rma/$test"
done

# UCX emulates them here, so they complete late and need the target to poll.
through tcp -n 3 --mca rma_adapter on "$mpi/programs/unhelped"
through tcp -n 3 --mca rma_adapter on "$mpi/rma/synchronization"
