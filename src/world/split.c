/* MPI_Comm_split: one allgather. The parts have no member in common, so they share one id. */
#include "base/error.h"
#include "base/memory.h"
#include "coll/coll.h"
#include "world/create.h"

#include <stdlib.h>

struct split_entry {
    uint64_t color, id;
    int key;
    int rank; /* In the old communicator; -1 to be left out. */
};

static int compare_entries(const void *left, const void *right) {
    const struct split_entry *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

/* The members of `whole` that chose this colour, in order. Reorders the entries. */
static int select_part(struct group *whole, struct split_entry *entries, uint64_t color,
                       process_id *members, struct group **part) {
    int size = 0;
    for (int i = 0; i < whole->roster.size; i++)
        if (entries[i].rank >= 0 && entries[i].color == color) entries[size++] = entries[i];
    qsort(entries, (size_t)size, sizeof *entries, compare_entries);
    for (int i = 0; i < size; i++) members[i] = roster_process(&whole->roster, entries[i].rank);
    return group_of_processes(members, size, whole->session, part);
}

/* `entries` has room for both groups, and `members` for either. */
static int split(struct comm *comm, const struct split_entry *mine, struct split_entry *entries,
                 process_id *members, struct comm **part) {
    bool inter = comm_is_inter(comm);
    struct split_entry *theirs = entries + comm->size;
    int error =
        coll_allgather_bytes(mine, entries, sizeof *mine, inter ? comm->local : comm, COLL_NOW);
    if (!error && inter) error = coll_allgather_bytes(mine, theirs, sizeof *mine, comm, COLL_NOW);
    if (error || mine->rank < 0) return error;

    uint64_t id = inter && !comm_is_first_group(comm) ? theirs->id : entries->id;
    struct group *group = NULL, *remote = NULL;
    error = select_part(comm->group, entries, mine->color, members, &group);
    if (!error && inter) error = select_part(comm->remote, theirs, mine->color, members, &remote);
    if (!error && remote != &group_empty)
        error = comm_new(group, remote, comm->errhandler, id, part);
    if (group) group_free(group);
    if (remote) group_free(remote);
    return error;
}

int comm_split_wide(struct comm *comm, bool join, uint64_t color, int key, struct comm **part) {
    struct split_entry mine = {color, comm_mint_id(), key, join ? comm->rank : -1};
    size_t count = (size_t)comm->size + (comm_is_inter(comm) ? (size_t)comm->addressable : 0);
    *part = NULL;
    struct split_entry *entries =
        allocate_bytes(count * (sizeof *entries + sizeof(process_id)), "colours");
    if (!entries) return SL_ERR_NO_MEM;
    int error = split(comm, &mine, entries, (process_id *)(entries + count), part);
    free(entries);
    return error;
}

int comm_split(struct comm *comm, int color, int key, struct comm **part) {
    if (color < 0 && color != SL_UNDEFINED)
        return FAIL(SL_ERR_ARG, "color is %d; it must be MPI_UNDEFINED or not negative", color);
    return comm_split_wide(comm, color != SL_UNDEFINED, (uint64_t)color, key, part);
}
