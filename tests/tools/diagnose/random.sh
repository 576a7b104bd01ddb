#!/bin/bash
# Among random programs, every standstill is reported and nothing else is. Proofs are sought after
# 1 ms, so they race with all that the programs do.
# test: timeout=300
source "$SOURCE/tests/tools/diagnose/lib.bash"

expect_random_verdicts 1 20 mpirun
expect_random_verdicts 21 32 mpirun --mca flow_budget 1
expect_random_verdicts 33 44 mpirun --mca btl self,tcp --mca btl_tcp_if_include lo
