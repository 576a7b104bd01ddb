/* Splitting by hardware agrees with what each rank is told of its own place. */
/* test: ranks=2 abis=standard skip=budget,tcp */
#include "mpi/check.h"

static void a_rank_joins_a_guided_split_if_it_is_confined_to_one_part(void) {
    MPI_Info resources, guide;
    int count;
    MPI_Get_hw_resource_info(&resources);
    MPI_Info_get_nkeys(resources, &count);
    CHECK(count >= 2);
    MPI_Info_create(&guide);
    for (int i = 0; i < count; i++) {
        char key[MPI_MAX_INFO_KEY], confined[8];
        int room = sizeof confined, found;
        MPI_Comm part;
        MPI_Info_get_nthkey(resources, i, key);
        MPI_Info_get_string(resources, key, &room, confined, &found);
        MPI_Info_set(guide, "mpi_hw_resource_type", key);
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, guide, &part);
        CHECK_EQUAL(part != MPI_COMM_NULL, !strcmp(confined, "true"));
        if (part != MPI_COMM_NULL) MPI_Comm_free(&part);
    }
    MPI_Info_free(&guide);
    MPI_Info_free(&resources);
}

static void an_unguided_split_is_strictly_smaller(void) {
    MPI_Comm part;
    int members = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_UNGUIDED, 0, MPI_INFO_NULL, &part);
    if (part != MPI_COMM_NULL) MPI_Comm_size(part, &members);
    CHECK(members < size);
    if (part != MPI_COMM_NULL) MPI_Comm_free(&part);
}

int main(void) {
    test_start();
    RUN(a_rank_joins_a_guided_split_if_it_is_confined_to_one_part);
    RUN(an_unguided_split_is_strictly_smaller);
    return test_finish();
}
