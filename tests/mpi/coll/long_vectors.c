/* Collectives on long data, with and without gaps, take memory for a pass and not for all of it. */
/* test: ranks=1,2,4 settings=coll_shared_after=3 skip=budget,cuda timeout=300 */
#include "mpi/coll/forms.h"
#include "mpi/flow/memory.h"

#include <stdint.h>

/* Three passes, and many. Groups of up to four divide them evenly. */
enum { LONG = (17 << 20) / 8 + 8, LONGEST = (96 << 20) / 8, GAP = -7 };

/* A pass takes up to 48. The rest is rings, early messages and what malloc keeps. */
enum { MOST_MIB = 80 };

static int64_t *data, *result;
static int stride, count;
static MPI_Datatype type;
static MPI_Op op;

static void add(void *in, void *inout, int *length, MPI_Datatype *given) {
    CHECK(*given == type);
    for (int i = 0; i < *length * stride; i += stride) ((int64_t *)inout)[i] += ((int64_t *)in)[i];
}

static void fill(void) {
    for (int i = 0; i < count * stride; i++) data[i] = GAP, result[i] = GAP;
    for (int i = 0, at = 0; i < count; i++, at += stride) data[at] = i + rank;
}

/* That the array has the sums of the ranks from `low` to below `high`, from element `first` on. */
static void expect(const int64_t *array, int first, int length, int low, int high) {
    int64_t ranks = high - low, sum = ranks * first + ranks * (low + high - 1) / 2;
    for (int at = 0; at < length * stride; at += stride, sum += ranks)
        if (array[at] != sum || (stride > 1 && array[at + 1] != GAP)) CHECK_EQUAL(at, -1);
}

static void reduces(void) {
    fill();
    CALL(Allreduce, Iallreduce, MPI_IN_PLACE, data, count, type, op, MPI_COMM_WORLD);
    expect(data, 0, count, 0, size);
    fill();
    CALL(Reduce, Ireduce, data, result, count, type, op, size - 1, MPI_COMM_WORLD);
    if (rank == size - 1) expect(result, 0, count, 0, size);
    CALL(Scan, Iscan, data, result, count, type, op, MPI_COMM_WORLD);
    expect(result, 0, count, 0, rank + 1);
    CALL(Exscan, Iexscan, MPI_IN_PLACE, data, count, type, op, MPI_COMM_WORLD);
    if (rank) expect(data, 0, count, 0, rank);
}

static void scatters_sums(void) {
    int part = count / size, counts[64] = {0};
    fill();
    CALL(Reduce_scatter_block, Ireduce_scatter_block, data, result, part, type, op, MPI_COMM_WORLD);
    expect(result, rank * part, part, 0, size);
    for (int lopsided = 0; lopsided < 2; lopsided++) {
        int first = 0;
        for (int each = 0; each < size; each++) {
            counts[each] = !lopsided ? part - each * part / 8 : each == 1 ? count - 20 : each;
            if (each < rank) first += counts[each];
        }
        fill();
        CALL(Reduce_scatter, Ireduce_scatter, MPI_IN_PLACE, data, counts, type, op, MPI_COMM_WORLD);
        expect(data, first, counts[rank], 0, size);
    }
}

static void moves(void) {
    fill();
    CALL(Bcast, Ibcast, data, count, type, size / 2, MPI_COMM_WORLD);
    expect(data, 0, count, size / 2, size / 2 + 1);
    int part = count / size, counts[64], places[64];
    for (int each = 0; each < size; each++) counts[each] = part, places[each] = each * part;
    fill();
    CALL(Alltoallv, Ialltoallv, MPI_IN_PLACE, NULL, NULL, type, data, counts, places, type,
         MPI_COMM_WORLD);
    for (int each = 0; each < size; each++)
        expect(&data[(size_t)places[each] * stride], rank * part, part, each, each + 1);
}

