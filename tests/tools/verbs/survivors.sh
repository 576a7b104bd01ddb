#!/bin/bash
# A job outlives deaths over verbs, if there is room to connect all ranks without the router.
# test: timeout=120
source "$SOURCE/tests/tools/verbs/lib.bash"
source "$SOURCE/tests/tools/survivors.bash"

expect_survivors with_mock mpirun --mca btl self,openib
expect_equal "$(most leaks)" 0
MOCK_VERBS_DEVICES=2 expect_survivors with_mock mpirun --mca btl self,openib \
    --mca btl_openib_receive_queues "$mixed" --mca network_rails 2

export MOCK_VERBS_QUEUE_PAIRS=8 MOCK_VERBS_NO_XRC=1
expect_failure 'has no router' with_mock mpirun --with-ft ulfm -n 4 --mca btl self,openib "$mpi/programs/act"
expect_status 0 with_mock mpirun --with-ft ulfm -n 4 --mca btl self,openib,tcp "$mpi/programs/act"
expect_contains "$output" 'this job does without verbs'
