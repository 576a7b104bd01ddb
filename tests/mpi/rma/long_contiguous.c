/* Long puts and gets, many at a time, in every kind of epoch. A network moves them by RDMA. */
/* test: ranks=3 abis=standard skip=budget */
#include "mpi/check.h"

enum { PARTS = 6, PART = 100003, INTS = PARTS * PART };

static int *exposed, *own, round_number;
static MPI_Win window;
static MPI_Aint left_base, right_base;
static int left, right;

static void fill(int *data, int owner) {
    for (int i = 0; i < INTS; i++) data[i] = (round_number * size + owner) * INTS + i;
}

static void expect(const int *data, int owner) {
    for (int i = 0; i < INTS; i++) CHECK_EQUAL(data[i], (round_number * size + owner) * INTS + i);
}

/* The first half as one call, then the rest in parts with a short call after each. */
static void move(bool put) {
    for (int start = 0, count = INTS / 2, calls = 0; start < INTS; start += count) {
        if (start) count = calls++ % 2 ? 1 : PART - 1;
        MPI_Aint place = (put ? right_base : left_base) + start * (MPI_Aint)sizeof(int);
        if (put)
            MPI_Put(own + start, count, MPI_INT, right, place, count, MPI_INT, window);
        else
            MPI_Get(own + start, count, MPI_INT, left, place, count, MPI_INT, window);
    }
}

static MPI_Group group_of(int member) {
    MPI_Group world, group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &member, &group);
    MPI_Group_free(&world);
    return group;
}

static void in_fences(bool put) {
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    move(put);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
}

static void in_pairs(bool put) {
    MPI_Group origin = group_of(put ? left : right), target = group_of(put ? right : left);
    MPI_Win_post(origin, 0, window);
    MPI_Win_start(target, 0, window);
    move(put);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Group_free(&origin);
    MPI_Group_free(&target);
}

/* A put's buffer is the program's again after the local flush. */
static void under_a_lock(bool put) {
    int target = put ? right : left;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
    move(put);
    MPI_Win_flush_local(target, window);
    if (put) memset(own, 0, sizeof(int[INTS]));
    MPI_Win_unlock(target, window);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void move_in_every_epoch(void) {
    void (*const epochs[])(bool) = {in_fences, in_pairs, under_a_lock};
    for (int turn = 0; turn < 2 * LENGTH(epochs); turn++, round_number++) {
        bool put = turn % 2;
        fill(put ? own : exposed, rank);
        epochs[turn / 2](put);
        expect(put ? exposed : own, left);
    }
}

static void in_a_created_window(void) {
    MPI_Win_create(exposed, sizeof(int[INTS]), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    move_in_every_epoch();
    MPI_Win_free(&window);
}

static void in_a_dynamic_window(void) {
    MPI_Aint *bases = test_allocate(size, sizeof *bases);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_attach(window, exposed, sizeof(int[INTS]));
    MPI_Get_address(exposed, &bases[rank]);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_AINT, bases, 1, MPI_AINT, MPI_COMM_WORLD);
    left_base = bases[left], right_base = bases[right];
    move_in_every_epoch();

    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    MPI_Win_lock(MPI_LOCK_SHARED, left, 0, window);
    MPI_Get(own, INTS, MPI_INT, left, left_base + 4, INTS, MPI_INT, window);
    CHECK_CLASS(MPI_Win_unlock(left, window), MPI_ERR_RMA_RANGE);
    MPI_Win_free(&window);
    free(bases);
}

int main(void) {
    test_start();
    left = (rank + size - 1) % size, right = (rank + 1) % size;
    exposed = test_allocate(INTS, sizeof(int));
    own = test_allocate(INTS, sizeof(int));
    RUN(in_a_created_window);
    RUN(in_a_dynamic_window);
    free(exposed);
    free(own);
    return test_finish();
}
