# Every algorithm gives the right results, and the same bits, on hosts of any shape. Settings choose
# among them by our names and Open MPI's, and the report says which ran.
# test: timeout=300
source "$SOURCE/tests/tools/mpirun/lib.bash"
on_hosts 7

fewest_messages=(bcast=tree reduce=tree allreduce=doubling reduce_scatter{,_block}'=halving'
    scan=doubling {gather,scatter}'=tree' {allgather,alltoall}{,v}'=bruck')
fewest_bytes=(bcast=pipeline {reduce,allreduce,scan}'=halving' allgather{,v}'=ring'
    {reduce_scatter,reduce_scatter_block,gather,scatter,alltoall,alltoallv}'=direct')

# check CHOICE... -- FLAG...
check() {
    local flags=() program
    while [[ $1 != -- ]]; do
        flags+=(--mca "coll_${1%=*}_algorithm" "${1#*=}")
        shift
    done
    for program in movement reductions same_bits overlapping; do
        mpirun "${flags[@]}" "${@:2}" "$PROGRAMS/standard/coll/$program" || fail "$program: $*"
    done
}

for hosts in "$(seq -s, -f node%g 6)" node1:5,node2:4,node3:2; do
    check "${fewest_messages[@]}" -- -H "$hosts" --mca coll_fan_in 2
    check "${fewest_bytes[@]}" -- -H "$hosts" --mca coll_fan_in 2
done
check -- -H node1:3,node2:3,node3:3 --map-by node --mca coll_latency 10
check -- -H "$(seq -s, -f node%g 7)" --mca coll_latency 100

ran() {
    mpirun -H node1,node2,node3,node4 "$@" --report job.html "$PROGRAMS/standard/programs/traffic" x
    grep -o '\["Bcast",[^]]*]' job.html
}
expect_contains "$(ran --mca coll_tuned_bcast_algorithm binomial)" '"Bcast","tree"'
expect_contains "$(ran --mca coll_tuned_bcast_algorithm 8)" '"Bcast","pipeline"'
expect_contains "$(ran --mca coll_latency 100)" '"Bcast","pipeline"'
[[ $(ran --mca coll_latency 1000000) != *pipeline* ]] || fail 'dear messages were cut into pieces'
expect_failure 'auto, tree or pipeline' mpirun --mca coll_tuned_bcast_algorithm 12 "$act"
