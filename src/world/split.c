/* MPI_Comm_split: one allgather. The parts have no member in common, so they share one id. */
#include "base/error.h"
#include "base/memory.h"
#include "coll/coll.h"
#include "world/create.h"

#include <stdlib.h>

struct wish {
    uint64_t color, id;
    int key;
    int rank; /* In the old communicator; -1 to be left out. */
};

/* Up to this many wishes are kept on the stack and sorted by insertion. */
enum { FEW = 32 };

static int compare_wishes(const void *left, const void *right) {
    const struct wish *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

static void sort_wishes(struct wish *wishes, int count) {
    if (count > FEW) {
        qsort(wishes, (size_t)count, sizeof *wishes, compare_wishes);
        return;
    }
    for (int i = 1; i < count; i++) {
        struct wish wish = wishes[i];
        int place = i;
        for (; place > 0 && wishes[place - 1].key > wish.key; place--)
            wishes[place] = wishes[place - 1];
        wishes[place] = wish;
    }
}

/* The members of `whole` that chose this colour, in order. Reorders the wishes. */
static int select_part(struct group *whole, struct wish *wishes, uint64_t color,
                       process_id *members, struct group **part) {
    int size = 0;
    for (int i = 0; i < whole->roster.size; i++)
        if (wishes[i].rank >= 0 && wishes[i].color == color) wishes[size++] = wishes[i];
    sort_wishes(wishes, size);
    for (int i = 0; i < size; i++) members[i] = roster_process(&whole->roster, wishes[i].rank);
    return group_of_processes(members, size, whole->session, part);
}

/* `wishes` has room for both groups, and `members` for either. */
static int split(struct comm *comm, const struct wish *mine, struct wish *wishes,
                 process_id *members, struct comm **part) {
    bool inter = comm_is_inter(comm);
    struct wish *theirs = wishes + comm->size;
    int error =
        coll_allgather_bytes(mine, wishes, sizeof *mine, inter ? comm->local : comm, COLL_NOW);
    if (!error && inter) error = coll_allgather_bytes(mine, theirs, sizeof *mine, comm, COLL_NOW);
    if (error || mine->rank < 0) return error;

    uint64_t id = inter && !comm_is_first_group(comm) ? theirs->id : wishes->id;
    struct group *group = NULL, *remote = NULL;
    error = select_part(comm->group, wishes, mine->color, members, &group);
    if (!error && inter) error = select_part(comm->remote, theirs, mine->color, members, &remote);
    if (!error && remote != &group_empty)
        error = comm_new(group, remote, comm->errhandler, id, part);
    if (group) group_free(group);
    if (remote) group_free(remote);
    return error;
}

int comm_split_wide(struct comm *comm, bool join, uint64_t color, int key, struct comm **part) {
    struct wish mine = {color, comm_mint_id(), key, join ? comm->rank : -1};
    size_t count = (size_t)comm->size + (comm_is_inter(comm) ? (size_t)comm->addressable : 0);
    *part = NULL;
    if (count <= FEW) {
        struct wish wishes[FEW];
        process_id members[FEW];
        return split(comm, &mine, wishes, members, part);
    }
    struct wish *wishes = allocate_bytes(count * (sizeof *wishes + sizeof(process_id)), "colours");
    if (!wishes) return SL_ERR_NO_MEM;
    int error = split(comm, &mine, wishes, (process_id *)(wishes + count), part);
    free(wishes);
    return error;
}

int comm_split(struct comm *comm, int color, int key, struct comm **part) {
    if (color < 0 && color != SL_UNDEFINED)
        return FAIL(SL_ERR_ARG, "color is %d; it must be MPI_UNDEFINED or not negative", color);
    return comm_split_wide(comm, color != SL_UNDEFINED, (uint64_t)color, key, part);
}
