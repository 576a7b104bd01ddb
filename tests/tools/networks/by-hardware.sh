# The adapters that sysfs shows choose the transport.
source "$SOURCE/tests/tools/networks/lib.bash"
built_with UCX || skip "this build has no UCX transport"
built_with FABRIC || skip "this build has no libfabric transport"

expect_tcp() { expect_contains "$(state tcp "$@")" 'used between hosts'; }
expect_provider() {
    expect_contains "$(state fabric)" "libfabric has no provider $1 that"
    expect_contains "$(state ucx)" 'passed over'
}

expect_tcp
adapter mlx5_0 mlx5_core InfiniBand 100 0-4095 '1: DOWN'
expect_tcp
adapter mlx5_1 mlx5_core Ethernet 25
expect_contains "$(state ucx)" 'used between hosts: UCX 1.'
expect_contains "$(state ucx)" 'locks, puts, gets and fetches need no help'
expect_contains "$(state ucx --mca rma_adapter off)" 'by packets, as rma_adapter is off'
expect_contains "$(state tcp)" 'kept in case'
expect_tcp --mca pml ob1
expect_tcp --mca ucx_library absent.so
rm -r root/dev # As in a container that was not given them.
expect_tcp

no_adapters
adapter bnxt_re0 bnxt_en Ethernet
expect_contains "$(state ucx)" 'locks and atomics go by packets'
adapter hfi1_0 hfi1 InfiniBand
expect_provider psm2,opx
expect_contains "$(state ucx --mca pml ucx)" 'used between hosts'
adapter rdmap0s6 efa Unspecified
expect_provider efa
mkdir -p root/sys/class/cxi/cxi0
touch root/dev/cxi0
expect_provider cxi
expect_contains "$(sluice info)" $'  cxi0: Slingshot\n  rdmap0s6: EFA, 100 Gb/s\n  hfi1_0: Omni-Path'

no_adapters
adapter cxgb4_0 iw_cxgb4 Ethernet
expect_provider verbs
