/* Queue depths, credit and traffic, as performance variables. */
#include "diagnose/tool_parts.h"
#include "p2p/credit.h"
#include "p2p/overflow.h"
#include "p2p/state.h"

/* A gauge, which is a level or an array, is always running and cannot be changed. A total counts
 * only while its handle is started. */
struct pvar {
    const char *name, *help;
    int class;
    uint64_t (*measure)(size_t offset); /* If NULL, there is a value for each rank's peer. */
    size_t offset;                      /* Of a 64-bit field in what is measured. */
};

static uint64_t field_of(const void *structure, size_t offset) {
    return *(const uint64_t *)((const char *)structure + offset);
}

static uint64_t of_endpoints(size_t offset) {
    uint64_t sum = 0;
    FOR_EACH_ENDPOINT (endpoint) sum += endpoint->p2p ? field_of(endpoint->p2p, offset) : 0;
    return sum;
}

static uint64_t of_traffic(size_t offset) {
    struct traffic all = peers_traffic();
    return field_of(&all, offset);
}

enum { LENT, HOLDING_PEERS, SET_ASIDE };

static uint64_t of_flow(size_t which) {
    if (which != HOLDING_PEERS) return which == LENT ? credit_lent() : overflow_in_use();
    uint64_t count = 0;
    FOR_EACH_ENDPOINT (endpoint)
        if (endpoint->p2p)
            LIST_FOR_EACH (node, &endpoint->p2p->holding) count++;
    return count;
}

#define LEVEL SL_T_PVAR_CLASS_LEVEL
#define COUNTER SL_T_PVAR_CLASS_COUNTER
#define AGGREGATE SL_T_PVAR_CLASS_AGGREGATE
#define QUEUE(name) of_endpoints, offsetof(struct p2p_state, queues.name.length)
#define TRAFFIC(field) of_traffic, offsetof(struct traffic, field)
#define PEER(field) NULL, offsetof(struct peer, field)

static const struct pvar pvars[] = {
    {"posted_receives", "Receives that wait for their messages.", LEVEL, QUEUE(posted)},
    {"unexpected_messages", "Messages that have arrived and wait for their receives.", LEVEL,
     QUEUE(unexpected)},
    {"messages_sent", "Point-to-point sends started, with those inside collectives.", COUNTER,
     TRAFFIC(sent.messages)},
    {"bytes_sent", "The data of those sends.", AGGREGATE, TRAFFIC(sent.bytes)},
    {"messages_received",
     "Point-to-point messages that have arrived, with those inside collectives.", COUNTER,
     TRAFFIC(received.messages)},
    {"bytes_received", "The data of those messages.", AGGREGATE, TRAFFIC(received.bytes)},
    {"bytes_to_rank", "The part of all bytes sent that went to each rank, on any communicator.",
     AGGREGATE, PEER(traffic.sent.bytes)},
    {"bytes_from_rank", "The part of all bytes received that came from each rank.", AGGREGATE,
     PEER(traffic.received.bytes)},
    {"flow_credit", "Bytes that this process may still send to each rank before it has to hold.",
     LEVEL, PEER(credit)},
    {"flow_window", "Bytes of this process's budget that each rank has been given to use.", LEVEL,
     PEER(window)},
    {"flow_lent", "Bytes of the budget that are lent to senders that ran out of credit.", LEVEL,
     of_flow, LENT},
    {"flow_holding_peers", "Processes to which sends are held for lack of credit.", LEVEL, of_flow,
     HOLDING_PEERS},
    {"flow_set_aside", "Bytes of held sends that were copied aside so that they could complete.",
     LEVEL, of_flow, SET_ASIDE},
};

struct pvar_session {
    struct list live, handles;
};

struct pvar_handle {
    struct list live;
    const struct pvar *pvar;
    /* A reference would have to outlive MPI_Finalize, so the communicator is looked up instead. */
    const struct comm *comm;
    uint32_t comm_index;
    int count;
    bool started;
    uint64_t total;     /* While started, less the source's value. */
    uint64_t origins[]; /* What each rank's value is counted from. */
};

static struct list sessions = LIST_INIT(sessions);

struct description pvar_description(int index) {
    if (index >= (int)COUNT_OF(pvars)) return (struct description){0};
    return (struct description){pvars[index].name, pvars[index].help};
}

static bool is_gauge(const struct pvar *pvar) {
    return pvar->class == SL_T_PVAR_CLASS_LEVEL || !pvar->measure;
}

int tool_pvar_get_info(int index, char *name, int *name_room, int *verbosity, int *class,
                       struct datatype **type, void **enumeration, char *help, int *help_room,
                       int *binding, int *read_only, int *continuous, int *atomic) {
    const struct pvar *pvar = &pvars[index];
    give_description(pvar_description(index), name, name_room, help, help_room);
    *verbosity = SL_T_VERBOSITY_USER_BASIC;
    *class = pvar->class;
    *type = DATATYPE(UNSIGNED_LONG_LONG);
    *enumeration = NULL;
    *binding = !pvar->measure ? SL_T_BIND_MPI_COMM : SL_T_BIND_NO_OBJECT;
    *read_only = *continuous = is_gauge(pvar);
    *atomic = !is_gauge(pvar);
    return SL_SUCCESS;
}

