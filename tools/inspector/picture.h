/* A job at one moment: its ranks' snapshots. */
#pragma once

#include "diagnose/snapshot.h"
#include "text.h"

struct picture {
    uint32_t id, started; /* A date, or 0 if unknown. */
    int size;
    char program[NAME_BYTES]; /* That of the lowest rank seen. */
    struct snapshot *ranks;
};

struct picture picture_new(uint32_t id, int size);
void picture_free(struct picture *picture);

/* Reads one snapshot, or leaves the reader failed. */
void picture_add(struct picture *picture, struct reader *reader);

static inline enum rank_state state_of(const struct picture *picture, int rank) {
    return picture->ranks[rank].summary.state;
}

int count_in_state(const struct picture *picture, enum rank_state state);

/* Folds some ranks, or with NULL all, by the text that `key` gives for each. */
typedef const char *rank_key(const struct picture *picture, int rank);
struct folds picture_fold(const struct picture *picture, const struct ranks *ranks, rank_key *key);

/* The communicator or window of an item, or NULL if the rank has none such. */
const struct scope *scope_of(const struct snapshot *snapshot, const struct item *item);

/* The rank's own record of another rank's scope, or NULL. */
const struct scope *scope_like(const struct snapshot *snapshot, const struct scope *other);

/* Whether a message belongs to a collective or the like, and not to the program. */
bool is_internal(const struct snapshot *snapshot, const struct item *item);

/* The first item that the rank waits for, or NULL. */
const struct item *first_awaited(const struct snapshot *snapshot);

const char *say_state(enum rank_state state);
const char *say_scope(const struct scope *scope);
const char *say_peer(int peer);
const char *say_tag(int tag);
