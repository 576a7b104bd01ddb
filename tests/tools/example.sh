#!/bin/bash
# The example gets the exact answer when its rows do not divide evenly.
source "$SOURCE/tests/tools/lib.bash"

mpicc ${SANITIZE:+"-fsanitize=$SANITIZE"} -O2 "$SOURCE/examples/heat.c" -o heat -lm
expect_status 0 mpirun -n 3 ./heat
expect_contains "$output" '78.7% of the heat is left'
