# Each way that GPU data takes, on both mocks, which are found as a driver on LD_LIBRARY_PATH is.
# test: timeout=180
source "$SOURCE/tests/tools/lib.bash"
gpu=$PROGRAMS/standard/programs/gpu
tcp=(--mca btl 'self,tcp' --mca btl_tcp_if_include lo)

export LD_LIBRARY_PATH=$PROGRAMS/mock-cuda
expect_status 0 mpirun -n 3 "$gpu" cuda ipc
expect_status 0 mpirun -n 2 "${tcp[@]}" "$gpu" cuda staged
MOCK_GPU_NO_IPC=1 expect_status 0 mpirun -n 2 "$gpu" cuda staged
expect_status 0 mpirun -n 2 "$gpu-speed" cuda 4096
expect_contains "$output" ' 4096 '
expect_contains "$(sluice info)" 'CUDA  a driver was found'
expect_contains "$(sluice info --mca opal_cuda_support 0)" 'CUDA  turned off'

export LD_LIBRARY_PATH=$PROGRAMS/mock-hip
expect_status 0 mpirun -n 2 --mca gpu_ipc 0 "$gpu" rocm staged
MOCK_GPU_ROCM_5=1 expect_status 0 mpirun -n 2 "$gpu" rocm ipc
expect_contains "$(sluice info)" 'ROCm  a driver was found'
