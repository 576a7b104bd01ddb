/* Notes: what a call says of its data, in a form that the other side can compare with its own. */
#pragma once

#include "check/site.h"
#include "comm/comm.h"
#include "datatype/datatype.h"
#include "engine/request.h"

struct elements {
    struct datatype *type;
    int64_t count;
};

/* Types that are stored alike, such as MPI_INT and MPI_INT32_T, have one hash. */
struct signature {
    uint64_t hash, bytes;
    uint32_t basic;   /* The slot of the only predefined type in it, if there is just one. */
    uint32_t untyped; /* It has MPI_BYTE or MPI_PACKED, which match anything. */
};

struct note {
    struct signature signature;
    char site[SITE_BYTES];
};

/* Of the first `bytes` of an array of the type. */
struct signature signature_of_bytes(const struct datatype *type, uint64_t bytes);

static inline struct signature signature_of(struct elements data) {
    return signature_of_bytes(data.type, data.count ? (uint64_t)(data.count * data.type->size) : 0);
}

static inline bool signatures_match(struct signature one, struct signature other) {
    return one.bytes == other.bytes && (one.untyped || other.untyped || one.hash == other.hash);
}

/* As in "2 MPI_INT". */
struct phrase {
    char text[64];
};
struct phrase signature_phrase(struct signature signature);

void note_fill(struct note *note, const struct site *site, struct elements data);

/* The checker's own messages match in contexts beside the communicator's. */
enum aside { ASIDE_NOTES = 1, ASIDE_PARTITIONED, ASIDE_CANCELS, ASIDE_ACCESSES = ASIDE_NOTES };
struct context context_aside(const struct comm *comm, enum aside which);

/* Sends a copy, and never waits. */
void send_aside(const struct comm *comm, enum aside which, int dest, int tag, const void *data,
                size_t bytes);

/* Frees the request and the memory that it uses, once it has completed. */
void release_when_done(struct request *request, void *memory);
