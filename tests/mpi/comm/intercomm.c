/* Intercommunicators between the even and the odd ranks, and what can be made from them. */
/* test: ranks=2,5 */
#include "communicators.h"

static MPI_Comm half, inter;
static int mine, other;

static void duplicates_reach_the_other_group(void) {
    MPI_Comm copy;
    MPI_Request request;
    MPI_Comm_dup(inter, &copy);
    check_members_and_free(copy, other, 2, count_with_parity(other));
    MPI_Comm_idup(inter, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_members_and_free(copy, other, 2, count_with_parity(other));
}

static void a_colour_needs_members_on_both_sides(void) {
    MPI_Comm part;
    MPI_Comm_split(inter, rank / 2, 0, &part);
    CHECK_EQUAL(part == MPI_COMM_NULL, (rank ^ 1) >= size);
    if (part != MPI_COMM_NULL) check_members_and_free(part, rank ^ 1, 0, 1);
}

static void create_takes_a_group_from_each_side(void) {
    MPI_Group local, leader;
    MPI_Comm part;
    MPI_Comm_group(inter, &local);
    MPI_Group_incl(local, 1, (int[]){0}, &leader);
    MPI_Comm_create(inter, leader, &part);
    CHECK_EQUAL(part == MPI_COMM_NULL, rank >= 2);
    if (rank < 2) check_members_and_free(part, other, 0, 1);
    MPI_Group_free(&leader);
    MPI_Group_free(&local);
}

static void merging_puts_the_high_group_last(void) {
    for (int high = 0; high < 2; high++) {
        MPI_Comm merged;
        int place, sum;
        MPI_Intercomm_merge(inter, mine == high, &merged);
        MPI_Comm_rank(merged, &place);
        CHECK_EQUAL(place, rank / 2 + (mine == high ? count_with_parity(other) : 0));
        MPI_Allreduce(&place, &sum, 1, MPI_INT, MPI_SUM, merged);
        CHECK_EQUAL(sum, size * (size - 1) / 2);
        MPI_Comm_free(&merged);
    }
}

static void a_fault_at_the_leader_reaches_its_group(void) {
    MPI_Comm made;
    MPI_Comm_set_errhandler(half, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, size, 0, &made), MPI_ERR_RANK);
}

int main(void) {
    test_start();
    mine = rank % 2;
    other = !mine;
    MPI_Comm_split(MPI_COMM_WORLD, mine, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, other, 4, &inter);
    RUN(duplicates_reach_the_other_group);
    RUN(a_colour_needs_members_on_both_sides);
    RUN(create_takes_a_group_from_each_side);
    RUN(merging_puts_the_high_group_last);
    RUN(a_fault_at_the_leader_reaches_its_group);
    MPI_Comm_free(&half);
    check_members_and_free(inter, other, 2, count_with_parity(other));
    return test_finish();
}
