#include "scale/calls.h"

#include "base/memory.h"
#include "coll/coll.h"
#include "datatype/op.h"

#include <err.h>
#include <stdlib.h>

const char *const call_names[CALL_KINDS] = {"Barrier",        "Bcast",   "Reduce", "Allreduce",
                                            "Reduce_scatter", "Scan",    "Gather", "Scatter",
                                            "Allgather",      "Alltoall"};

static struct call {
    enum call_kind kind;
    int words, root;
    bool checked;
} call;

static uint64_t given_by(int rank, size_t index) {
    return ((uint64_t)rank + 1) * (2 * index + 1) + index;
}

/* Of the first ranks. */
static uint64_t sum_of(int ranks, size_t index) {
    return (uint64_t)ranks * ((uint64_t)ranks + 1) / 2 * (2 * index + 1) + ranks * index;
}

static uint64_t expected_at(int rank, size_t index) {
    size_t words = (size_t)call.words, own = rank * words + index % words;
    switch (call.kind) {
    case BCAST: return given_by(call.root, index);
    case REDUCE_SCATTER: return sum_of(job.size, own);
    case SCAN: return sum_of(rank + 1, index);
    case SCATTER: return given_by(call.root, own);
    case GATHER:
    case ALLGATHER: return given_by((int)(index / words), index % words);
    case ALLTOALL: return given_by((int)(index / words), own);
    default: return sum_of(job.size, index);
    }
}

static int make_call(struct comm *comm, uint64_t *given, uint64_t *taken) {
    struct datatype *type = DATATYPE(UINT64_T);
    int words = call.words, root = call.root;
    switch (call.kind) {
    case BARRIER: return coll_barrier(comm, COLL_NOW);
    case BCAST:
        return coll_bcast(comm->rank == root ? given : taken, words, type, root, comm, COLL_NOW);
    case REDUCE: return coll_reduce(given, taken, words, type, OP(SUM), root, comm, COLL_NOW);
    case ALLREDUCE: return coll_allreduce(given, taken, words, type, OP(SUM), comm, COLL_NOW);
    case REDUCE_SCATTER:
        return coll_reduce_scatter(given, taken, NULL, words, type, OP(SUM), comm, COLL_NOW);
    case SCAN: return coll_scan(SCAN_INCLUSIVE, given, taken, words, type, OP(SUM), comm, COLL_NOW);
    case GATHER:
        return coll_gather(ONE_BLOCK(given, words, type), EQUAL_BLOCKS(taken, words, type), root,
                           comm, COLL_NOW);
    case SCATTER:
        return coll_scatter(EQUAL_BLOCKS(given, words, type), ONE_BLOCK(taken, words, type), root,
                            comm, COLL_NOW);
    case ALLGATHER:
        return coll_allgather(ONE_BLOCK(given, words, type), EQUAL_BLOCKS(taken, words, type), comm,
                              COLL_NOW);
    default:
        return coll_alltoall(EQUAL_BLOCKS(given, words, type), EQUAL_BLOCKS(taken, words, type),
                             comm, COLL_NOW);
    }
}

/* How many blocks a rank gives, and how many it takes. */
static void count_blocks(int rank, size_t *given, size_t *taken) {
    enum call_kind kind = call.kind;
    bool is_root = rank == call.root;
    *given =
        kind == REDUCE_SCATTER || kind == ALLTOALL || (kind == SCATTER && is_root) ? job.size : 1;
    *taken = kind == ALLGATHER || kind == ALLTOALL || kind == GATHER ? job.size : 1;
    if (kind == BARRIER || (kind == BCAST && is_root) ||
        ((kind == REDUCE || kind == GATHER) && !is_root))
        *taken = 0;
}

static void run_on_rank(struct comm *comm) {
    size_t given_words, taken_words;
    count_blocks(comm->rank, &given_words, &taken_words);
    given_words *= (size_t)call.words;
    taken_words *= (size_t)call.words;
    uint64_t *given = must_allocate_bytes((given_words + taken_words + 1) * sizeof *given, "data");
    uint64_t *taken = given + given_words;
    for (size_t index = 0; call.checked && index <= given_words + taken_words; index++)
        given[index] = index < given_words ? given_by(comm->rank, index) : 0;
    if (make_call(comm, given, taken)) errx(1, "%s fails", call_names[call.kind]);
    for (size_t index = 0; call.checked && index <= taken_words; index++)
        if (taken[index] != (index < taken_words ? expected_at(comm->rank, index) : 0))
            errx(1, "%s of %d words on %d ranks: rank %d has a wrong word %zu",
                 call_names[call.kind], call.words, job.size, comm->rank, index);
    free(given);
}

/* Gathers and scatters steer by what they carry. */
struct outcome run_call(enum call_kind kind, int words, int root, bool checked) {
    call = (struct call){kind, words, root, checked || kind == GATHER || kind == SCATTER};
    return machine_run(run_on_rank, call.checked);
}
