#!/bin/bash
# A correct program hears nothing about us from valgrind, gdb or the sanitizers, and ends with all
# of our memory freed. A wrong one still hears about itself.
# test: timeout=240
source "$SOURCE/tests/tools/lib.bash"
[[ -z $SANITIZE ]] || skip 'this build has sanitizers of its own'
tour=$PROGRAMS/standard/programs/tour
expect_quiet() { expect_status 0 "$@" && expect_equal "$output" ''; }

memcheck=(valgrind --quiet --error-exitcode=9 --leak-check=full --show-leak-kinds=all)
expect_quiet mpirun -n 2 "${memcheck[@]}" "$tour"
expect_quiet mpirun -n 2 --mca btl self,tcp --mca btl_tcp_if_include lo "${memcheck[@]}" "$tour"

cat >session.c <<'END'
#include <mpi.h>
int main(void) {
    MPI_Session session;
    int class;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Add_error_class(&class);
    return MPI_Session_finalize(&session);
}
END
mpicc session.c -o session
expect_quiet "${memcheck[@]}" ./session

cat >leaky.c <<'END'
#include <mpi.h>
int main(void) {
    MPI_Comm forgotten;
    MPI_Init(0, 0);
    MPI_Comm_dup(MPI_COMM_WORLD, &forgotten);
    return MPI_Finalize();
}
END
mpicc leaky.c -o leaky
expect_failure MPI_Comm_dup mpirun -n 1 "${memcheck[@]}" --errors-for-leak-kinds=all ./leaky

expect_status 0 mpirun -n 1 gdb --batch --nx -ex 'break MPI_Finalize' -ex run -ex backtrace \
    -ex continue "$tour" : -n 1 "$tour"
expect_contains "$output" ' main () at '
expect_contains "$output" 'exited normally'
expect_status 1 grep -E 'received signal|warning.*(libmpi|audit)' <<<"$output"

for sanitizer in address leak; do
    mpicc -fsanitize=$sanitizer -D_GNU_SOURCE -I"$SOURCE/tests" \
        "$SOURCE/tests/tools/programs/tour.c" -o sanitized
    expect_quiet mpirun -n 2 ./sanitized
done
