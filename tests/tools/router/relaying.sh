# The router bounds connections, is invisible to programs, and works while its ranks compute.
# test: timeout=240
source "$SOURCE/tests/tools/mpirun/lib.bash"
on_hosts 7

hosts=node1:2,node2:2,node3:2,node4:2,node5:2,node6:2,node7:2
routed=(--mca router on --mca router_degree 2)
storm=$PROGRAMS/standard/flow/storm

direct=$(mpirun -H $hosts --mca router off "$storm")
relayed=$(mpirun -H $hosts "${routed[@]}" "$storm")
# A rank has 12 peers on other hosts, and a gateway at most 4 neighbours.
((direct - relayed >= 8)) || fail "$relayed descriptors with the router, and $direct without"

expect_equal "$(mpirun -H $hosts "$storm")" "$direct"

# Only peers beyond the budget are routed. A rank that talks to one other does so by itself.
overflow=(--mca router_degree 2 --mca router_connection_budget 3)
some=$(mpirun -H $hosts "${overflow[@]}" "$storm")
((some > relayed && some <= relayed + 3)) || fail "$some descriptors, and $relayed with no direct link"
mpirun -H $hosts "${overflow[@]}" "$PROGRAMS/standard/programs/halo" direct
mpirun -H $hosts "${routed[@]}" "$PROGRAMS/standard/programs/halo" spread

mpirun -H $hosts "${routed[@]}" "$PROGRAMS/standard/programs/relay-absent"

for program in p2p/ordering p2p/random_traffic flow/buffering coll/movement; do
    mpirun -H node1:1,node2:2,node3:1,node4:1 -n 5 "${routed[@]}" "$PROGRAMS/standard/$program"
done
for program in p2p/ordering p2p/random_traffic coll/movement rma/exact_totals; do
    mpirun -H node1:2,node2:2,node3:2 --mca router_connection_budget 2 "$PROGRAMS/standard/$program"
done

# Gateways stay for ranks that end later, and other jobs are reached past the router.
for program in world/sessions dynamic/ports; do
    mpirun -H node1:1,node2:2 "${routed[@]}" "$PROGRAMS/standard/$program"
done
