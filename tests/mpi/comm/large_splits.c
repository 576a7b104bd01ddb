/* A large communicator is split without an entry from every rank if its colours and keys follow a
 * pattern. The parts are the standard's either way. */
/* test: ranks=131 abis=standard skip=tcp,budget,threaded */
#include "mpi/check.h"

enum { COLORINGS = 9, KEYINGS = 5, ROW = 12 };

static int color_of(int coloring, int whose) {
    const int colors[COLORINGS] = {0,
                                   whose,
                                   whose / ROW,
                                   whose % ROW,
                                   whose / ROW + 1,
                                   whose / ROW % 3,
                                   whose == size - 1 ? 0 : whose / ROW,
                                   whose == 77 ? MPI_UNDEFINED : whose % ROW,
                                   whose > 0};
    return colors[coloring];
}

static int key_of(int keying, int whose) {
    const int keys[KEYINGS] = {-7, whose, whose % ROW, whose / ROW, -whose};
    return keys[keying];
}

static void check_split(MPI_Comm whole, int coloring, int keying) {
    MPI_Comm part;
    int me, own_rank, own_size, before = 0, members = 0, sum = 0;
    MPI_Comm_rank(whole, &me);
    MPI_Comm_split(whole, color_of(coloring, me), key_of(keying, me), &part);
    CHECK((part == MPI_COMM_NULL) == (color_of(coloring, me) == MPI_UNDEFINED));
    if (part == MPI_COMM_NULL) return;
    for (int other = 0; other < size; other++) {
        if (color_of(coloring, other) != color_of(coloring, me)) continue;
        int order = key_of(keying, other) - key_of(keying, me);
        before += order < 0 || (!order && other < me);
        members++;
        sum += other;
    }
    MPI_Comm_rank(part, &own_rank);
    MPI_Comm_size(part, &own_size);
    CHECK_EQUAL(own_rank, before);
    CHECK_EQUAL(own_size, members);
    MPI_Allreduce(MPI_IN_PLACE, &me, 1, MPI_INT, MPI_SUM, part);
    CHECK_EQUAL(me, sum);
    MPI_Comm_free(&part);
}

int main(void) {
    test_start();
    MPI_Comm shuffled;
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank * 37 % size, &shuffled);
    for (int coloring = 0; coloring < COLORINGS; coloring++)
        for (int keying = 0; keying < KEYINGS; keying++)
            check_split((coloring + keying) % 3 ? MPI_COMM_WORLD : shuffled, coloring, keying);
    MPI_Comm_free(&shuffled);
    return test_finish();
}
