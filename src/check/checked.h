/* The record of a checked call, and what the checker's files share. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "check/calls.h"
#include "check/intervals.h"
#include "check/note.h"

#include <inttypes.h>
#include <stdlib.h>

/* One direction of a point-to-point operation. */
struct half {
    struct datatype *type; /* Holds a reference. NULL if there is no such half. */
    int64_t count;
    int rank, tag;
};

struct checked {
    const char *call;
    const struct site *site; /* In a callback, that of the call that ran it. */
    struct request *request; /* Holds a reference, so that its status outlasts the wait. */
    struct comm *comm;       /* Of a message or a collective. */
    bool active;
    uint64_t serial, listed_by; /* The second is that of the last call to be given the request. */
    int error;                  /* A mistake that the call, or its wait, is to return. */

    struct operand {
        struct coll_blocks blocks; /* Only during the call. */
        int count;
    } operands[USES];
    struct list flights;

    struct half halves[2];     /* By enum side. */
    struct list unresolved;    /* Among the receives that have not yet asked for their notes. */
    uint64_t turn;             /* In the order of posting. */
    struct list orphans;       /* Among those that the program freed while they were active. */
    struct awaited_note *note; /* The one that it has asked for. */
    bool partitioned, posted_late;

    struct terms {
        uint64_t call, same;
        int32_t root, op;
        struct signature data;
    } terms; /* What a collective's ranks must agree on. */
    const char *same_name;
    struct list comparisons;
};

void checked_free(struct checked *checked);

/* mistake.c */

/* Reports it, and ends the job unless the setting is `warn` or the object has a handler that
 * returns. Gives the class in the last case, and otherwise success. `owner` may be NULL. */
COLD int mistake(const struct site *site, struct object *owner, int class, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* objects.c */

/* What is known of an object that the program holds. */
struct holding {
    const struct site *site;
    size_t handles;
    void *state; /* A request's or a message's struct checked, or a window's log. */
};

/* It moves when another is asked for. */
struct holding *holding_of(enum object_kind kind, uint32_t index);

/* buffers.c */

/* A block of the program's memory that an operation uses. */
struct flight {
    struct interval_node node;
    struct list of_call, of_window;
    const struct site *site;
    const char *name;
    const char *base;
    int64_t count;
    struct datatype *type;
    enum use use;
    int target;
    bool flying, summed;
    uint64_t checksum;
};

struct elements operand_block(const struct operand *operand, int index);
void flights_sum(struct checked *checked);
/* `verify` is false where the program may have known better when the operation ended. */
void flight_land(struct flight *flight, bool verify);
void flight_free(struct flight *flight);

/* allocation.c: the bytes from an address to the end of its variable or heap block, if they are
 * known to be fewer than `wanted`. Otherwise SIZE_MAX. */
size_t allocation_shortfall(uintptr_t address, size_t wanted);

/* messages.c */

void message_started(struct checked *checked);
int message_completed(struct checked *checked, struct object *owner);
void message_cancelling(const struct checked *checked);
void message_forget(struct checked *checked);
void messages_report_unreceived(struct checked *checked, struct comm *comm);

/* collectives.c */

void comparisons_detach(struct checked *checked, bool wait);
void comparisons_await(const struct session *session);

/* requests.c */

void orphans_reap(void);

/* windows.c */

void window_log_free(void *state);
