# Ranks get equal shares of the processors that mpirun has, unless they are crowded or told otherwise.
# shellcheck disable=SC2016  # the ranks expand their own variables
source "$SOURCE/tests/tools/mpirun/lib.bash"

allowed=(awk '$1 == "Cpus_allowed_list:" { print $2 }' /proc/self/status)
own=$("${allowed[@]}")
count=$(env -u OMP_NUM_THREADS nproc)
for flags in '-n 1' "-n $((count + 1))" '-n 2 --bind-to none' '-n 2 --map-by socket --bind-to none'; do
    read -ra words <<<"$flags"
    expect_equal "$(mpirun "${words[@]}" "${allowed[@]}" | uniq)" "$own"
done
expect_equal "$(mpirun -n "$count" "${allowed[@]}" | sort -u | grep -cxE '[0-9]+')" "$count"

cat >threads.c <<'END'
#include <sched.h>
#include <stdio.h>
int main(void) {
#pragma omp parallel num_threads(1)
    printf("%d\n", sched_getcpu());
}
END
mpicc -D_GNU_SOURCE -fopenmp threads.c -o threads
((count < 2)) || expect_equal "$(OMP_PROC_BIND=true mpirun -n 2 ./threads | sort -u | wc -l)" 2

# Each rank asks for its rings, arena and inbox on its own NUMA node.
if [[ $own == 0-* && -z $SANITIZE ]]; then
    HWLOC_SYNTHETIC='numa:2 core:1 pu:1' mpirun -n 2 --report-bindings \
        sh -c 'exec strace -e trace=mbind -o "nodes$PMI_RANK" "$act"' &>/dev/null
    for rank in 0 1; do
        expect_equal "$(grep -cE "MPOL_PREFERRED, \[(0x)?0*$((1 << rank))\]" "nodes$rank")" 3
    done
fi
expect_equal "$(mpirun -n "$count" --bind-to hwthread "${allowed[@]}" | sort -u | grep -cxE '[0-9]+')" "$count"
last=${own##*[-,]}
expect_equal "$(taskset -c "$last" mpirun -n 3 --bind-to core "${allowed[@]}" | uniq)" "$last"

# On a made-up machine the ranks cannot start, but their places are reported first.
export HWLOC_SYNTHETIC='package:2 core:4 pu:2'
places() { { mpirun --report-bindings "$@" true 2>&1 || true; } | sed -n 's/.*to processors //p' | xargs; }
((count < 2)) || expect_equal "$(places -n 2)" '0-7 8-15'
expect_equal "$(places -n 3 --bind-to core)" '0-1 2-3 4-5'
expect_equal "$(places -n 3 --bind-to hwthread)" '0 1 2'
expect_equal "$(places -n 3 --map-by socket)" '0-7 8-15 0-7'
expect_equal "$(places -n 3 --map-by package --bind-to core)" '0-1 8-9 2-3'
expect_equal "$(places -n 4 --map-by ppr:2:socket --bind-to core)" '0-1 2-3 8-9 10-11'
expect_equal "$(places -n 3 --map-by slot:PE=2)" '0-3 4-7 8-11'
expect_equal "$(places -n 2 --map-by socket:PE=3)" '0-5 8-13'
expect_equal "$(places -n 5 --map-by core --bind-to socket)" '0-7 0-7 0-7 0-7 8-15'
expect_equal "$(places -n 2 -bind-to core:2)" '0-3 4-7'
expect_equal "$(places -n 1 --bind-to core true : -n 2 --map-by slot:PE=2 true : -n 2)" '0-1 4-7 8-11 2-3 12-13'
expect_equal "$(places -n 2 true : -n 2 --bind-to core true : -n 1)" '0-1 2-3'
expect_equal "$(places -n 1 --map-by slot:PE=3 true : -n 1 --bind-to none true : -n 1)" '0-5 6-11'
expect_equal "$(OMPI_MCA_hwloc_base_binding_policy=core places -n 2 --mca map_by socket)" '0-1 8-9'
SLUICE_BIND_TO=cor expect_failure 'SLUICE_BIND_TO: cannot bind to "cor"' mpirun true
printf 'rank %s\n' '1=localhost slot=1:0-1' '0=localhost slot=2,7' '2=localhost slot=0:0;1:*' >ranks
expect_equal "$(places --rankfile ranks)" '4-5,14-15 8-11 0-1,8-15'
echo 'rank 0=localhost slot=0:4' >ranks
expect_failure 'there is no core 4, and those here are 0 to 3' mpirun --map-by rankfile:file=ranks true
