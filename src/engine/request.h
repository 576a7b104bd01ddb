/* An operation in progress. Each kind of operation embeds a request as its first member. */
#pragma once

#include "base/constants.h"
#include "base/object.h"
#include "engine/deaths.h"
#include "engine/lock.h"
#include "engine/peer.h"

/* In the standard ABI's constants. */
struct status {
    int source, tag, error;
    bool cancelled;
    size_t bytes;
};

#define STATUS_EMPTY ((struct status){.source = SL_ANY_SOURCE, .tag = SL_ANY_TAG})

enum request_state { REQUEST_ACTIVE, REQUEST_COMPLETE, REQUEST_INACTIVE };

struct request;

/* What a request is the first member of, for diagnosis. */
enum request_kind {
    REQUEST_OTHER,
    REQUEST_SEND,
    REQUEST_RECEIVE,
    REQUEST_COLLECTIVE,
    REQUEST_GENERALIZED
};

/* Any of the functions may be NULL. */
struct request_methods {
    enum request_kind kind;
    int (*start)(struct request *request); /* Having this makes the request persistent. */
    int (*cancel)(struct request *request);
    /* Called on a complete request before its status is read, in the program's thread. It may
     * fill in the status, and records the text of `status.error` with error_record. */
    void (*report)(struct request *request);
    void (*release)(struct request *request); /* Of request_new's, just before it is freed. */
    void (*wake)(struct request *request);    /* Has it look at its owner again. */
    /* Whether a pending one has a wildcard that may be waiting for the dead. It then has the error
     * SL_ERR_PROC_FAILED_PENDING for now, or, if it `gives_up`, completes as failed. */
    bool (*interrupt)(struct request *request, bool gives_up);
};

struct request {
    struct object object; /* Its one reference is the handle's. */
    enum request_state state;
    struct status status;
    const struct request_methods *methods; /* Never NULL. */
    struct object *owner; /* Whose error handler applies, or NULL. The request holds a reference. */
    struct peer *awaited; /* The one peer that can complete it, or NULL. */
    /* If set, called once on completion, maybe by a packet handler. It may free the request. */
    void (*completed)(struct request *request);
    struct wait *follower; /* A thread that sleeps until it completes, while another polls. */
    void *listener;        /* For `completed` to use. */
};

/* Stands for any operation that succeeded at once with an empty status. */
enum { REQUEST_FINISHED_INDEX = 0x181 };
extern INTERNAL struct request request_finished;

/* Makes the request active, or inactive if it is persistent, at its owner's endpoint. `destroy`
 * must call request_destroy before it frees the memory. Fails with SL_ERR_NO_MEM. */
int request_init(struct request *request, const struct request_methods *methods,
                 struct object *owner, void (*destroy)(struct object *));
void request_destroy(struct request *request);

/* As object_new, for something that starts with a request. `methods` may be NULL. */
void *request_new(size_t bytes, const struct request_methods *methods, struct object *owner);

void request_announce(struct request *request);

/* For the operation, once it has filled in the status. The request may be gone afterwards. */
static inline void request_complete(struct request *request) {
    assert(request->state == REQUEST_ACTIVE && request->object.references);
    assert(lock_holds(endpoint_of(&request->object)));
    request->state = REQUEST_COMPLETE;
    if (UNLIKELY(request->completed || lock_is_threaded())) request_announce(request);
}

static inline bool request_pending(const struct request *request) {
    return request->state == REQUEST_ACTIVE;
}

/* Has `completed` called on completion. False, with nothing done, if it is complete already. */
static inline bool request_listen(struct request *request, void (*completed)(struct request *),
                                  void *listener) {
    if (!request_pending(request)) return false;
    request->listener = listener;
    request->completed = completed;
    return true;
}

/* For walking the table of requests. NULL unless the slot has a pending one. */
static inline struct request *request_pending_at(uint32_t slot) {
    struct request *request = (struct request *)object_tables[OBJECT_REQUEST].slots[slot];
    return request && request->object.references && request_pending(request) ? request : NULL;
}

static inline bool request_is_interrupted(struct request *request) {
    return UNLIKELY(deaths.count) && request_pending(request) && request->methods->interrupt &&
           request->methods->interrupt(request, false);
}

/* The second leaves an interrupted request pending. */
void request_wait_pending(struct request *request);
void request_wait_interruptibly(struct request *request);

static inline void request_wait(struct request *request) {
    if (request_pending(request)) request_wait_pending(request);
}

/* The status of a complete request, valid until it is retired. */
static inline const struct status *request_status(struct request *request) {
    if (request->methods->report) request->methods->report(request);
    return &request->status;
}

/* Ends a complete request: a persistent one turns inactive, any other is freed. True if freed. */
static inline bool request_retire(struct request *request) {
    assert(request->state == REQUEST_COMPLETE);
    if (request == &request_finished) return true; /* Threads share it. */
    if (request->methods->start) {
        request->state = REQUEST_INACTIVE;
        return false;
    }
    object_release(&request->object);
    return true;
}

/* Drops a reference to a request that may be `request_finished`. */
static inline void request_release(struct request *request) {
    if (request != &request_finished) object_release(&request->object);
}

/* Waits, retires, and returns the error class. `status` may be NULL. */
int request_finish(struct request *request, struct status *status);

/* Waits for each pending request that `matters` picks, also if the program has freed it. */
void requests_await(bool (*matters)(const struct request *request, const void *subject),
                    const void *subject);

int request_start(struct request *request);
int request_cancel(struct request *request);

/* Frees the request now, or when it completes. */
void request_free(struct request *request);
bool request_was_freed(const struct request *request);

/* How many such requests are pending, with those of buffered sends. */
extern INTERNAL _Atomic size_t requests_left_behind;

/* Once a GPU's driver has failed: gives that error to a request that is about to complete, unless
 * it has a buffer and that is the host's. */
struct buffer;
COLD void request_check_device(struct request *request, const struct buffer *buffer);
