/* Puts, gets and atomic operations move the right bytes and no others. */
/* test: ranks=1,2,4 */
#include "windows.h"

enum { CELLS = 150000 };
static long data[CELLS], back[CELLS];
static int right, left;

/* Strides of 1 are contiguous. */
static void check_round_trip(struct array *array, enum epoch_kind epoch, int count, int near,
                             int far) {
    MPI_Datatype ours, theirs;
    MPI_Type_vector(count, 1, near, MPI_LONG, &ours);
    MPI_Type_vector(count, 1, far, MPI_LONG, &theirs);
    MPI_Type_commit(&ours);
    MPI_Type_commit(&theirs);
    int reach = 2 * count + 2;
    for (int i = 0; i < reach; i++) data[i] = rank + 10L * i, back[i] = array->cells[i] = -1;
    epoch_begin(array, epoch);
    MPI_Put(data, 1, ours, right, cell_at(array, right, 1), 1, theirs, array->win);
    epoch_end(array, epoch);
    for (int i = 0; i < reach; i++) {
        bool written = i >= 1 && (i - 1) % far == 0 && (i - 1) / far < count;
        CHECK_EQUAL(array->cells[i], written ? left + 10L * ((i - 1) / far * near) : -1);
    }
    epoch_begin(array, epoch);
    MPI_Get(back, 1, ours, right, cell_at(array, right, 1), 1, theirs, array->win);
    MPI_Type_free(&ours);
    MPI_Type_free(&theirs);
    epoch_end(array, epoch);
    for (int i = 0; i < reach; i++)
        CHECK_EQUAL(back[i], i % near == 0 && i / near < count ? data[i] : -1);
}

static void what_is_put_can_be_got(struct array *array) {
    const int counts[] = {0, 1, 9, 700, CELLS / 2 - 1};
    for (int i = 0; i < LENGTH(counts); i++)
        for (int strides = 0; strides < 4; strides++)
            check_round_trip(array, (i + strides + (int)array->kind) % EPOCH_KINDS, counts[i],
                             1 + strides % 2, 1 + strides / 2);
}

static void a_finished_request_frees_its_buffer(struct array *array) {
    MPI_Request request;
    MPI_Aint start = cell_at(array, right, 0);
    for (int i = 0; i < CELLS; i++) data[i] = i;
    epoch_begin(array, BY_LOCK_ALL);
    MPI_Rput(data, CELLS, MPI_LONG, right, start, CELLS, MPI_LONG, array->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < CELLS; i++) data[i] = 1;
    MPI_Win_flush(right, array->win);
    MPI_Raccumulate(data, CELLS, MPI_LONG, right, start, CELLS, MPI_LONG, MPI_SUM, array->win,
                    &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    memset(data, 0, sizeof data);
    MPI_Rget_accumulate(NULL, 0, MPI_DATATYPE_NULL, back, CELLS, MPI_LONG, right, start, CELLS,
                        MPI_LONG, MPI_NO_OP, array->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Rget(data, CELLS, MPI_LONG, right, start, CELLS, MPI_LONG, array->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < CELLS; i++) CHECK(back[i] == i + 1 && data[i] == i + 1);
    epoch_end(array, BY_LOCK_ALL);
}

static void updates_from_one_origin_keep_their_order(struct array *array) {
    enum { STEPS = 300 };
    for (int epoch = 0; epoch < EPOCH_KINDS; epoch++) {
        array->cells[0] = 0;
        epoch_begin(array, epoch);
        for (int i = 0; i < STEPS; i++) {
            data[i] = i + 1;
            MPI_Fetch_and_op(&data[i], &back[i], MPI_LONG, right, cell_at(array, right, 0),
                             MPI_REPLACE, array->win);
        }
        epoch_end(array, epoch);
        for (int i = 0; i < STEPS; i++) CHECK_EQUAL(back[i], i);
    }
}

static void exactly_one_swap_wins(struct array *array) {
    long mine = rank + 1, empty = 0, found;
    array->cells[0] = 0;
    epoch_begin(array, BY_LOCKS);
    MPI_Compare_and_swap(&mine, &empty, &found, MPI_LONG, 0, cell_at(array, 0, 0), array->win);
    epoch_end(array, BY_LOCKS);
    long winner = array->cells[0];
    MPI_Bcast(&winner, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    CHECK(winner > 0);
    CHECK_EQUAL(found, winner == mine ? 0 : winner);
}

static void pairs_with_padding_find_the_largest(struct array *array) {
    struct {
        long value;
        int index;
    } pairs[] = {{rank, rank}, {-rank, rank}};
    memset(array->cells, 0x80, sizeof pairs);
    epoch_begin(array, BY_FENCE);
    MPI_Accumulate(pairs, 2, MPI_LONG_INT, 0, cell_at(array, 0, 0), 2, MPI_LONG_INT, MPI_MAXLOC,
                   array->win);
    epoch_end(array, BY_FENCE);
    memcpy(pairs, array->cells, sizeof pairs);
    if (rank == 0) CHECK(pairs[0].index == size - 1 && pairs[1].value == 0 && pairs[1].index == 0);
}

static void check_all(struct array *array) {
    what_is_put_can_be_got(array);
    a_finished_request_frees_its_buffer(array);
    updates_from_one_origin_keep_their_order(array);
    exactly_one_swap_wins(array);
    pairs_with_padding_find_the_largest(array);
}

int main(void) {
    test_start();
    right = (rank + 1) % size;
    left = (rank + size - 1) % size;
    for_each_window(CELLS, MPI_INFO_NULL, check_all);
    return test_finish();
}