static void crosses_between_groups(void) {
    MPI_Comm half, inter;
    int middle = (size + 1) / 2, upper = rank >= middle, own_rank, own_size;
    MPI_Comm_split(MPI_COMM_WORLD, upper, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, upper ? 0 : middle, 0, &inter);
    MPI_Comm_rank(half, &own_rank);
    MPI_Comm_size(half, &own_size);
    int low = upper ? 0 : middle, high = upper ? middle : size, part = count / own_size;
    int root = upper ? 0 : rank ? MPI_PROC_NULL : MPI_ROOT;
    fill();
    CALL(Reduce, Ireduce, data, result, count, type, op, root, inter);
    if (!rank) expect(result, 0, count, low, high);
    CALL(Reduce_scatter_block, Ireduce_scatter_block, data, result, part, type, op, inter);
    expect(result, own_rank * part, part, low, high);
    CALL(Allreduce, Iallreduce, data, result, count, type, op, inter);
    expect(result, 0, count, low, high);
    CALL(Bcast, Ibcast, data, count, type, root, inter);
    if (upper) expect(data, 0, count, 0, 1);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

/* Short ones that start later must not come between the passes on some ranks only. */
static void keeps_its_turn(void) {
    enum { LATER = 8 };
    MPI_Request requests[1 + LATER];
    int sums[LATER];
    fill();
    MPI_Iallreduce(data, result, count, type, op, MPI_COMM_WORLD, &requests[LATER]);
    for (int i = 0; i < LATER; i++) {
        sums[i] = i;
        MPI_Iallreduce(MPI_IN_PLACE, &sums[i], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[i]);
        for (int done, tests = 0; tests < 50 * rank; tests++)
            MPI_Request_get_status(requests[LATER], &done, MPI_STATUS_IGNORE);
    }
    MPI_Waitall(1 + LATER, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < LATER; i++) CHECK_EQUAL(sums[i], i * size);
    expect(result, 0, count, 0, size);
}

static void starts_again(void) {
#if MPI_VERSION >= 4
    MPI_Request request;
    MPI_Datatype copy;
    MPI_Type_dup(type, &copy);
    MPI_Allreduce_init(data, result, count, copy, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Type_free(&copy);
    for (int turn = 0; turn < 5; turn++) {
        fill();
        MPI_Start(&request);
        for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        expect(result, 0, count, 0, size);
    }
    MPI_Request_free(&request);
#endif
}

static void counts_that_disagree_are_found(void) {
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    int some = (1 + rank) * (8 << 20) / 8;
    for (int i = 0; i < 4; i++) MPI_Barrier(comm);
    CHECK_CLASS(MPI_Allreduce(data, result, some, MPI_INT64_T, MPI_SUM, comm), MPI_ERR_TRUNCATE);
    MPI_Comm_free(&comm);
}

static void run_all(void) {
    RUN(reduces);
    RUN(scatters_sums);
    RUN(moves);
}

int main(void) {
    test_start();
    MPI_Op own;
    MPI_Datatype spaced;
    MPI_Op_create(add, true, &own);
    MPI_Type_create_resized(MPI_INT64_T, 0, 2 * sizeof(int64_t), &spaced);
    MPI_Type_commit(&spaced);
    count = size == 2 ? LONGEST : LONG;
    data = test_allocate(2 * (size_t)count, sizeof *data);
    result = test_allocate(2 * (size_t)count, sizeof *result);
    type = spaced, stride = 2, op = own;
    fill();
    long before = peak_mib();
    run_all();
    count = LONG;
    form = NONBLOCKING, type = MPI_INT64_T, stride = 1;
    run_all();
    form = FORMS - 1, type = spaced, stride = 2, op = MPI_SUM;
    if (size > 1) RUN(crosses_between_groups);
    RUN(keeps_its_turn);
    RUN(starts_again);
    check_growth_mib(before, MOST_MIB);
    if (size == 2) RUN(counts_that_disagree_are_found);
    MPI_Op_free(&own);
    MPI_Type_free(&spaced);
    free(data);
    free(result);
    return test_finish();
}
