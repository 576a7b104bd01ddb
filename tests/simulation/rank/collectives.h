/* Random collectives, each checked against what plain loops would give. */
#pragma once

#include "mpi/p2p/random_traffic.h"

enum collective_kind {
    BROADCAST,
    REDUCE,
    ALLREDUCE,
    REDUCE_SCATTER,
    SCAN,
    GATHER,
    SCATTER,
    ALLGATHER,
    ALLTOALL,
    COLLECTIVE_KINDS
};

struct collective {
    enum collective_kind kind;
    int members, me, root, count, error;
    bool ordered;
    uint64_t salt, *given, *taken; /* Each has `count` values for every member. */
    MPI_Request request;
};

static MPI_Op compose_op;

/* The halves of a value are the factor and the term of a map x -> a * x + b. Composing them is
 * associative and shows the order of the operands. */
static uint64_t compose(uint64_t first, uint64_t second) {
    uint64_t factor = second >> 32;
    return (first >> 32) * factor << 32 | (uint32_t)(first * factor + second);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the standard gives this signature.
static void compose_all(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)type;
    uint64_t *first = in, *second = inout;
    for (int i = 0; i < *count; i++) second[i] = compose(first[i], second[i]);
}

static uint64_t given_by(const struct collective *call, int member, int index) {
    return (call->salt + (uint64_t)member * 1000003 + (uint64_t)index) * 0x9e3779b97f4a7c15 |
           1ULL << 32;
}

static uint64_t reduced(const struct collective *call, int members, int index) {
    uint64_t value = given_by(call, 0, index);
    for (int member = 1; member < members; member++)
        value = call->ordered ? compose(value, given_by(call, member, index))
                              : value + given_by(call, member, index);
    return value;
}

/* 0 where the call must write nothing. */
static uint64_t expected_at(const struct collective *call, int block, int index) {
    int own_part = call->me * call->count + index;
    bool is_root = call->me == call->root;
    switch (call->kind) {
    case GATHER: return is_root ? given_by(call, block, index) : 0;
    case ALLGATHER: return given_by(call, block, index);
    case ALLTOALL: return given_by(call, block, own_part);
    case BROADCAST: return block || is_root ? 0 : given_by(call, call->root, index);
    case SCATTER: return block ? 0 : given_by(call, call->root, own_part);
    case REDUCE: return block || !is_root ? 0 : reduced(call, call->members, index);
    case ALLREDUCE: return block ? 0 : reduced(call, call->members, index);
    case REDUCE_SCATTER: return block ? 0 : reduced(call, call->members, own_part);
    default: return block ? 0 : reduced(call, call->me + 1, index);
    }
}

#define EITHER(blocking_call, nonblocking_call, ...) \
    call->error =                                    \
        (blocking ? blocking_call(__VA_ARGS__) : nonblocking_call(__VA_ARGS__, &call->request))

static void make_call(struct collective *call, MPI_Comm comm, bool blocking) {
    MPI_Datatype type = MPI_UINT64_T;
    MPI_Op op = call->ordered ? compose_op : MPI_SUM;
    uint64_t *in = call->given, *out = call->taken;
    int n = call->count, root = call->root;
    switch (call->kind) {
    case BROADCAST:
        EITHER(MPI_Bcast, MPI_Ibcast, call->me == root ? in : out, n, type, root, comm);
        break;
    case REDUCE: EITHER(MPI_Reduce, MPI_Ireduce, in, out, n, type, op, root, comm); break;
    case ALLREDUCE: EITHER(MPI_Allreduce, MPI_Iallreduce, in, out, n, type, op, comm); break;
    case REDUCE_SCATTER:
        EITHER(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, in, out, n, type, op, comm);
        break;
    case SCAN: EITHER(MPI_Scan, MPI_Iscan, in, out, n, type, op, comm); break;
    case GATHER: EITHER(MPI_Gather, MPI_Igather, in, n, type, out, n, type, root, comm); break;
    case SCATTER: EITHER(MPI_Scatter, MPI_Iscatter, in, n, type, out, n, type, root, comm); break;
    case ALLGATHER: EITHER(MPI_Allgather, MPI_Iallgather, in, n, type, out, n, type, comm); break;
    default: EITHER(MPI_Alltoall, MPI_Ialltoall, in, n, type, out, n, type, comm);
    }
}

/* Every rank of the job draws the same numbers, whichever communicator it has. */
static void collective_start(struct collective *call, MPI_Comm comm, int most_bytes,
                             bool blocking) {
    *call = (struct collective){.request = MPI_REQUEST_NULL};
    MPI_Comm_size(comm, &call->members);
    MPI_Comm_rank(comm, &call->me);
    call->kind = random_below(&shared, COLLECTIVE_KINDS);
    call->root = random_below(&shared, call->members);
    call->count = random_below(&shared, (most_bytes / 8 >> 2 * random_below(&shared, 6)) + 2);
    call->ordered = random_below(&shared, 2);
    call->salt = random_next(&shared);
    int values = call->members * call->count;
    call->given = test_allocate(values, sizeof(uint64_t));
    call->taken = test_allocate(values + 1, sizeof(uint64_t));
    for (int i = 0; i < values; i++) call->given[i] = given_by(call, call->me, i);
    make_call(call, comm, blocking);
}

static void collective_end(struct collective *call) {
    const uint64_t *taken = call->taken;
    for (int block = 0; !call->error && block < call->members; block++)
        for (int i = 0; i < call->count; i++) CHECK_EQUAL(*taken++, expected_at(call, block, i));
    CHECK_EQUAL(*taken * !call->error, 0);
    free(call->given);
    free(call->taken);
}

static inline void collective_finish(struct collective *call) {
    finish_somehow(&call->request, MPI_STATUS_IGNORE);
    collective_end(call);
}
