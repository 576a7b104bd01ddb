# The transports' contract and the bounds hold on UCX, and a waiting rank sleeps.
# test: timeout=240
source "$SOURCE/tests/tools/ucx/lib.bash"

for transports in posix,cma tcp; do
    through $transports -n 3 --mca rma_adapter on "$contract" ucx
    through $transports -n 3 --mca ucx_copy_limit 0 --mca ucx_eager_limit 1k "$mpi/p2p/random_traffic"
    through $transports -n 3 --mca network_endpoints 4 "$mpi/world/endpoints"
    through $transports -n 4 "$mpi/flow/idle"
done
through posix,cma -n 3 --mca flow_budget 1m "$mpi/flow/flood"
through posix -n 10 "$act"
through tcp -n 2 "$mpi/programs/own-signals"
expect_failure 'it sent a malformed packet (UCX' mpirun --mca btl self,ucx -n 3 "$contract" ucx malformed

# UCX's own thread does not spoil the proof of a deadlock.
expect_status 35 mpirun --mca btl self,ucx --timeout 30 -n 4 "$mpi/programs/stuck" idle-team
