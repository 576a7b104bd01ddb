# A program that was started alone can spawn, and its children's output and status are the job's.
source "$SOURCE/tests/tools/mpirun/lib.bash"
meet=$PROGRAMS/standard/programs/meet
export JOB_MARK=$scratch

expect_equal "$("$meet" spawn 2 '' return | xargs)" "$(uname -n) $(uname -n)"
mkdir -p first/meet second
ln -s "$meet" second
expect_equal "$("$meet" awkward)" "$(uname -n)"
expect_status 7 mpirun -n 2 "$meet" spawn 1 '' fail
expect_contains "$output" "$(uname -n)"
expect_failure 'was killed by signal 9' mpirun -n 2 "$meet" spawn 2 '' die
unset JOB_MARK
expect_nothing_left 3

# The children's hosts are reached with the users and ports that the parents' host file gave.
pretend_hosts
printf 'localhost slots=1\nfar slots=1 user=me port=2222\n' >hosts
expect_status 0 mpirun -n 1 --hostfile hosts "$meet" spawn 1 '' return
expect_contains "$(tail -n 1 shell.log)" '-l me -p 2222 far'
expect_status 0 mpirun -n 1 --hostfile hosts "$meet" spawn 1 you@far return
expect_contains "$(tail -n 1 shell.log)" '-l you -p 2222 far'
