/* Where the job's ranks can be reached. Each host publishes one record, in sections by network. */
#pragma once

#include "host/segment.h"

enum directory_section {
    DIRECTORY_TCP,
    DIRECTORY_VERBS,
    DIRECTORY_FABRIC,
    DIRECTORY_UCX,
    DIRECTORY_RAILS,
    DIRECTORY_ROUTER,
    DIRECTORY_ENDPOINTS,
    DIRECTORY_COSTS,
    DIRECTORY_SECTIONS
};

/* Gives this rank's entry, which may be empty, and what its whole host has in common, which is
 * taken from the host's first rank. If one rank of a job calls this, all must. */
void directory_give(enum directory_section section, const void *entry, size_t entry_bytes,
                    const void *common, size_t common_bytes);

/* Before publishing, and on all ranks: replaces each word with the least that any rank gives. */
int directory_vote(uint64_t words[VOTE_WORDS]);

/* Once every network has given its part. Does nothing if none has. */
int directory_publish(void);

/* The parts are not aligned. They last until boot_leave. */
struct listing {
    const void *entry, *common;
    size_t entry_bytes, common_bytes;
};

/* What a rank of this job gave, after directory_publish. Both parts are empty if it gave none. */
struct listing directory_find(enum directory_section section, int rank);

/* Copies what the first host has in common, if it gave that much. It decides for the job. */
void directory_decision(enum directory_section section, void *decision, size_t bytes);
