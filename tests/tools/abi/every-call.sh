#!/bin/bash
# Every function of the standard is built, and some test program calls it.
source "$SOURCE/tests/tools/lib.bash"
export LC_ALL=C

# Only extensions, whose names start with MPIX_, may be unbuilt.
expect_equal "$(python3 -B "$SOURCE/api/unbuilt.py" | grep -oP '\bMPI_[A-Z][a-z]\w*|\bMPI_T_\w+')" ""

# Starting from the sources leaves out the programs of tests that no longer exist.
mapfile -t programs < <(find "$SOURCE/tests/mpi" -name '*.c' -printf "$PROGRAMS/standard/%P\n" | sed 's/\.c$//')
nm -D --undefined-only "${programs[@]}" | awk '{ print $2 }' | sort -u >called
nm -D --defined-only "$PREFIX/lib/libmpi_abi.so.1" | awk '$2 ~ /[TW]/ && $3 ~ /^MPI_/ { print $3 }' |
    sort >functions
expect_equal "$(wc -l <functions)" 664
uncalled=$(comm -23 functions called)
[[ -z $uncalled ]] || fail "no program in tests/mpi calls: ${uncalled//$'\n'/ }"
