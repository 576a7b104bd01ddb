#!/bin/bash
# A job outlives deaths over the providers that can, and does without the others.
# test: timeout=120
source "$SOURCE/tests/tools/fabric/lib.bash"
source "$SOURCE/tests/tools/survivors.bash"

expect_survivors mpirun --mca btl self,ofi --mca fabric_provider tcp
expect_failure 'not known to outlive' through shm --with-ft ulfm -n 2 "$act"
