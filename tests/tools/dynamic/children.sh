# A program that was started alone can spawn, and its children's output and status are the job's.
source "$SOURCE/tests/tools/mpirun/lib.bash"
meet=$PROGRAMS/standard/programs/meet
export JOB_MARK=$scratch

expect_equal "$("$meet" spawn 2 '' return | xargs)" "$(uname -n) $(uname -n)"
expect_status 7 mpirun -n 2 "$meet" spawn 1 '' fail
expect_contains "$output" "$(uname -n)"
expect_failure 'was killed by signal 9' mpirun -n 2 "$meet" spawn 2 '' die
unset JOB_MARK
expect_nothing_left 3
