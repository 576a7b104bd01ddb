# This provider cannot register the mock's memory, and so carries it staged.
source "$SOURCE/tests/tools/fabric/lib.bash"
export LD_LIBRARY_PATH=$PROGRAMS/mock-cuda
expect_status 0 through tcp -n 2 --mca gpu_rdma on "$PROGRAMS/standard/programs/gpu" cuda staged
