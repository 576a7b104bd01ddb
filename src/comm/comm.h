/* The communicator object, and the calls on it that need no other process. world/create.h makes
 * communicators. */
#pragma once

#include "comm/errhandler.h"
#include "comm/group.h"
#include "comm/info.h"
#include "p2p/context.h"

struct comm {
    struct object object;
    struct errhandler *errhandler;
    struct attributes *attributes;
    /* Ranks that a send or a root may name: the remote group's if there is one. 0 in
     * MPI_COMM_WORLD and MPI_COMM_SELF outside MPI_Init and MPI_Finalize. */
    int addressable;
    int open_ranks; /* The same, or 0 once revoked, so that checking a rank checks that too. */
    int rank, size; /* In the local group. */
    struct context user, collective;

    struct group *group;
    struct group *remote; /* NULL in an intracommunicator. */
    struct comm *local;   /* An intercommunicator's private one over `group`; otherwise NULL. */
    bool disconnected;    /* It no longer ties this job to others, however long it lives on. */
    bool id_recurs;       /* A later one may have its id, and messages for that may come first. */
    struct topology *topology;
    /* The collectives' own. If set, `release_coll` runs as the communicator is destroyed, while
     * its groups are still there. That can be inside a poll, so it may not wait. */
    struct coll_state *coll;
    void (*release_coll)(struct comm *comm);
    struct {
        int dead, acknowledged; /* Members: see comm/failure.h. */
        /* Some member's collective with this number has failed, so none from it on may wait. */
        bool doomed;
        uint32_t doomed_from;
        process_id revoker; /* Whose word of it may not reach the others, if it dies. */
        uint64_t agreements_begun, agreements_ended;
        void (*tell)(void *dependant); /* If set, after each death. */
        void *dependant;
    } failures;

    struct info *hints;
    char *name;
};

extern INTERNAL struct comm comm_world, comm_self;

/* In a spawned job, until it is freed; otherwise NULL. */
extern INTERNAL struct comm *comm_parent;

/* A communicator owns this many consecutive context ids, starting with its own. */
enum {
    CONTEXT_USER,
    CONTEXT_COLLECTIVE,
    CONTEXT_LEADERS, /* Between the leaders in MPI_Intercomm_create. */
    CONTEXT_LOCAL,   /* The first of `local`'s. */
    CONTEXT_IDS = 2 * CONTEXT_LOCAL
};

/* An id that no process has minted before or will again. */
uint64_t comm_mint_id(void);

/* Makes a communicator that holds references of its own to the groups and the handler. `remote`
 * is NULL for an intracommunicator. */
int comm_new(struct group *group, struct group *remote, struct errhandler *handler, uint64_t id,
             struct comm **comm);

/* For one whose members are yet to be agreed. It is of no use until it has them, and then its id.
 */
int comm_new_blank(struct group *group, struct group *remote, struct errhandler *handler,
                   struct comm **comm);
void comm_set_groups(struct comm *comm, struct group *group, struct group *remote);

/* NULL if this process has none. */
struct comm *comm_with_id(uint64_t id);

/* Drops the messages that have come for it, and those that will. */
void comm_retire_contexts(const struct comm *comm);

/* For a communicator whose id was not known when it was made. */
void comm_set_id(struct comm *comm, uint64_t id);

/* Bring MPI_COMM_WORLD and MPI_COMM_SELF to life, after boot_join, and end them. */
int comm_open_predefined(struct errhandler *handler);
void comm_close_predefined(void);

/* An id that processes can compute alike without a message, from a seed and bytes they share. */
uint64_t comm_derive_id(uint64_t seed, const void *data, size_t bytes);

static inline bool comm_is_inter(const struct comm *comm) {
    return comm->remote != NULL;
}

/* Of an intercommunicator's two groups, exactly one is first. */
static inline bool comm_is_first_group(const struct comm *comm) {
    return roster_process(&comm->group->roster, 0) < roster_process(&comm->remote->roster, 0);
}

/* Fail with SL_ERR_COMM on the other kind. */
int comm_require_intra(const struct comm *comm);
int comm_require_inter(const struct comm *comm);

/* Detaches a buffer for buffered sends, if the slot has one. */
int comm_detach_buffer(struct bsend_buffer **slot);

/* Runs the delete callbacks, detaches any buffer, and drops the handle's reference. */
int comm_free(struct comm *comm);

int comm_group(struct comm *comm, struct group **group);
int comm_compare(struct comm *first, struct comm *second, int *result);
int comm_set_info(struct comm *comm, const struct info *info);
int comm_get_info(const struct comm *comm, struct info **info);
int comm_set_name(struct comm *comm, const char *name);

/* The name stays the communicator's, which may be NULL. */
int comm_get_name(const struct comm *comm, const char **name);
