#!/bin/bash
# The checker fails each erroneous program, and names the mistake and its lines.
# test: timeout=180
source "$SOURCE/tests/tools/lib.bash"
checked=(mpirun -n 4 --mca check 1 --mca deadlock_delay 50)

expect_marked_lines() {
    local line
    while IFS=: read -r line _; do
        [[ $output =~ mistakes\.c:$line([^0-9]|$) ]] || fail "$1: no line $line in '$output'"
    done < <(grep -nE "/\* (\w+ )*$1 (\w+ )*\*/$" "$SOURCE/tests/tools/programs/mistakes.c")
}

# finds ABI NAME WORDS
finds() {
    expect_failure "$3" "${checked[@]}" "$PROGRAMS/$1/programs/mistakes" "$2"
    expect_marked_lines "$2"
}

while read -r name words; do
    finds standard "$name" "$words" </dev/null
done <<'END'
type        sends 2 MPI_INT
struct      a message and its receive do not match in type signature
length      a message and its receive do not match in length
probed      receives 1 MPI_DOUBLE
partitioned receives 2 MPI_FLOAT
flight      a buffer was changed while in flight
overlap     buffers overlap while in flight
alias       still reads sendbuf
entries     has entries that overlap
variable    needs 20 bytes in buffer, which has 16
heap        needs 1600 bytes in buf, which has 80
mapped      a buffer is smaller than the call says
leak        a request was never completed
lost        never received
dropped     sent 1 MPI_DOUBLE with tag 7
buffering   only thanks to buffering
twice       a request is in an array twice
ready       a ready send came before its receive
operation   has MPI_MAX
root        disagree on its root
order       disagree on its order
count       has 2 MPI_INT
blocks      receives 2 MPI_INT
nonblocking disagree on its type signature
grid        disagree on its shape
undefined   the standard does not define MPI_LAND on MPI_DOUBLE
epoch       MPI_ERR_RMA_SYNC
outside     MPI_ERR_RMA_RANGE
race        one-sided accesses conflict at byte 0
target      2 MPI_INT at the origin and 1 MPI_DOUBLE at the target
origin      a buffer was changed while in flight
exposed     one-sided accesses conflict at byte 24
unflushed   one-sided accesses conflict
shared      one-sided accesses conflict
etype       has 1 MPI_FLOAT, and the etype is 1 MPI_INT
turns       disagree on its order
funneled    is not in the thread that started MPI
serialized  is still running in another thread
END

for abi in standard openmpi mpich; do
    [[ -e $PROGRAMS/$abi/programs/mistakes ]] || continue
    expect_status 0 "${checked[@]}" "$PROGRAMS/$abi/programs/mistakes" none
    expect_equal "$output" ok
    finds $abi type "receives 2 MPI_FLOAT"
    finds $abi leak "a request was never completed"
done

program=$PROGRAMS/standard/programs/mistakes
expect_status 0 "${checked[@]}" "$program" unfreed
expect_contains "$output" "1 communicator, from rank 0's MPI_Comm_dup"
expect_marked_lines unfreed

expect_status 0 mpirun -n 4 --mca check warn "$program" type
expect_marked_lines type
expect_status 0 mpirun -n 4 "$program" type
expect_equal "$output" ok

# No launcher is needed.
expect_failure "a request was never completed" env SLUICE_CHECK=1 sluice run "$program" alone
