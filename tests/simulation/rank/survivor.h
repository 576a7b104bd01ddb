/* A random program whose ranks may die at any moment. Whatever succeeds has to be right, and the
 * survivors have to come to the same decisions. Real jobs run it too. */
#pragma once

#include "simulation/rank/collectives.h"

#include <mpi-ext.h>

static struct {
    MPI_Comm comm;
    int me, members, most_bytes;
    uint64_t history; /* Sums up all that has been agreed. */
    const char *file; /* Or NULL. */
} crew;

static int expect_only_deaths(int code) {
    int class = error_class(code);
    if (class != MPIX_ERR_PROC_FAILED && class != MPIX_ERR_REVOKED) CHECK_EQUAL(class, MPI_SUCCESS);
    return code;
}

static int draw_count(void) {
    return 1 + random_below(&shared, (crew.most_bytes / 8 >> 2 * random_below(&shared, 4)) + 1);
}

static uint64_t *filled(int count, uint64_t salt) {
    uint64_t *values = test_allocate(count, sizeof *values);
    for (int i = 0; i < count; i++) values[i] = salt * 1000003 + (uint64_t)i;
    return values;
}

static void check_filled(const uint64_t *values, int count, uint64_t salt) {
    for (int i = 0; i < count; i++) CHECK_EQUAL(values[i], salt * 1000003 + (uint64_t)i);
}

static int try_collectives(MPI_Comm comm) {
    struct collective calls[3];
    int count = 1 + random_below(&shared, LENGTH(calls)), error = 0;
    for (int i = 0; i < count; i++)
        collective_start(&calls[i], comm, crew.most_bytes, random_below(&shared, 2));
    for (struct collective *call = calls; call < calls + count; call++) {
        if (!call->error) call->error = MPI_Wait(&call->request, MPI_STATUS_IGNORE);
        error |= expect_only_deaths(call->error);
        collective_end(call);
    }
    return error;
}

static int receive_somehow(uint64_t *room, int count, int source, int tag) {
    MPI_Request request;
    MPI_Message message;
    int way = random_below(&own, 4), error;
    if (random_below(&own, 2)) source = MPI_ANY_SOURCE;
    if (way == 0 && (error = MPI_Probe(source, tag, crew.comm, MPI_STATUS_IGNORE))) return error;
    if (way <= 1)
        return MPI_Recv(room, count, MPI_UINT64_T, source, tag, crew.comm, MPI_STATUS_IGNORE);
    if (way == 2) {
        error = MPI_Mprobe(source, tag, crew.comm, &message, MPI_STATUS_IGNORE);
        return error ? error : MPI_Mrecv(room, count, MPI_UINT64_T, &message, MPI_STATUS_IGNORE);
    }
    error = MPI_Irecv(room, count, MPI_UINT64_T, source, tag, crew.comm, &request);
    if (!error) error = MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (error_class(error) != MPIX_ERR_PROC_FAILED_PENDING) return error;
    MPI_Cancel(&request);
    expect_only_deaths(MPI_Wait(&request, MPI_STATUS_IGNORE));
    return MPIX_ERR_PROC_FAILED;
}

static int try_messages(void) {
    MPI_Request sends[20];
    int count = draw_count(), messages = 1 + random_below(&shared, LENGTH(sends)), error = 0,
        shift = random_below(&shared, crew.members), tag = random_below(&shared, 1 << 20), sent = 0,
        from = (crew.me + crew.members - shift) % crew.members;
    uint64_t *data = filled(count, (uint64_t)crew.me + (uint64_t)tag);
    for (; sent < messages && !error; sent += !error)
        error = (random_below(&own, 4) ? MPI_Isend : MPI_Issend)(
            data, count, MPI_UINT64_T, (crew.me + shift) % crew.members, tag + sent, crew.comm,
            &sends[sent]);
    for (int i = messages - 1; i >= 0 && !error; i--) {
        uint64_t *room = test_allocate(count, sizeof *room);
        error = receive_somehow(room, count, from, tag + i);
        if (!error) check_filled(room, count, (uint64_t)from + (uint64_t)tag);
        free(room);
    }
    if (expect_only_deaths(error)) MPIX_Comm_revoke(crew.comm);
    for (int i = 0; i < sent; i++)
        error |= expect_only_deaths(MPI_Wait(&sends[i], MPI_STATUS_IGNORE));
    free(data);
    return error;
}

static int try_new_communicator(void) {
    MPI_Comm copy;
    int error = random_below(&shared, 2) ? MPI_Comm_dup(crew.comm, &copy)
                                         : MPI_Comm_split(crew.comm, 0, -crew.me, &copy);
    if (expect_only_deaths(error)) return error;
    error = try_collectives(copy);
    MPI_Comm_free(&copy);
    return error;
}

/* Each rank writes all of a target's values alike under a lock, so they never differ. */
static int try_locks(MPI_Win window, int count, uint64_t *values) {
    int target = random_below(&own, crew.members);
    int error = MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
    if (!error)
        error = MPI_Get(values, count, MPI_UINT64_T, target, 0, count, MPI_UINT64_T, window);
    if (!error) error = MPI_Win_flush(target, window);
    for (int i = 0; !error && i < count; i++) CHECK_EQUAL(values[i] - (uint64_t)i, values[0]);
    for (int i = 0; i < count; i++) values[i] = 1;
    if (!error)
        error = MPI_Accumulate(values, count, MPI_UINT64_T, target, 0, count, MPI_UINT64_T, MPI_SUM,
                               window);
    return expect_only_deaths(error) | expect_only_deaths(MPI_Win_unlock(target, window));
}

