#include "comm/comm.h"

#include "base/error.h"
#include "boot/boot.h"
#include "comm/attribute.h"
#include "comm/failure.h"
#include "comm/name.h"
#include "comm/revoke.h"
#include "comm/session.h"
#include "comm/topology.h"
#include "engine/deaths.h"
#include "host/host.h"
#include "p2p/bsend.h"
#include "p2p/retired.h"
#include "transport/transports.h"

#include <assert.h>
#include <stdlib.h>

static_assert(offsetof(struct comm, errhandler) == sizeof(struct object), "see errhandler_slot");
static_assert(offsetof(struct comm, attributes) == offsetof(struct attribute_owner, attributes),
              "see attribute_owner");

struct comm comm_world = {.object = OBJECT_PREDEFINED(OBJECT_COMM, 0x101),
                          .errhandler = &errors_are_fatal};
struct comm comm_self = {.object = OBJECT_PREDEFINED(OBJECT_COMM, 0x102),
                         .errhandler = &errors_are_fatal};
struct comm *comm_parent;

static const struct hint known_hints[] = {
    {"mpi_assert_no_any_tag", "false"},
    {"mpi_assert_no_any_source", "false"},
    {"mpi_assert_exact_length", "false"},
    {"mpi_assert_allow_overtaking", "false"},
    {"mpi_assert_strict_persistent_collective_ordering", "false"},
    {"mpi_assert_memory_alloc_kinds", NULL},
    {"mpi_memory_alloc_kinds", MEMORY_KINDS},
    {NULL, NULL},
};

/* SplitMix64's finaliser. */
static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 27) * 0x94d049bb133111ebU;
    return value ^ value >> 31;
}

/* Four bits of an id name the endpoint that its minter would have it use. Counting never reaches
 * them, and partitioned communication has the top two. */
enum { ENDPOINT_SHIFT = 56 };
#define ENDPOINT_BITS ((uint64_t)(ENDPOINTS - 1) << ENDPOINT_SHIFT)

/* Communicators by endpoint; and as bits, endpoints that a fresh id may soon bring one to. */
static size_t endpoint_loads[ENDPOINTS];
static unsigned endpoints_proposed;

static uint64_t world_id(void) {
    return mix(job.id) & ~(ENDPOINT_BITS | ENDPOINT_BITS >> 1);
}

static size_t load_of(int endpoint) {
    return endpoint_loads[endpoint] + (endpoints_proposed >> endpoint & 1);
}

/* The report's counters have no owner but the first. */
static int propose_endpoint(void) {
    if (!engine_lock.threads_allowed || job.keeps_ledger) return 0;
    int best = 1;
    for (int endpoint = 2; endpoint < ENDPOINTS; endpoint++)
        if (load_of(endpoint) < load_of(best)) best = endpoint;
    endpoints_proposed |= 1U << best;
    return best;
}

/* A job's ids count up from a base of its own, and its ranks take turns. The base itself is
 * MPI_COMM_WORLD's. Ids are distinct within a job; two jobs' bases are 59 random bits apart. */
static uint64_t next_id(void) {
    static uint64_t minted;
    return world_id() + CONTEXT_IDS * (++minted * (uint64_t)job.size + (uint64_t)job.rank);
}

uint64_t comm_mint_id(void) {
    return next_id() | (uint64_t)propose_endpoint() << ENDPOINT_SHIFT;
}

uint64_t comm_derive_id(uint64_t seed, const void *data, size_t bytes) {
    uint64_t id = mix(seed + bytes);
    for (size_t done = 0; done < bytes; done += sizeof id) {
        uint64_t word = 0;
        memcpy(&word, (const char *)data + done, min_size(sizeof word, bytes - done));
        id = mix(id ^ word);
    }
    return (id & ~(ENDPOINT_BITS | ENDPOINT_BITS >> 1)) | (seed & ENDPOINT_BITS);
}

