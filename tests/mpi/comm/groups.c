/* Set operations on groups keep the order that the standard gives them. */
/* test: ranks=5 skip=budget,tcp,hosts */
#include "mpi/check.h"

static MPI_Group world, made;

/* `members` has a digit for each world rank. */
static MPI_Group group_of(const char *members) {
    int ranks[10], count = (int)strlen(members);
    MPI_Group group;
    for (int i = 0; i < count; i++) ranks[i] = members[i] - '0';
    MPI_Group_incl(world, count, ranks, &group);
    return group;
}

static void compare_and_free(const char *members, int expected) {
    int result;
    MPI_Group other = group_of(members);
    MPI_Group_compare(made, other, &result);
    CHECK_EQUAL(result, expected);
    MPI_Group_free(&other);
    MPI_Group_free(&made);
}

static void the_first_group_gives_the_order(void) {
    MPI_Group first = group_of("4102"), second = group_of("324");
    MPI_Group_union(first, second, &made);
    compare_and_free("41023", MPI_IDENT);
    MPI_Group_intersection(first, second, &made);
    compare_and_free("42", MPI_IDENT);
    MPI_Group_difference(first, second, &made);
    compare_and_free("10", MPI_IDENT);
    MPI_Group_excl(first, 2, (int[]){2, 0}, &made);
    compare_and_free("12", MPI_IDENT);
    MPI_Group_range_excl(first, 1, (int[][3]){{3, 0, -2}}, &made);
    compare_and_free("40", MPI_IDENT);
    MPI_Group_free(&first);
    MPI_Group_free(&second);
}

static void comparing_tells_order_from_membership(void) {
    made = group_of("13");
    compare_and_free("31", MPI_SIMILAR);
    made = group_of("13");
    compare_and_free("14", MPI_UNEQUAL);
}

int main(void) {
    test_start();
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    RUN(the_first_group_gives_the_order);
    RUN(comparing_tells_order_from_membership);
    MPI_Group_free(&world);
    return test_finish();
}
