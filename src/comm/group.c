/* Making groups, and finding a process in one. group_sets.c has the set operations. */
#include "comm/group.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "comm/session.h"

#include <stdlib.h>

/* Open addressing, at most half full. A slot holds a rank plus one, or 0. */
struct group_index {
    int bits; /* Of a place in `slots`. */
    int slots[];
};

struct group group_empty = {.object = OBJECT_PREDEFINED(OBJECT_GROUP, 0x109), .rank = SL_UNDEFINED};

static void destroy(struct object *object) {
    struct group *group = (struct group *)object;
    roster_destroy(&group->roster);
    if (group->session) object_release(&group->session->object);
    free(group->index);
    object_delete(object);
}

static int rank_by_stride(const struct roster *roster, process_id process) {
    int64_t distance = (int64_t)(process - roster->first);
    if (!distance) return roster->size ? 0 : SL_UNDEFINED;
    if (roster->size < 2 || distance == INT64_MIN || distance % roster->stride) return SL_UNDEFINED;
    int64_t rank = distance / roster->stride;
    return rank > 0 && rank < roster->size ? (int)rank : SL_UNDEFINED;
}

static int rank_by_search(const struct roster *roster, process_id process) {
    if (!roster->members) return rank_by_stride(roster, process);
    for (int rank = 0; rank < roster->size; rank++)
        if (roster->members[rank] == process) return rank;
    return SL_UNDEFINED;
}

/* Takes over the roster. */
static int group_of_roster(struct roster *roster, struct session *session, struct group **group) {
    struct group *made = object_new(sizeof *made, OBJECT_GROUP, destroy);
    if (!made) {
        roster_destroy(roster);
        return SL_ERR_NO_MEM;
    }
    made->roster = *roster;
    made->rank = rank_by_search(roster, process_of(job.id, job.rank));
    made->session = session;
    if (session) object_retain(&session->object);
    *group = made;
    return SL_SUCCESS;
}

int group_of_processes(const process_id *members, int size, struct session *session,
                       struct group **group) {
    if (!size) {
        *group = group_retain(&group_empty);
        return SL_SUCCESS;
    }
    struct roster roster;
    int error = roster_init(&roster, members, size);
    return error ? error : group_of_roster(&roster, session, group);
}

int group_of_range(process_id first, int64_t stride, int size, struct session *session,
                   struct group **group) {
    if (!size) return group_of_processes(NULL, 0, session, group);
    struct roster roster = roster_of_range(first, size > 1 ? stride : 1, size);
    return group_of_roster(&roster, session, group);
}

int group_slice(const struct group *whole, int first, int stride, int size, struct group **slice) {
    const struct roster *roster = &whole->roster;
    if (!roster->members)
        return group_of_range(roster_process(roster, first), stride * roster->stride, size,
                              whole->session, slice);
    process_id *members = allocate((size_t)size, sizeof *members, "group members");
    if (!members) return SL_ERR_NO_MEM;
    for (int rank = 0; rank < size; rank++) members[rank] = roster->members[first + rank * stride];
    int error = group_of_processes(members, size, whole->session, slice);
    free(members);
    return error;
}

/* The process's slot, or the empty one where it would go. */
static int *slot_of(struct group_index *index, const struct roster *roster, process_id process) {
    size_t place = hash_bits(process, index->bits), mask = ((size_t)1 << index->bits) - 1;
    while (index->slots[place] && roster->members[index->slots[place] - 1] != process)
        place = (place + 1) & mask;
    return &index->slots[place];
}

static struct group_index *make_index(const struct roster *roster) {
    int bits = 65 - __builtin_clzll((uint64_t)roster->size);
    struct group_index *index = calloc(1, sizeof *index + (sizeof(int) << bits));
    if (!index) return NULL;
    index->bits = bits;
    for (int rank = 0; rank < roster->size; rank++)
        *slot_of(index, roster, roster->members[rank]) = rank + 1;
    return index;
}

int group_rank_of(struct group *group, process_id process) {
    if (group->roster.members && !group->index) group->index = make_index(&group->roster);
    if (!group->index) return rank_by_search(&group->roster, process);
    int slot = *slot_of(group->index, &group->roster, process);
    return slot ? slot - 1 : SL_UNDEFINED;
}

int group_free(struct group *group) {
    object_release(&group->object);
    return SL_SUCCESS;
}