/* How many endpoints reach every member. */
static int endpoints_for(const struct group *group) {
    bool local = true;
    for (int rank = 0; group && rank < group->roster.size; rank++) {
        if (!local && !group->roster.members) break; /* A range has one job. */
        process_id member = roster_process(&group->roster, rank);
        if (process_job(member) != job.id) return 1;
        local &= host_reaches(member);
    }
    return local ? ENDPOINTS : transports_endpoints();
}

static void bind(struct comm *comm, uint64_t id, int endpoint) {
    if (comm->user.endpoint) endpoint_loads[comm->object.endpoint]--;
    endpoint_loads[endpoint]++;
    endpoints_proposed &= ~(1U << endpoint);
    comm->user.id = id + CONTEXT_USER;
    comm->collective.id = id + CONTEXT_COLLECTIVE;
    context_bind(&comm->user, endpoint);
    context_bind(&comm->collective, endpoint);
    if (comm->local) bind(comm->local, id + CONTEXT_LOCAL, endpoint);
}

/* Every member comes to the same endpoint. */
void comm_set_id(struct comm *comm, uint64_t id) {
    int endpoint = (int)((id & ENDPOINT_BITS) >> ENDPOINT_SHIFT);
    if (endpoint)
        endpoint %=
            (int)min_size((size_t)endpoints_for(comm->group), (size_t)endpoints_for(comm->remote));
    bind(comm, id, endpoint);
    revocations_apply(comm);
    if (deaths.count) comm_count_deaths(comm);
    if (deaths.count && comm->local) comm_count_deaths(comm->local);
}

struct comm *comm_with_id(uint64_t id) {
    if (comm_world.group && comm_world.user.id == id) return &comm_world;
    if (comm_self.group && comm_self.user.id == id) return &comm_self;
    for (uint32_t slot = 0; slot < object_tables[OBJECT_COMM].used; slot++) {
        struct comm *comm = (struct comm *)object_tables[OBJECT_COMM].slots[slot];
        if (comm && comm->user.id == id) return comm;
    }
    return NULL;
}

void comm_retire_contexts(const struct comm *comm) {
    if (comm->id_recurs || !comm->user.endpoint) return;
    context_retire(&comm->user);
    context_retire(&comm->collective);
}

static void set_groups(struct comm *comm, struct group *group, struct group *remote) {
    comm->group = group_retain(group);
    comm->remote = remote ? group_retain(remote) : NULL;
    comm->rank = group->rank;
    comm->size = group->roster.size;
    struct roster *roster = remote ? &remote->roster : &group->roster;
    comm->addressable = comm->open_ranks = roster->size;
    comm->collective =
        (struct context){.rank = group->rank, .roster = roster, .owner = &comm->object};
    comm->user = comm->collective;
    comm->collective.is_collective = true;
    if (group->session) comm->user.session_bsend = &group->session->bsend;
}

void comm_set_groups(struct comm *comm, struct group *group, struct group *remote) {
    if (comm->remote) group_free(comm->remote);
    group_free(comm->group);
    set_groups(comm, group, remote);
    if (comm->local) comm_set_groups(comm->local, group, NULL);
}

static void release_parts(struct comm *comm) {
    if (comm->release_coll) comm->release_coll(comm);
    if (comm->local) object_release(&comm->local->object);
    if (comm->topology) topology_release(comm->topology);
    if (comm->hints) info_free(comm->hints);
    if (comm->remote) group_free(comm->remote);
    group_free(comm->group);
    errhandler_free(comm->errhandler);
    free(comm->name);
}

static void destroy(struct object *object) {
    struct comm *comm = (struct comm *)object;
    if (!lock_allows_destroying(object)) return;
    if (comm->user.endpoint) endpoint_loads[object->endpoint]--;
    comm_retire_contexts(comm);
    release_parts(comm);
    object_delete(object);
}

