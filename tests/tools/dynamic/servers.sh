# Jobs that were started apart meet by a published name. One outlives a client that has left it.
source "$SOURCE/tests/tools/mpirun/lib.bash"
meet=$PROGRAMS/standard/programs/meet
name='../a name/with anything in it'

start 2 -n 2 "$meet" serve "$name" 3
expect_equal "$(stat -c %a .sluice-names .sluice-names/* | xargs)" '700 600'
port=$("$meet" port "$name")
expect_status 137 mpirun -n 1 "$meet" call "$name" after
mpirun -n 3 "$meet" call "$name"
"$meet" dial "$port"
finish 0
expect_equal "$(grep served log | xargs)" 'served 1 served 3 served 1'
expect_equal "$(ls .sluice-names)" ''
expect_failure 'is not published' "$meet" call "$name"

start 1 -n 1 "$meet" serve "$name" 1
expect_status 137 mpirun -n 1 "$meet" call "$name" before
finish 1
expect_contains "$output" 'lost the connection to rank 0 of another job'
# The server has ended without MPI_Finalize.
expect_failure 'is not published' "$meet" port "$name"
