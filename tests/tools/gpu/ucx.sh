# UCX cannot register the mock's memory, and so carries it staged.
source "$SOURCE/tests/tools/ucx/lib.bash"
export LD_LIBRARY_PATH=$PROGRAMS/mock-cuda
through tcp -n 2 --mca gpu_rdma on --mca ucx_copy_limit 16384 "$mpi/programs/gpu" cuda staged
