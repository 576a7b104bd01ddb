/* Groups: ordered sets of processes. They never change, so communicators share them. */
#pragma once

#include "base/object.h"
#include "engine/roster.h"

struct group {
    struct object object;
    int rank; /* This process's, or SL_UNDEFINED. */
    struct roster roster;
    struct session *session;   /* Whence it derives, or NULL. Holds a reference. */
    struct group_index *index; /* From process to rank; made on first need. */
};

extern INTERNAL struct group group_empty;
#define EMPTY_GROUP (&group_empty)

/* Each gives a new reference; a group with no members is `group_empty`. */
int group_of_processes(const process_id *members, int size, struct session *session,
                       struct group **group);
int group_of_range(process_id first, int64_t stride, int size, struct session *session,
                   struct group **group);

/* The members from rank `first` on, `stride` apart. It takes constant time if the whole is a range.
 */
int group_slice(const struct group *whole, int first, int stride, int size, struct group **slice);

/* The process's rank, or SL_UNDEFINED, in constant time. */
int group_rank_of(struct group *group, process_id process);

/* How many members of `first` are in `second`. */
int group_count_shared(const struct group *first, struct group *second);
int group_require_subset(const struct group *part, struct group *whole, const char *what);

static inline struct group *group_retain(struct group *group) {
    object_retain(&group->object);
    return group;
}

int group_free(struct group *group);

/* These check their ranks. SL_PROC_NULL translates to itself. */
int group_translate_ranks(struct group *from, int count, const int *ranks, struct group *to,
                          int *translated);
int group_compare(struct group *first, struct group *second, int *result);
int group_union(struct group *first, struct group *second, struct group **result);
int group_intersection(struct group *first, struct group *second, struct group **result);
int group_difference(struct group *first, struct group *second, struct group **result);

enum group_selection { GROUP_INCLUDE, GROUP_EXCLUDE };

int group_select_ranks(const struct group *group, int count, const int *ranks,
                       enum group_selection which, struct group **result);
int group_select_ranges(const struct group *group, int count, int ranges[][3],
                        enum group_selection which, struct group **result);