int comm_new_blank(struct group *group, struct group *remote, struct errhandler *handler,
                   struct comm **comm) {
    struct comm *made = object_new(sizeof *made, OBJECT_COMM, destroy);
    if (!made) return SL_ERR_NO_MEM;
    made->errhandler = errhandler_retain(handler);
    set_groups(made, group, remote);
    if (remote && comm_new_blank(group, NULL, &errors_return, &made->local)) {
        destroy(&made->object);
        return SL_ERR_NO_MEM;
    }
    *comm = made;
    return SL_SUCCESS;
}

int comm_new(struct group *group, struct group *remote, struct errhandler *handler, uint64_t id,
             struct comm **comm) {
    int error = comm_new_blank(group, remote, handler, comm);
    if (!error) comm_set_id(*comm, id);
    return error;
}

static int open_predefined(struct comm *comm, int first, int size, uint64_t id, const char *name) {
    struct group *group;
    int error = group_of_range(process_of(job.id, first), 1, size, NULL, &group);
    if (error) return error;
    set_groups(comm, group, NULL);
    group_free(group);
    comm_set_id(comm, id);
    return name_set(&comm->name, name);
}

int comm_open_predefined(struct errhandler *handler) {
    comm_world.errhandler = comm_self.errhandler = handler;
    int error = open_predefined(&comm_world, 0, job.size, world_id(), "MPI_COMM_WORLD");
    return error ? error : open_predefined(&comm_self, job.rank, 1, next_id(), "MPI_COMM_SELF");
}

static void close_predefined(struct comm *comm) {
    if (!comm->group) return;
    release_parts(comm);
    *comm = (struct comm){.object = comm->object, .errhandler = &errors_are_fatal};
}

void comm_close_predefined(void) {
    close_predefined(&comm_self);
    close_predefined(&comm_world);
}

int comm_require_intra(const struct comm *comm) {
    if (!comm->remote) return SL_SUCCESS;
    return FAIL(SL_ERR_COMM, "the communicator is an intercommunicator; this call needs an "
                             "intracommunicator, such as MPI_Intercomm_merge makes");
}

int comm_require_inter(const struct comm *comm) {
    if (comm->remote) return SL_SUCCESS;
    return FAIL(SL_ERR_COMM, "the communicator has no remote group; this call needs an "
                             "intercommunicator");
}

int comm_detach_buffer(struct bsend_buffer **slot) {
    void *base;
    int64_t size;
    bool automatic;
    return *slot ? bsend_detach(slot, &base, &size, &automatic) : SL_SUCCESS;
}

int comm_free(struct comm *comm) {
    if (object_is_predefined(&comm->object))
        return FAIL(SL_ERR_COMM, "%s cannot be freed",
                    comm == &comm_world ? "MPI_COMM_WORLD" : "MPI_COMM_SELF");
    int error = attribute_delete_all(&comm->object);
    if (!error) error = comm_detach_buffer(&comm->user.bsend);
    if (error) return error;
    if (comm == comm_parent) comm_parent = NULL;
    object_release(&comm->object);
    return SL_SUCCESS;
}

int comm_group(struct comm *comm, struct group **group) {
    *group = group_retain(comm->group);
    return SL_SUCCESS;
}

int comm_compare(struct comm *first, struct comm *second, int *result) {
    int local, remote;
    group_compare(first->group, second->group, &local);
    group_compare(first->remote ? first->remote : &group_empty,
                  second->remote ? second->remote : &group_empty, &remote);
    *result = local > remote ? local : remote; /* The constants rise with the difference. */
    if (*result == SL_IDENT && first != second) *result = SL_CONGRUENT;
    return SL_SUCCESS;
}

int comm_set_info(struct comm *comm, const struct info *info) {
    return info_keep_hints(known_hints, info, &comm->hints);
}

int comm_get_info(const struct comm *comm, struct info **info) {
    return info_report_hints(known_hints, comm->hints, info);
}

int comm_set_name(struct comm *comm, const char *name) {
    return name_set(&comm->name, name);
}

int comm_get_name(const struct comm *comm, const char **name) {
    *name = !comm ? "MPI_COMM_NULL" : comm->name ? comm->name : "";
    return SL_SUCCESS;
}
