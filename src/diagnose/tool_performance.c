/* Queue depths, credit and traffic, as performance variables. */
#include "diagnose/tool_parts.h"
#include "p2p/credit.h"
#include "p2p/overflow.h"
#include "p2p/state.h"

/* A gauge, which is a level or an array, is always running and cannot be changed. A total counts
 * only while its handle is started. One of the two measures is set. */
struct pvar {
    const char *name, *help;
    int class;

    uint64_t (*measure)(void);
    int64_t (*measure_peer)(const struct peer *peer); /* For each rank of a communicator. */
};

static uint64_t posted(void) {
    uint64_t count = 0;
    FOR_EACH_ENDPOINT (endpoint) count += endpoint->p2p ? endpoint->p2p->queues.posted.length : 0;
    return count;
}

static uint64_t unexpected(void) {
    uint64_t count = 0;
    FOR_EACH_ENDPOINT (endpoint)
        count += endpoint->p2p ? endpoint->p2p->queues.unexpected.length : 0;
    return count;
}

static uint64_t messages_sent(void) {
    return peers_traffic().sent.messages;
}

static uint64_t bytes_sent(void) {
    return peers_traffic().sent.bytes;
}

static uint64_t messages_received(void) {
    return peers_traffic().received.messages;
}

static uint64_t bytes_received(void) {
    return peers_traffic().received.bytes;
}

static uint64_t holding_peers(void) {
    uint64_t count = 0;
    FOR_EACH_ENDPOINT (endpoint)
        if (endpoint->p2p)
            LIST_FOR_EACH (node, &endpoint->p2p->holding) count++;
    return count;
}

static int64_t bytes_to(const struct peer *peer) {
    return (int64_t)peer->traffic.sent.bytes;
}

static int64_t bytes_from(const struct peer *peer) {
    return (int64_t)peer->traffic.received.bytes;
}

static int64_t credit_with(const struct peer *peer) {
    return peer->credit;
}

static int64_t window_of(const struct peer *peer) {
    return peer->window;
}

static const struct pvar pvars[] = {
    {"posted_receives", "Receives that wait for their messages.", SL_T_PVAR_CLASS_LEVEL,
     .measure = posted},
    {"unexpected_messages", "Messages that have arrived and wait for their receives.",
     SL_T_PVAR_CLASS_LEVEL, .measure = unexpected},
    {"messages_sent", "Point-to-point sends started, with those inside collectives.",
     SL_T_PVAR_CLASS_COUNTER, .measure = messages_sent},
    {"bytes_sent", "The data of those sends.", SL_T_PVAR_CLASS_AGGREGATE, .measure = bytes_sent},
    {"messages_received",
     "Point-to-point messages that have arrived, with those inside collectives.",
     SL_T_PVAR_CLASS_COUNTER, .measure = messages_received},
    {"bytes_received", "The data of those messages.", SL_T_PVAR_CLASS_AGGREGATE,
     .measure = bytes_received},
    {"bytes_to_rank", "The part of all bytes sent that went to each rank, on any communicator.",
     SL_T_PVAR_CLASS_AGGREGATE, .measure_peer = bytes_to},
    {"bytes_from_rank", "The part of all bytes received that came from each rank.",
     SL_T_PVAR_CLASS_AGGREGATE, .measure_peer = bytes_from},
    {"flow_credit", "Bytes that this process may still send to each rank before it has to hold.",
     SL_T_PVAR_CLASS_LEVEL, .measure_peer = credit_with},
    {"flow_window", "Bytes of this process's budget that each rank has been given to use.",
     SL_T_PVAR_CLASS_LEVEL, .measure_peer = window_of},
    {"flow_lent", "Bytes of the budget that are lent to senders that ran out of credit.",
     SL_T_PVAR_CLASS_LEVEL, .measure = credit_lent},
    {"flow_holding_peers", "Processes to which sends are held for lack of credit.",
     SL_T_PVAR_CLASS_LEVEL, .measure = holding_peers},
    {"flow_set_aside", "Bytes of held sends that were copied aside so that they could complete.",
     SL_T_PVAR_CLASS_LEVEL, .measure = overflow_in_use},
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

static int pvar_count(void) {
    return COUNT_OF(pvars);
}

static const char *name_at(int index) {
    return pvars[index].name;
}

const struct catalogue pvar_catalogue = {pvar_count, name_at};

static bool is_gauge(const struct pvar *pvar) {
    return pvar->class == SL_T_PVAR_CLASS_LEVEL || pvar->measure_peer;
}

int tool_pvar_get_info(int index, char *name, int *name_room, int *verbosity, int *class,
                       struct datatype **type, void **enumeration, char *help, int *help_room,
                       int *binding, int *read_only, int *continuous, int *atomic) {
    int error = catalogue_check(TOOL_PVARS, index);
    if (error) return error;
    const struct pvar *pvar = &pvars[index];
    give_text(pvar->name, name, name_room);
    give_text(pvar->help, help, help_room);
    *verbosity = SL_T_VERBOSITY_USER_BASIC;
    *class = pvar->class;
    *type = DATATYPE(UNSIGNED_LONG_LONG);
    *enumeration = NULL;
    *binding = pvar->measure_peer ? SL_T_BIND_MPI_COMM : SL_T_BIND_NO_OBJECT;
    give_int(is_gauge(pvar), read_only);
    give_int(is_gauge(pvar), continuous);
    give_int(!is_gauge(pvar), atomic);
    return SL_SUCCESS;
}

int tool_pvar_get_index(const char *name, int class, int *index) {
    int found;
    int error = tool_get_index(TOOL_PVARS, name, &found);
    if (error) return error;
    if (pvars[found].class != class) return SL_T_ERR_INVALID_NAME;
    give_int(found, index);
    return SL_SUCCESS;
}

bool tool_pvar_needs_comm(int index) {
    return !catalogue_check(TOOL_PVARS, index) && pvars[index].measure_peer;
}

static struct list *handles_of(void *session) {
    return &((struct pvar_session *)session)->handles;
}

static int check_session(const void *session) {
    return handle_check(&sessions, session, SL_T_ERR_INVALID_SESSION);
}

static int check_handle(void *session, const void *handle) {
    int error = check_session(session);
    return error ? error : handle_check(handles_of(session), handle, SL_T_ERR_INVALID_HANDLE);
}

int tool_pvar_session_create(void **session) {
    int error = tool_check_open();
    if (!error) error = handle_new(&sessions, sizeof(struct pvar_session), session);
    if (!error) list_init(handles_of(*session));
    return error;
}

int tool_pvar_session_free(void **session) {
    int error = check_session(*session);
    if (error) return error;
    handles_delete(handles_of(*session));
    handle_delete(*session);
    *session = NULL;
    return SL_SUCCESS;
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
            if (peer) values[rank] += (uint64_t)handle->pvar->measure_peer(peer);
        }
    }
    return SL_SUCCESS;
}

