# On Lustre, hints set a new file's stripes, and each stripe is always written by the same aggregator.
source "$SOURCE/tests/tools/mpirun/lib.bash"
[[ -z $SANITIZE ]] || skip 'the mock cannot be preloaded under sanitizers'
on_hosts 2

# Prints the stripe, the servers, the aggregators and the window.
on_lustre() {
    : >writes
    mpirun -H node1:4,node2:4 --map-by node -x LD_PRELOAD="$PROGRAMS/libmock_lustre.so" \
        "$PROGRAMS/standard/programs/striped" "$@" | xargs
}

# writers BYTES COUNT: each place in a row of so many stripes, with the ranks that wrote there.
writers() {
    awk -v unit="$1" -v count="$2" '
        int($2 / unit) != int(($2 + $3 - 1) / unit) { print "across stripes" }
        { print int($2 / unit) % count ":" $1 }' writes | sort -u | xargs
}

expect_equal "$(on_lustre new striping_unit=131072 striping_factor=4 cb_buffer_size=100000 \
    cb_config_list='*:3')" '131072 4 4 131072'
expect_equal "$(writers 131072 4)" '0:0 1:1 2:4 3:5'

# A file keeps the stripes that it has, whatever later hints say.
expect_equal "$(on_lustre new striping_factor=2 cb_buffer_size=300000 cb_config_list='*:1')" \
    '131072 4 2 262144'
expect_equal "$(writers 262144 2)" '0:0 1:1'

expect_equal "$(on_lustre odd striping_unit=70000 striping_factor=3)" '131072 3 6 1048576'
expect_equal "$(on_lustre plain romio_no_indep_rw=true romio_ds_read=disable)" '- - 8 1048576'
expect_equal "$(mpirun -n 3 "$PROGRAMS/standard/programs/striped" local striping_unit=50000 | xargs)" \
    '50000 - 3 1000000'
