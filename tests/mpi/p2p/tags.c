/* Every tag up to INT_MAX works, and a wildcard never catches the library's own traffic. */
/* test: ranks=3 */
#include "messages.h"

#include <limits.h>

static void the_bound_is_int_max(void) {
    int *bound, found;
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &bound, &found);
    CHECK(found && *bound == INT_MAX);
}

static void every_bit_of_a_tag_counts(void) {
    enum { BITS = 31 };
    MPI_Request sends[BITS];
    int bits[BITS];
    for (int i = 0; i < BITS; i++) {
        bits[i] = i;
        MPI_Isend(&bits[i], 1, MPI_INT, next_rank(), INT_MAX ^ 1 << i, WORLD, &sends[i]);
    }
    for (int i = BITS - 1; i >= 0; i--)
        CHECK_EQUAL(receive_int(previous_rank(), INT_MAX ^ 1 << i), i);
    MPI_Waitall(BITS, sends, MPI_STATUSES_IGNORE);
}

static void a_negative_tag_is_an_error(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Send(&rank, 1, MPI_INT, 0, -12345, WORLD), MPI_ERR_TAG);
    CHECK_CLASS(MPI_Send(&rank, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD), MPI_ERR_TAG);
    CHECK_CLASS(MPI_Recv(NULL, 0, MPI_INT, 0, INT_MIN, WORLD, MPI_STATUS_IGNORE), MPI_ERR_TAG);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

static void collectives_pass_a_wildcard_by(void) {
    int value, highest;
    MPI_Comm copy;
    MPI_Request wildcard;
    MPI_Status status;
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &wildcard);
    MPI_Allreduce(&rank, &highest, 1, MPI_INT, MPI_MAX, WORLD);
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_free(&copy);
    CHECK(!is_complete(&wildcard));
    MPI_Barrier(WORLD);
    send_int(rank, next_rank(), INT_MAX - rank);
    MPI_Wait(&wildcard, &status);
    check_status(&status, previous_rank(), INT_MAX - previous_rank(), sizeof value);
}

int main(void) {
    test_start();
    RUN(the_bound_is_int_max);
    RUN(every_bit_of_a_tag_counts);
    RUN(a_negative_tag_is_an_error);
    RUN(collectives_pass_a_wildcard_by);
    return test_finish();
}
