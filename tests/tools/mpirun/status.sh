# The exit status is the first culprit's, and the culprit is named.
# shellcheck disable=SC2016  # the ranks expand their own variables
source "$SOURCE/tests/tools/mpirun/lib.bash"
ulimit -c 0
host=$(uname -n)

expect_status 7 mpirun -n 3 "$act" exit 1 7
expect_equal "$output" "mpirun: rank 1 on $host exited with status 7 without calling MPI_Finalize"
expect_status 1 mpirun -n 3 "$act" exit 2 0
expect_contains "$output" "rank 2 on $host exited with status 0 without calling MPI_Finalize"
expect_status 134 mpirun -n 3 "$act" raise 2 6
expect_contains "$output" 'last words'
expect_contains "$output" "rank 2 on $host was killed by signal 6"

for codes in 3:3 256:1 -1:255 0:0; do
    expect_status "${codes#*:}" mpirun -n 3 "$act" abort 1 "${codes%:*}"
    expect_contains "$output" 'last words'
    expect_contains "$output" "rank 1 on $host aborted the job with code ${codes%:*}"
done
expect_status 1 "$act" abort 0 256

# A rank that fails after MPI_Finalize lets the others finish.
expect_status 5 mpirun -n 3 "$act" return 0 5
expect_equal "$(grep -c finished <<<"$output")" 2

expect_status 1 mpirun -n 1 "$act" : -n 1 true
expect_contains "$output" "rank 1 on $host exited without calling MPI_Init"
expect_status 1 mpirun -n 2 sh -c '"$act" exit 1 0; sleep 60'
expect_contains "$output" "rank 1 on $host has gone without calling MPI_Finalize"
expect_status 4 mpirun -n 2 sh -c '[ $PMI_RANK = 0 ] && exec sleep 60; exit 4'

expect_status 127 mpirun -n 9 no-such-program
expect_equal "$output" "mpirun: rank 0 on $host cannot start: no-such-program: program not found"
touch plain
expect_status 126 mpirun -n 1 sleep 60 : -n 1 ./plain
expect_status 110 mpirun --timeout 1 -n 2 sleep 60
expect_contains "$output" 'time limit of 1 s'
