/* Info objects: ordered pairs of strings. They work before MPI_Init. Where an info is only read
 * for hints, NULL stands for an empty one. */
#pragma once

#include "base/indexed_list.h"
#include "base/object.h"
#include "memory/gpu.h"

struct info {
    struct object object;
    struct indexed_list entries; /* In the order in which they were first set. */
    void *by_key;                /* A search tree. */
};

/* MPI_INFO_ENV. Empty until the runtime starts. */
extern INTERNAL struct info info_env;

int info_create(struct info **info);
int info_dup(const struct info *info, struct info **copy);
int info_free(struct info *info);

/* Keys and values are held to the standard ABI's limits; a front end may have lower ones. */
int info_set(struct info *info, const char *key, const char *value);
int info_delete(struct info *info, const char *key);
int info_get(const struct info *info, const char *key, int length, char *value, int *found);
int info_get_string(const struct info *info, const char *key, int *room, char *value, int *found);
int info_get_valuelen(const struct info *info, const char *key, int *length, int *found);

/* The key stays the info's. */
int info_get_nthkey(const struct info *info, int n, const char **key);

/* The value, or NULL. */
const char *info_lookup(const struct info *info, const char *key);

/* A hint of "true" or "false", in any letter case; `otherwise` if it is absent or neither. */
bool info_flag(const struct info *info, const char *key, bool otherwise);

int info_set_number(struct info *info, const char *key, int64_t value);

/* Ends the building of an info: stores it, or on an error frees it. Returns the error. */
int info_hand_over(struct info *made, int error, struct info **info);

/* Copies what fits in `*room` bytes, and sets `*room` to the size that the whole text needs. */
int text_report(const char *text, int *room, char *to);

/* These two overlook spaces around the value. The first also overlooks letter case, and the second
 * is false unless the key has a number. */
bool info_says(const struct info *info, const char *key, const char *word);
bool info_number(const struct info *info, const char *key, int base, int64_t *number);

/* Removes every entry. */
void info_clear(struct info *info);

/* A hint that an object takes and reports back. A list of them ends with a NULL key. */
struct hint {
    const char *key;
    const char *initial; /* NULL: not reported until given. */
};

/* The value of the hint mpi_memory_alloc_kinds. */
#define MEMORY_KINDS gpus.memory_kinds

/* Copies the known hints from `given` into `*kept`, which is made on first need. */
int info_keep_hints(const struct hint *known, const struct info *given, struct info **kept);

/* Both give the value in force of each known hint, the second in a new info. */
int info_set_hints(struct info *info, const struct hint *known, const struct info *kept);
int info_report_hints(const struct hint *known, const struct info *kept, struct info **report);
