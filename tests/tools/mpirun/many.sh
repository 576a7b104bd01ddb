# Thousands of ranks start on one host, whatever the soft limit on descriptors.
# shellcheck disable=SC2016  # the ranks expand their own variables
# test: timeout=180 alone=yes
source "$SOURCE/tests/tools/mpirun/lib.bash"

expect_failure 'the hard limit (ulimit -Hn) is 100' bash -c 'ulimit -n 100; mpirun -n 64 true'
ulimit -Sn 256
expect_equal "$(mpirun -n 1 sh -c 'ulimit -Sn')" 256
(($(ulimit -Hn) > 13000)) || skip "4096 ranks need a higher hard limit on descriptors"
expect_equal "$(mpirun -n 4096 "$act")" '4096 ranks, sum 8386560'
