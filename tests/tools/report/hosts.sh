# mpirun --report gathers the same figures from several hosts.
source "$SOURCE/tests/tools/mpirun/lib.bash"
on_hosts 3

mpirun -H node1:2,node2,node3 --mca launch_fanout 1 --report job.html \
    "$PROGRAMS/standard/programs/traffic" word
expect_equal "$(python3 "$SOURCE/tests/tools/report/figures.py" job.html word)" \
    'node1 node1 node2 node3'
