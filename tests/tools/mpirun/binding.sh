# Ranks are bound only on request, and then within the processors that mpirun has.
# shellcheck disable=SC2016  # the ranks expand their own variables
source "$SOURCE/tests/tools/mpirun/lib.bash"

allowed=(awk '$1 == "Cpus_allowed_list:" { print $2 }' /proc/self/status)
own=$("${allowed[@]}")
for flags in '' '--bind-to none' '--map-by core' '--map-by socket --bind-to none'; do
    read -ra words <<<"$flags"
    expect_equal "$(mpirun "${words[@]}" -n 2 "${allowed[@]}" | uniq)" "$own"
done
count=$(env -u OMP_NUM_THREADS nproc)
expect_equal "$(mpirun -n "$count" --bind-to hwthread "${allowed[@]}" | sort -u | grep -cxE '[0-9]+')" "$count"
last=${own##*[-,]}
expect_equal "$(taskset -c "$last" mpirun -n 3 --bind-to core "${allowed[@]}" | uniq)" "$last"

# On a made-up machine the ranks cannot start, but their places are reported first.
export HWLOC_SYNTHETIC='package:2 core:4 pu:2'
places() { { mpirun --report-bindings "$@" true 2>&1 || true; } | sed -n 's/.*to processors //p' | xargs; }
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
expect_failure 'asks for core 4, and those here are 0 to 3' mpirun --map-by rankfile:file=ranks true
