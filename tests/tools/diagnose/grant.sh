#!/bin/bash
# Ranks let only their launcher's process trace them, also from under a wrapper.
source "$SOURCE/tests/tools/lib.bash"
act=$PROGRAMS/standard/programs/act
strace -o /dev/null true || skip "it needs strace"
export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0

# grants COMMAND...: who is granted, with "keeper" for the process of that name.
grants() {
    strace -f -qq -o calls -e trace=prctl "$@" >/dev/null
    local keeper
    keeper=$(awk '/"sluice-keeper"/ { print $1 }' calls)
    sed -n 's/.*PR_SET_PTRACER, \([A-Z_0-9]*\).*/\1/p' calls | sed "s/^$keeper\$/keeper/" | xargs
}

expect_equal "$(grants mpirun -n 2 sh -c "$act; true")" 'keeper keeper'
expect_equal "$(grants "$act")" ''
expect_equal "$(grants mpirun -n 1 --mca inspectable off "$act")" ''
expect_equal "$(grants mpirun -n 2 --mca inspectable 0 --mca single_copy 0 "$act")" ''
expect_equal "$(grants mpirun -n 1 --mca inspectable any "$act")" PR_SET_PTRACER_ANY
