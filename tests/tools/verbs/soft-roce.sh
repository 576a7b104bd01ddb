# The transport on the kernel's Soft-RoCE device, in one boot of an emulated machine.
# test: timeout=900
source "$SOURCE/tests/tools/verbs/lib.bash"
[[ -z $SANITIZE ]] || skip "sanitizers are too slow in an emulator; they run with the mock device"
if [[ -z ${IN_RDMA_VM-} ]]; then
    IN_RDMA_VM=1 RDMA_VM_CACHE=$PEERS/rdma-vm RDMA_VM_TIMEOUT=800 \
        "$SOURCE/tests/lab/rdma-vm" bash "$SOURCE/tests/tools/verbs/soft-roce.sh"
    exit
fi
export OMPI_MCA_btl=self,openib

# The limit applies to root once it has lost this capability.
limited() { prlimit --memlock=$((8 << 20)) setpriv --bounding-set -ipc_lock "$@"; }

mpirun -n 3 --mca btl_openib_receive_queues "$mixed" "$contract" verbs

limited mpirun -n 16 "$mpi/flow/storm"

# What the kernel has pinned is what the plan says.
options=(--mca btl_openib_receive_queues "$per_peer")
plan=$(limited sluice plan --ranks 3 "${options[@]}")
expect_contains "$plan" "rxe0:1 (vendor 0xffffff, part 0): chosen"
read -r _ at_end < <(limited mpirun -n 3 "${options[@]}" "$all_pairs" 4000 1)
expect_equal "$at_end" "$(planned 'registered at most')"

# Long messages in new pages at an old address, with little room to register them.
for way in '' put get; do limited mpirun -n 2 "$all_pairs" 1000000 2 $way; done

mpirun -n 2 --mca network_endpoints 3 "$mpi/rma/threads"

mpirun -n 3 "$mpi/programs/unhelped" stop

# With no flag but for shared memory, the hardware chooses UCX.
if built_with UCX; then
    export OMPI_MCA_btl=^shm UCX_TLS=rc_verbs,ud_verbs,self
    expect_contains "$(sluice info)" 'ucx     used between all ranks'
    # Its cache of registrations must hear of pages that have gone.
    for way in '' alloc; do mpirun -n 3 "$all_pairs" 300000 4 $way; done
    mpirun -n 2 "$mpi/programs/unhelped"
fi
