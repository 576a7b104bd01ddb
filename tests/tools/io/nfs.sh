# Files on the kernel's NFS client and server, in one boot of an emulated machine.
# test: timeout=900
source "$SOURCE/tests/tools/lib.bash"
[[ -z $SANITIZE ]] || skip "sanitizers are too slow in an emulator"
nfs=$SOURCE/tests/lab/nfs
if [[ -z ${IN_RDMA_VM-} ]]; then
    IN_RDMA_VM=1 RDMA_VM_CACHE=$PEERS/rdma-vm RDMA_VM_TIMEOUT=800 \
        "$nfs" bash "$SOURCE/tests/tools/io/nfs.sh"
    exit
fi
coherence=$PROGRAMS/standard/io/coherence
use=$PROGRAMS/standard/programs/file-use

mpirun -n 3 "$nfs" --client vers=4.1 "$coherence"
mpirun -n 3 "$nfs" --client vers=3 "$coherence"

# Rank 0 is on the server's own host.
mpirun -n 1 env -C /run/exported "$coherence" : -n 2 "$nfs" --client vers=4.2 "$coherence"

# Without locks, several hosts may only read, and one host may do anything.
unlocked=("$nfs" --client "vers=3,nolock")
expect_failure "keeps locks within a host" mpirun -n 2 "${unlocked[@]}" "$use" write file 1
[[ ! -e /run/exported/file ]] || fail "the refused open left a file"
"${unlocked[@]}" mpirun -n 3 "$coherence"
"${unlocked[@]}" mpirun -n 2 "$use" write file 1
mpirun -n 2 "${unlocked[@]}" "$use" read file 1

# The write itself hears that the server is full.
mount -o remount,size=3m /run/exported
expect_failure "No space left" "$nfs" --client vers=4.1 mpirun -n 1 "$use" write full 2
expect_contains "$output" MPI_File_write_at
