# Across hosts UCX follows its own variables, and a dead rank is named.
# test: timeout=120
source "$SOURCE/tests/tools/ucx/lib.bash"
on_hosts 3

export OMPI_MCA_pml=ucx
expect_equal "$(mpirun -H node1:2,node2,node3 "$mpi/programs/whereabouts")" \
    'node1/2/0 node1/2/0 node2/1/0 node3/1/0'
expect_contains "$(mpirun -H node1,node2 sluice network)" ' on tcp/eth0'

expect_status 0 mpirun -H node1,node2 -x UCX_NET_DEVICES=absent0 sluice network
expect_equal "$(grep -c 'does without UCX' <<<"$output")" 1
expect_contains "$output" 'uses TCP from'

start 2 -H node1,node2 "$ring" busy
kill -KILL "$(marked PMI_RANK=1)"
finish 137
expect_contains "$output" 'rank 1 on node2'