int tool_pvar_get_index(const char *name, int class, int *index) {
    int error = tool_get_index(TOOL_PVARS, name, index);
    return !error && pvars[*index].class != class ? SL_T_ERR_INVALID_NAME : error;
}

bool tool_pvar_needs_comm(int index) {
    return !pvars[index].measure;
}

static struct list *handles_of(void *session) {
    return &((struct pvar_session *)session)->handles;
}

int tool_check_session(const void *session) {
    return handle_check(&sessions, session, SL_T_ERR_INVALID_SESSION);
}

int tool_check_pvar(void *session, const void *handle) {
    return handle_check(handles_of(session), handle, SL_T_ERR_INVALID_HANDLE);
}

int tool_pvar_session_create(void **session) {
    int error = handle_new(&sessions, sizeof(struct pvar_session), session);
    if (!error) list_init(handles_of(*session));
    return error;
}

int tool_pvar_session_free(void *session) {
    handles_delete(handles_of(session));
    return tool_handle_free(session);
}

static int read_peers(const struct pvar_handle *handle, uint64_t *values) {
    const struct comm *comm = handle->comm_index < OBJECT_FIRST_INDEX
                                  ? handle->comm
                                  : (const void *)object_at(OBJECT_COMM, handle->comm_index);
    if (!tool_in_job() || !comm || comm != handle->comm || comm->addressable != handle->count)
        return SL_T_ERR_NOT_ACCESSIBLE;
    for (int rank = 0; rank < handle->count; rank++) {
        process_id process = context_peer(&comm->user, rank)->link.process;
        values[rank] = -handle->origins[rank];
        FOR_EACH_ENDPOINT (endpoint) {
            const struct peer *peer = peer_find(endpoint, process);
            if (peer) values[rank] += field_of(peer, handle->pvar->offset);
        }
    }
    return SL_SUCCESS;
}

int tool_pvar_handle_alloc(void *session, int index, const struct comm *comm, void **handle,
                           int *count) {
    if (!pvars[index].measure && !(comm && comm->addressable)) return SL_T_ERR_INVALID;
    int values = comm ? comm->addressable : 1;
    size_t bytes = sizeof(struct pvar_handle) + (size_t)values * sizeof(uint64_t);
    int error = handle_new(handles_of(session), bytes, handle);
    if (error) return error;
    struct pvar_handle *made = *handle;
    made->pvar = &pvars[index];
    made->comm = comm;
    made->comm_index = comm ? comm->object.index : 0;
    made->count = values;
    if (!made->pvar->measure && made->pvar->class == SL_T_PVAR_CLASS_AGGREGATE)
        read_peers(made, made->origins);
    *count = made->count;
    return SL_SUCCESS;
}

static uint64_t total_of(const struct pvar_handle *handle) {
    return handle->total + (handle->started ? handle->pvar->measure(handle->pvar->offset) : 0);
}

static void set_total(struct pvar_handle *handle, uint64_t total, bool started) {
    handle->started = started;
    handle->total = total - (started ? handle->pvar->measure(handle->pvar->offset) : 0);
}

static int act(struct pvar_handle *handle, enum pvar_action action) {
    if (is_gauge(handle->pvar))
        return action == PVAR_RESET ? SL_T_ERR_PVAR_NO_WRITE : SL_T_ERR_PVAR_NO_STARTSTOP;
    if (action == PVAR_RESET)
        set_total(handle, 0, handle->started);
    else
        set_total(handle, total_of(handle), action == PVAR_START);
    return SL_SUCCESS;
}

/* To one total, or to all of the session's. */
int tool_pvar_apply(void *session, void *handle, enum pvar_action action) {
    if (handle != TOOL_ALL_HANDLES) {
        int error = tool_check_pvar(session, handle);
        return error ? error : act(handle, action);
    }
    LIST_FOR_EACH (node, handles_of(session))
        act(CONTAINER_OF(node, struct pvar_handle, live), action);
    return SL_SUCCESS;
}

int tool_pvar_read(void *handle, void *values) {
    const struct pvar *pvar = ((struct pvar_handle *)handle)->pvar;
    if (!pvar->measure) return read_peers(handle, values);
    *(uint64_t *)values = is_gauge(pvar) ? pvar->measure(pvar->offset) : total_of(handle);
    return SL_SUCCESS;
}

int tool_pvar_readreset(void *handle, void *values) {
    if (is_gauge(((struct pvar_handle *)handle)->pvar)) return SL_T_ERR_PVAR_NO_WRITE;
    *(uint64_t *)values = total_of(handle);
    return act(handle, PVAR_RESET);
}

int tool_pvar_write(void *handle, const void *values) {
    struct pvar_handle *total = handle;
    if (is_gauge(total->pvar)) return SL_T_ERR_PVAR_NO_WRITE;
    set_total(total, *(const uint64_t *)values, total->started);
    return SL_SUCCESS;
}

void pvars_close(void) {
    LIST_FOR_EACH (session, &sessions) tool_pvar_session_free(session);
}
