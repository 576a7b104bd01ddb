# Jobs run across hosts by ssh, with their arguments, variables and directory intact.
# shellcheck disable=SC2016  # the ranks expand their own variables
source "$SOURCE/tests/tools/mpirun/lib.bash"
on_hosts 4

expect_equal "$(mpirun -H node3,node1:2,192.0.2.2 -l hostname | sort)" \
    $'[0] node3\n[1] node1\n[2] node1\n[3] node2'
expect_equal "$(mpirun -H node2:2,node1,node3 --map-by node "$act")" '4 ranks, sum 6'

reached_from() { mpirun "$@" -H node2,node3,node4 sh -c 'echo ${SSH_CLIENT%% *}' | sort | xargs; }
expect_equal "$(reached_from --mca launch_fanout 1)" '192.0.2.1 192.0.2.2 192.0.2.3'
expect_equal "$(reached_from --mca launch_fanout 1 --mca plm_rsh_no_tree_spawn 1)" \
    '192.0.2.1 192.0.2.1 192.0.2.1'

odd=$'a b\'"$(false)`;*\\\n\xff é'
mkdir "$odd"
expect_equal "$(cd "$odd" && ODD=$odd mpirun -H node2 -x GIVEN="$odd" \
    sh -c 'printf "<%s>" "$@" "$ODD" "$GIVEN" "$(pwd)"' - "$odd" '')" \
    "<$odd><><$odd><$odd><$PWD/$odd>"

head -c 3000000 /dev/urandom >data
expect_equal "$(mpirun -H node2,node1 sh -c 'sleep 0.2; cat' <data | md5sum)" "$(md5sum <data)"

if [[ -e $PROGRAMS/openmpi/programs/act ]]; then
    expect_equal "$(mpirun -H node2,node3 "$PROGRAMS/openmpi/programs/act")" '2 ranks, sum 1'
fi
expect_failure 'cannot start on node9' mpirun -H node2,node9 true
