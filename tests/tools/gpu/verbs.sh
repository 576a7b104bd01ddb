# An adapter reads a GPU's memory where it can register it, and otherwise the data is staged.
source "$SOURCE/tests/tools/verbs/lib.bash"
export LD_LIBRARY_PATH=$PROGRAMS/mock-cuda
MOCK_VERBS_PEER_MEMORY=1 on_mock 2 "$mpi/programs/gpu" cuda rdma
on_mock 2 "$mpi/programs/gpu" cuda staged
