#!/bin/bash
# A job that can go on only by buffering past the limit ends, and names the ranks and the setting.
# shellcheck source=tests/tools/lib.bash
source "$SOURCE/tests/tools/lib.bash"

expect_status 1 mpirun -n 2 --mca flow_budget 64k --mca flow_overflow_limit 1m \
    "$PROGRAMS/standard/programs/endless-swap"
expect_contains "$output" "deadlock: rank"
expect_contains "$output" "flow_overflow_limit (1048576 bytes)"
