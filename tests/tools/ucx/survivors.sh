#!/bin/bash
# A job that outlives deaths does without UCX, or says why it cannot start.
source "$SOURCE/tests/tools/ucx/lib.bash"
source "$SOURCE/tests/tools/survivors.bash"

expect_failure 'UCX cannot outlive a dead rank' mpirun --with-ft ulfm -n 2 --mca btl self,ucx "$act"
expect_survivors mpirun --mca btl self,ucx,tcp
