# Children go to the hosts named or to the job's free slots, and jobs on different hosts meet.
source "$SOURCE/tests/tools/mpirun/lib.bash"
on_hosts 3
meet=$PROGRAMS/standard/programs/meet

expect_equal "$("$meet" spawn 2 node2,node3 return | sort | xargs)" 'node2 node3'
expect_equal "$(mpirun -n 1 -H node1:2,node3:4 "$meet" spawn 3 '' return | sort | xargs)" \
    'node1 node3 node3'
echo node2 >hosts
expect_equal "$(SLUICE_HOST_FILE=hosts "$meet" spawn 1 '' return)" node2
echo 'rank 0=node3' >ranks
expect_equal "$(SLUICE_MAP_BY=rankfile:file=ranks "$meet" spawn 1 '' return)" node3

start 2 -H node1,node2 "$meet" serve name 1
port=$("$meet" port name)
mpirun -H node3:2,node1 "$meet" call name
finish 0
expect_contains "$output" 'served 3'
expect_failure 'its process cannot be reached' "$meet" dial "$port"
expect_contains "$output" '192.0.2.1 port'
