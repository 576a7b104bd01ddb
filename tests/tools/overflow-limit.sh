#!/bin/bash
# A job that can go on only by buffering past the limit ends, and names the ranks and the setting.
# shellcheck source=tests/tools/lib.bash
source "$SOURCE/tests/tools/lib.bash"

expect_status 35 mpirun -n 2 --mca flow_budget 64k --mca flow_overflow_limit 1m --mca deadlock_delay 50 \
    "$PROGRAMS/standard/programs/endless-swap"
expect_contains "$output" "Deadlock: "
expect_contains "$output" "flow_overflow_limit (1048576 bytes)"
