#!/bin/bash
# Every function of the standard is built, and some test program calls it. A row of the table with no
# function behind it does not link.
source "$SOURCE/tests/tools/lib.bash"
export LC_ALL=C

# Starting from the sources leaves out the programs of tests that no longer exist.
built=()
while read -r name; do
    program=$PROGRAMS/standard/${name%.c}
    if [[ -x $program ]]; then built+=("$program"); fi
done < <(find "$SOURCE/tests/mpi" -name '*.c' -printf '%P\n' &&
    find "$SOURCE/tests/tools/programs" -name '*.c' -printf 'programs/%P\n')
nm -D --undefined-only "${built[@]}" | awk '{ print $2 }' | sort -u >called
nm -D --defined-only "$PREFIX/lib/libmpi_abi.so.1" | awk '$2 ~ /[TW]/ && $3 ~ /^MPI_/ { print $3 }' |
    sort >functions
expect_equal "$(wc -l <functions)" 664
uncalled=$(comm -23 functions called)
[[ -z $uncalled ]] || fail "no test program calls: ${uncalled//$'\n'/ }"
