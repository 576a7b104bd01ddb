/* The large-count one-sided calls, on windows whose displacement unit needs more than 32 bits. */
/* test: ranks=2 needs=4.0 skip=budget,tcp,hosts */
#include "counts.h"

#define UNIT (FOUR_BILLION + 4)
#define WORLD MPI_COMM_WORLD

static MPI_Win window;

static void fetch_and_take(int first) {
    int in[COUNT];
    MPI_Win_flush_all(window);
    WIDE(MPI_Get_c(in, count, MPI_INT, !rank, 0, COUNT, MPI_INT, window));
    MPI_Win_flush_local_all(window);
    take_block(in, first);
}

static void use_and_free_window(void) {
    int other = !rank, out[COUNT] = {1, 2}, tens[COUNT] = {10, 10}, in[COUNT];
    MPI_Request request;
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, window);
    CHECK_CLASS(MPI_Put_c(out, COUNT, MPI_INT, other, 1, COUNT, MPI_INT, window),
                MPI_ERR_RMA_RANGE);
    WIDE(MPI_Put_c(out, count, MPI_INT, other, 0, count, MPI_INT, window));
    fetch_and_take(1);
    WIDE(MPI_Accumulate_c(tens, count, MPI_INT, other, 0, count, MPI_INT, MPI_SUM, window));
    WIDE(MPI_Raccumulate_c(tens, count, MPI_INT, other, 0, count, MPI_INT, MPI_SUM, window,
                           &request));
    await(&request);
    WIDE(MPI_Get_accumulate_c(tens, COUNT, MPI_INT, in, count, MPI_INT, other, 0, COUNT, MPI_INT,
                              MPI_SUM, window));
    MPI_Win_flush(other, window);
    take_block(in, 21);
    WIDE(MPI_Rget_accumulate_c(tens, COUNT, MPI_INT, in, COUNT, MPI_INT, other, 0, count, MPI_INT,
                               MPI_SUM, window, &request));
    await(&request);
    take_block(in, 31);
    fetch_and_take(41);
    WIDE(MPI_Rput_c(out, count, MPI_INT, other, 0, count, MPI_INT, window, &request));
    await(&request);
    MPI_Win_flush(other, window);
    WIDE(MPI_Rget_c(in, count, MPI_INT, other, 0, count, MPI_INT, window, &request));
    await(&request);
    take_block(in, 1);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static void on_the_programs_memory(void) {
    int memory[2 * COUNT];
    MPI_Win_create_c(memory, sizeof memory, UNIT, MPI_INFO_NULL, WORLD, &window);
    use_and_free_window();
}

static void on_allocated_memory(void) {
    int *memory;
    MPI_Win_allocate_c(2 * sizeof(int[COUNT]), UNIT, MPI_INFO_NULL, WORLD, &memory, &window);
    use_and_free_window();
}

static void on_shared_memory(void) {
    int *memory, *theirs;
    MPI_Aint bytes, unit;
    MPI_Win_allocate_shared_c(2 * sizeof(int[COUNT]), UNIT, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_shared_query_c(window, !rank, &bytes, &unit, &theirs);
    CHECK(bytes == 2 * sizeof(int[COUNT]) && unit == UNIT);
    MPI_Win_lock_all(0, window);
    memory[COUNT] = 50 + rank;
    MPI_Win_sync(window);
    MPI_Barrier(WORLD);
    MPI_Win_sync(window);
    CHECK_EQUAL(theirs[COUNT], 50 + !rank);
    MPI_Win_unlock_all(window);
    use_and_free_window();
}

int main(void) {
    start_returning_errors();
    RUN(on_the_programs_memory);
    RUN(on_allocated_memory);
    RUN(on_shared_memory);
    return test_finish();
}
