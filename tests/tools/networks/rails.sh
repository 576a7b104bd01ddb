# Ranks take the nearest adapters, and stripe long messages over those that they have to themselves.
# test: timeout=120
source "$SOURCE/tests/tools/networks/lib.bash"
pretend_hosts
export MOCK_VERBS_DEVICES=4 OMPI_MCA_pml=ob1
reads() { for device in 0 1 2 3; do echo $(($(most reads_on_$device) > 0)); done | xargs; }
run() { with_mock mpirun -H "$@" "$all_pairs" 3000000 3 && expect_equal "$(most leaks)" 0; }

run a,b
expect_equal "$(reads)" '1 1 1 1'
run a,b --mca network_rails 2
expect_equal "$(reads)" '1 1 0 0'
run a:4,b:4
expect_equal "$(reads) $(most completion_queues)" '1 1 1 1 1'
run a,b:2 --mca network_endpoints 2
with_mock mpirun -H a,b,c --mca network_endpoints 3 --mca verbs_rdma_threshold 1 "$mpi/world/endpoints"

# The first two are near only to a processor that no host has.
adapter mock0 mlx5_core InfiniBand 100 4095
adapter mock1 mlx5_core InfiniBand 100 4094-4095
adapter mock2 mlx5_core InfiniBand 100 0-2047,4095
adapter mock3 mlx5_core InfiniBand 100 0-4095
run a:4,b:4
expect_equal "$(reads)" '0 0 1 1'
expect_contains "$(with_mock mpirun -H a,b --mca network_rails 3 sluice network)" \
    'verbs on mock2:2, mock3:2, mock1:2'