int tool_pvar_handle_alloc(void *session, int index, const struct comm *comm, void **handle,
                           int *count) {
    int error = check_session(session);
    if (!error) error = catalogue_check(TOOL_PVARS, index);
    if (!error && pvars[index].measure_peer && !(comm && comm->addressable))
        error = SL_T_ERR_INVALID;
    int values = comm ? comm->addressable : 1;
    size_t bytes = sizeof(struct pvar_handle) + (size_t)values * sizeof(uint64_t);
    if (!error) error = handle_new(handles_of(session), bytes, handle);
    if (error) return error;
    struct pvar_handle *made = *handle;
    made->pvar = &pvars[index];
    made->comm = comm;
    made->comm_index = comm ? comm->object.index : 0;
    made->count = values;
    if (made->pvar->measure_peer && made->pvar->class == SL_T_PVAR_CLASS_AGGREGATE)
        read_peers(made, made->origins);
    give_int(made->count, count);
    return SL_SUCCESS;
}

int tool_pvar_handle_free(void *session, void **handle) {
    int error = check_session(session);
    return error ? error : handle_free(handles_of(session), handle);
}

static uint64_t total_of(const struct pvar_handle *handle) {
    return handle->total + (handle->started ? handle->pvar->measure() : 0);
}

static void set_total(struct pvar_handle *handle, uint64_t total, bool started) {
    handle->started = started;
    handle->total = total - (started ? handle->pvar->measure() : 0);
}

static void act(struct pvar_handle *handle, enum pvar_action action) {
    if (action == PVAR_RESET)
        set_total(handle, 0, handle->started);
    else
        set_total(handle, total_of(handle), action == PVAR_START);
}

static int check_total(void *session, const struct pvar_handle *handle, int error_if_gauge) {
    int error = check_handle(session, handle);
    return !error && is_gauge(handle->pvar) ? error_if_gauge : error;
}

/* To one total, or to all of the session's. */
int tool_pvar_apply(void *session, void *handle, enum pvar_action action) {
    int error_if_gauge = action == PVAR_RESET ? SL_T_ERR_PVAR_NO_WRITE : SL_T_ERR_PVAR_NO_STARTSTOP;
    bool all = handle == TOOL_ALL_HANDLES;
    int error = all ? check_session(session) : check_total(session, handle, error_if_gauge);
    if (error) return error;
    if (!all) {
        act(handle, action);
        return SL_SUCCESS;
    }
    LIST_FOR_EACH (node, handles_of(session)) {
        struct pvar_handle *each = CONTAINER_OF(node, struct pvar_handle, live);
        if (!is_gauge(each->pvar)) act(each, action);
    }
    return SL_SUCCESS;
}

int tool_pvar_read(void *session, void *handle, void *values) {
    int error = check_handle(session, handle);
    if (error) return error;
    if (!values) return SL_T_ERR_INVALID;
    const struct pvar *pvar = ((struct pvar_handle *)handle)->pvar;
    if (pvar->measure_peer) return read_peers(handle, values);
    *(uint64_t *)values = is_gauge(pvar) ? pvar->measure() : total_of(handle);
    return SL_SUCCESS;
}

int tool_pvar_readreset(void *session, void *handle, void *values) {
    int error = check_total(session, handle, SL_T_ERR_PVAR_NO_WRITE);
    if (!error) error = tool_pvar_read(session, handle, values);
    if (!error) act(handle, PVAR_RESET);
    return error;
}

int tool_pvar_write(void *session, void *handle, const void *values) {
    int error = check_total(session, handle, SL_T_ERR_PVAR_NO_WRITE);
    if (error) return error;
    if (!values) return SL_T_ERR_INVALID;
    set_total(handle, *(const uint64_t *)values, ((struct pvar_handle *)handle)->started);
    return SL_SUCCESS;
}

void pvars_close(void) {
    LIST_FOR_EACH (session, &sessions) handles_delete(handles_of(session));
    handles_delete(&sessions);
}