static int try_window(void) {
    MPI_Win window;
    int count = draw_count(), allocates = random_below(&shared, 2);
    uint64_t *values = filled(count, (uint64_t)crew.me), *memory = NULL;
    MPI_Aint bytes = count * (MPI_Aint)sizeof *memory;
    int error = allocates ? MPI_Win_allocate(bytes, 8, MPI_INFO_NULL, crew.comm, &memory, &window)
                          : MPI_Win_create(memory = filled(count, 0), bytes, 8, MPI_INFO_NULL,
                                           crew.comm, &window);
    if (!expect_only_deaths(error)) {
        MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
        error = MPI_Win_fence(0, window);
        if (!error)
            error = MPI_Put(values, count, MPI_UINT64_T, (crew.me + 1) % crew.members, 0, count,
                            MPI_UINT64_T, window);
        if (!error) error = MPI_Win_fence(0, window);
        if (!error)
            check_filled(memory, count, (uint64_t)((crew.me + crew.members - 1) % crew.members));
        if (!error) error = MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
        for (int i = 0; i < 4 && !error; i++) error = try_locks(window, count, values);
        expect_only_deaths(error);
        CHECK_EQUAL(MPI_Win_free(&window), MPI_SUCCESS);
    }
    if (!allocates) free(memory);
    free(values);
    return error;
}

static int try_file(void) {
    MPI_File file;
    MPI_Info hints;
    int count = draw_count(), next = (crew.me + 1) % crew.members;
    uint64_t salt = random_next(&shared) >> 32;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "romio_cb_write", "enable");
    int error = MPI_File_open(crew.comm, crew.file, MPI_MODE_CREATE | MPI_MODE_RDWR, hints, &file);
    MPI_Info_free(&hints);
    if (expect_only_deaths(error)) return error;
    uint64_t *values = filled(count, salt + (uint64_t)crew.me);
    error = MPI_File_write_ordered(file, values, count, MPI_UINT64_T, MPI_STATUS_IGNORE);
    if (!error) error = MPI_Barrier(crew.comm);
    if (!error)
        error = MPI_File_read_at_all(file, (MPI_Offset)8 * next * count, values, count,
                                     MPI_UINT64_T, MPI_STATUS_IGNORE);
    if (!error) check_filled(values, count, salt + (uint64_t)next);
    if (!error) error = MPI_File_write_shared(file, values, 1, MPI_UINT64_T, MPI_STATUS_IGNORE);
    free(values);
    return expect_only_deaths(error) | expect_only_deaths(MPI_File_close(&file));
}

static int try_comparing_histories(void) {
    uint64_t most[] = {crew.history, ~crew.history};
    int error = MPI_Allreduce(MPI_IN_PLACE, most, 2, MPI_UINT64_T, MPI_MAX, crew.comm);
    if (!expect_only_deaths(error)) CHECK_EQUAL(most[0], ~most[1]);
    return error;
}

static int try_something(void) {
    switch (random_below(&shared, 8)) {
    case 0: return try_new_communicator();
    case 1: return try_window();
    case 2: return crew.file ? try_file() : try_window();
    case 3:
    case 4: return try_messages();
    default: return try_collectives(crew.comm);
    }
}

static void join_crew(MPI_Comm comm) {
    crew.comm = comm;
    MPI_Comm_rank(comm, &crew.me);
    MPI_Comm_size(comm, &crew.members);
}

/* One member's bit is clear in each round, so a decision shows whose ballots it has. */
static bool all_went_well(bool went_well, int round) {
    int flag = ~(1 << (1 + rank % 30)) - !went_well, failed;
    MPI_Request request;
    MPI_Group dead;
    int error = round % 2 ? MPIX_Comm_agree(crew.comm, &flag)
                          : MPIX_Comm_iagree(crew.comm, &flag, &request);
    if (round % 2 == 0) error = MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(!(flag >> (1 + rank % 30) & 1) && (went_well || !(flag & 1)));
    MPIX_Comm_get_failed(crew.comm, &dead);
    MPI_Group_size(dead, &failed);
    MPI_Group_free(&dead);
    CHECK(!expect_only_deaths(error) || failed);
    crew.history = crew.history * 31 + (uint32_t)flag + (uint64_t)error_class(error);
    return !error && flag & 1;
}

/* Returns how many ranks were left, once `more` has been false in any of them. */
static int work_and_survive(uint64_t seed, int most_bytes, const char *file,
                            bool (*more)(int round)) {
    MPI_Comm next;
    crew.most_bytes = most_bytes;
    crew.file = file;
    own = seed + (uint64_t)rank;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Op_create(compose_all, false, &compose_op);
    MPIX_Comm_shrink(MPI_COMM_WORLD, &next);
    join_crew(next);
    for (int round = 0, goes_on = true; goes_on; round++) {
        shared = seed * 1000 + (uint64_t)round;
        int error = try_comparing_histories();
        for (int i = 0; i < 3 && !error; i++) error = try_something();
        if (error) MPIX_Comm_revoke(crew.comm);
        if (all_went_well(!error, round)) {
            goes_on = more(round);
            MPIX_Comm_agree(crew.comm, &goes_on);
            continue;
        }
        CHECK_EQUAL(MPIX_Comm_shrink(crew.comm, &next), MPI_SUCCESS);
        MPI_Comm_free(&crew.comm);
        int before = crew.members;
        join_crew(next);
        CHECK(crew.members < before);
    }
    MPI_Comm_free(&crew.comm);
    MPI_Op_free(&compose_op);
    return crew.members;
}
