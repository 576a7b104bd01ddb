/* Comparing groups and making one from others, each in time linear in their sizes. */
#include "base/error.h"
#include "base/memory.h"
#include "comm/group.h"

#include <stdlib.h>

static int check_rank(const struct group *group, int64_t rank) {
    if (rank >= 0 && rank < group->roster.size) return SL_SUCCESS;
    return FAIL(SL_ERR_RANK, "rank %lld is not in the group, which has %d members numbered from 0",
                (long long)rank, group->roster.size);
}

int group_translate_ranks(struct group *from, int count, const int *ranks, struct group *to,
                          int *translated) {
    int error = SL_SUCCESS;
    for (int i = 0; i < count && !error; i++) {
        if (ranks[i] == SL_PROC_NULL)
            translated[i] = SL_PROC_NULL;
        else if (!(error = check_rank(from, ranks[i])))
            translated[i] = group_rank_of(to, roster_process(&from->roster, ranks[i]));
    }
    return error;
}

static bool has_member(struct group *group, const struct group *other, int rank) {
    return group_rank_of(group, roster_process(&other->roster, rank)) != SL_UNDEFINED;
}

int group_count_shared(const struct group *first, struct group *second) {
    int shared = 0, last = first->roster.size - 1;
    /* A range that has three of another's members like these has them all. */
    if (last > 0 && !first->roster.members && !second->roster.members &&
        has_member(second, first, 0) && has_member(second, first, 1) &&
        has_member(second, first, last))
        return first->roster.size;
    for (int rank = 0; rank < first->roster.size; rank++) shared += has_member(second, first, rank);
    return shared;
}

int group_require_subset(const struct group *part, struct group *whole, const char *what) {
    int outside = part->roster.size - group_count_shared(part, whole);
    if (!outside) return SL_SUCCESS;
    return FAIL(SL_ERR_GROUP, "%d of the group's %d members %s", outside, part->roster.size, what);
}

int group_compare(struct group *first, struct group *second, int *result) {
    int size = first->roster.size;
    if (size != second->roster.size) {
        *result = SL_UNEQUAL;
        return SL_SUCCESS;
    }
    int same = first == second ? size : 0;
    while (same < size &&
           roster_process(&first->roster, same) == roster_process(&second->roster, same))
        same++;
    if (same == size)
        *result = SL_IDENT;
    else
        *result = group_count_shared(first, second) == size ? SL_SIMILAR : SL_UNEQUAL;
    return SL_SUCCESS;
}

/* The members of `prefix`, then those of `source` that are inside or outside `filter`. */
static int combine(const struct group *prefix, const struct group *source, struct group *filter,
                   bool inside, struct group **result) {
    process_id *members = allocate((size_t)prefix->roster.size + (size_t)source->roster.size,
                                   sizeof *members, "group members");
    if (!members) return SL_ERR_NO_MEM;
    int size = 0;
    for (int rank = 0; rank < prefix->roster.size; rank++)
        members[size++] = roster_process(&prefix->roster, rank);
    for (int rank = 0; rank < source->roster.size; rank++) {
        process_id process = roster_process(&source->roster, rank);
        if ((group_rank_of(filter, process) != SL_UNDEFINED) == inside) members[size++] = process;
    }
    struct session *session = prefix->session ? prefix->session : source->session;
    int error = group_of_processes(members, size, session, result);
    free(members);
    return error;
}

int group_union(struct group *first, struct group *second, struct group **result) {
    return combine(first, second, first, false, result);
}

int group_intersection(struct group *first, struct group *second, struct group **result) {
    return combine(&group_empty, first, second, true, result);
}

int group_difference(struct group *first, struct group *second, struct group **result) {
    return combine(&group_empty, first, second, false, result);
}

/* Ranks picked from a group, each at most once. */
struct selection {
    const struct group *group;
    process_id *members;
    bool *picked;
    int size;
};

static int selection_begin(struct selection *selection, const struct group *group) {
    size_t size = (size_t)group->roster.size;
    *selection = (struct selection){.group = group,
                                    .members = allocate(size, sizeof(process_id), "group members"),
                                    .picked = allocate(size, sizeof(bool), "group members")};
    return selection->members && selection->picked ? SL_SUCCESS : SL_ERR_NO_MEM;
}

static int pick(struct selection *selection, int64_t rank) {
    int error = check_rank(selection->group, rank);
    if (error) return error;
    if (selection->picked[rank])
        return FAIL(SL_ERR_RANK, "rank %d is named twice; ranks must be distinct", (int)rank);
    selection->picked[rank] = true;
    selection->members[selection->size++] = roster_process(&selection->group->roster, (int)rank);
    return SL_SUCCESS;
}

static int pick_range(struct selection *selection, const int range[3]) {
    int first = range[0], last = range[1], stride = range[2];
    if (!stride || (stride > 0 ? first > last : first < last))
        return FAIL(SL_ERR_ARG, "a stride of %d does not lead from rank %d to rank %d", stride,
                    first, last);
    int error = SL_SUCCESS;
    for (int64_t rank = first; !error && (stride > 0 ? rank <= last : rank >= last); rank += stride)
        error = pick(selection, rank);
    return error;
}

static int selection_end(struct selection *selection, int error, enum group_selection which,
                         struct group **result) {
    const struct group *group = selection->group;
    if (!error && which == GROUP_EXCLUDE) {
        selection->size = 0;
        for (int rank = 0; rank < group->roster.size; rank++)
            if (!selection->picked[rank])
                selection->members[selection->size++] = roster_process(&group->roster, rank);
    }
    if (!error)
        error = group_of_processes(selection->members, selection->size, group->session, result);
    free(selection->members);
    free(selection->picked);
    return error;
}

int group_select_ranks(const struct group *group, int count, const int *ranks,
                       enum group_selection which, struct group **result) {
    struct selection selection;
    int error = selection_begin(&selection, group);
    for (int i = 0; i < count && !error; i++) error = pick(&selection, ranks[i]);
    return selection_end(&selection, error, which, result);
}

int group_select_ranges(const struct group *group, int count, int ranges[][3],
                        enum group_selection which, struct group **result) {
    const int *only = (const int *)ranges;
    if (count == 1 && which == GROUP_INCLUDE && only[0] >= 0 && only[0] <= only[1] &&
        only[1] < group->roster.size && only[2] > 0)
        return group_slice(group, only[0], only[2], (only[1] - only[0]) / only[2] + 1, result);
    struct selection selection;
    int error = selection_begin(&selection, group);
    for (int i = 0; i < count && !error; i++) error = pick_range(&selection, ranges[i]);
    return selection_end(&selection, error, which, result);
}
