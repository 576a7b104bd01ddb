#include "diagnose/observe.h"

#include "coll/collective.h"
#include "p2p/arrival.h"
#include "p2p/send.h"
#include "rma/window.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

enum { PAGE = 4096, SLOTS_AT_ONCE = 256, MOST_SLOTS = 1 << 22, IDLE_SCOPES = 32 };

struct observer {
    pid_t pid;
    struct roots roots;
    struct rest rest;      /* Zeroes unless the rank is resting. */
    uint64_t posted_dated; /* Of the queue that is being read. */
    size_t limit, awaited;
    struct snapshot *snapshot;
};

uint32_t observe_layout(void) {
    static const size_t sizes[] = {
        sizeof(struct roots),        sizeof(struct wait_state),       sizeof(struct peer),
        sizeof(struct endpoint),     sizeof(struct p2p_state),        sizeof(struct send),
        sizeof(struct receive),      sizeof(struct arrival),          sizeof(struct comm),
        sizeof(struct collective),   sizeof(struct window),           sizeof(struct summary),
        sizeof(struct member),       sizeof(struct coll_state),       sizeof(struct rank_entry),
        sizeof(struct debug_record), offsetof(struct rank_entry, pid)};
    uint32_t digest = 0;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) digest = digest * 131 + (uint32_t)sizes[i];
    for (const char *c = SLUICE_VERSION; *c; c++) digest = digest * 131 + (uint8_t)*c;
    return digest;
}

bool observe_bytes(pid_t pid, void *to, const void *from, size_t bytes) {
    if (from && pid == OBSERVE_SELF) return memcpy(to, from, bytes);
    if (from && process_vm_readv(pid, &(struct iovec){to, bytes}, 1,
                                 &(struct iovec){(void *)from, bytes}, 1, 0) == (ssize_t)bytes)
        return true;
    memset(to, 0, bytes);
    return false;
}

void observe_name(pid_t pid, char *to, const char *from, size_t room) {
    memset(to, 0, room);
    if (!from) return;
    if (pid == OBSERVE_SELF) {
        memcpy(to, from, strnlen(from, room - 1));
        return;
    }
    size_t on_page = min_size(room - 1, PAGE - (uintptr_t)from % PAGE);
    if (observe_bytes(pid, to, from, on_page) && !memchr(to, 0, on_page))
        observe_bytes(pid, to + on_page, from + on_page, room - 1 - on_page);
    /* What lies past its end may be the program's data. */
    size_t length = strlen(to);
    memset(to + length, 0, room - length);
}

typedef void visitor(struct observer *observer, const void *address);

static void visit_objects(struct observer *observer, enum object_kind kind, visitor *visit) {
    struct object_table table;
    const void *batch[SLOTS_AT_ONCE];
    OBSERVE(observer->pid, table, &observer->roots.objects[kind]);
    for (size_t done = 0; done < min_size(table.used, MOST_SLOTS); done += SLOTS_AT_ONCE) {
        size_t taken = min_size(table.used - done, SLOTS_AT_ONCE);
        if (!observe_bytes(observer->pid, batch, table.slots + done, taken * sizeof *batch)) return;
        for (size_t i = 0; i < taken; i++)
            if (batch[i]) visit(observer, batch[i]);
    }
}

static int peer_rank(const struct observer *observer, const struct peer *peer) {
    process_id process;
    if (!peer || !OBSERVE(observer->pid, process, &peer->link.process)) return PEER_ANY;
    return process_job(process) == process_job(observer->roots.identity) ? process_rank(process)
                                                                         : PEER_OUTSIDE;
}

static uint64_t context_of(const struct observer *observer, const struct comm *comm) {
    uint64_t id = 0;
    if (comm) OBSERVE(observer->pid, id, &comm->user.id);
    return id;
}

static uint64_t window_context(const struct observer *observer, const struct window *address) {
    struct window window;
    OBSERVE(observer->pid, window, address);
    return context_of(observer, window.comm);
}

static int age_of(uint32_t date) {
    int32_t age = (int32_t)(clock_date() - date);
    return age < 0 ? 0 : age;
}

static struct item new_item(enum item_kind kind, uint64_t context, int peer, bool awaited) {
    return (struct item){
        .context = context, .kind = kind, .peer = peer, .age = UNKNOWN_AGE, .awaited = awaited};
}

static struct item message_item(enum item_kind kind, struct envelope envelope, int peer,
                                size_t bytes) {
    struct item item = new_item(kind, envelope.context, peer, false);
    item.tag = envelope.tag;
    item.bytes = bytes;
    item.has_bytes = kind != ITEM_PROBE;
    return item;
}

/* What the rank waits for has an allowance of its own, so a long queue cannot hide it. */
static void add(struct observer *observer, struct item item) {
    uint64_t before = item.kind < QUEUES ? observer->snapshot->summary.queued[item.kind]++ : 0;
    if (before < observer->limit || item.kind == ITEM_DEATH ||
        (item.awaited && observer->awaited++ < observer->limit))
        bytes_append(&observer->snapshot->items, &item, sizeof item);
}

/* The parts of a persistent request or a send-receive name it as their listener. */
static bool is_awaited(const struct observer *observer, const struct request *request,
                       const void *address) {
    const struct rest *rest = &observer->rest;
    if (rest->reason == WAIT_ANY_REQUEST) return true;
    return rest->reason == WAIT_REQUEST &&
           (rest->subject == address || (request->completed && rest->subject == request->listener));
}

static void add_collective(struct observer *observer, const void *address, bool awaited) {
    struct collective collective;
    struct coll_state state;
    if (!OBSERVE(observer->pid, collective, address) ||
        !OBSERVE(observer->pid, state, collective.state))
        return;
    struct item item =
        new_item(ITEM_COLLECTIVE, context_of(observer, collective.comm), PEER_ANY, awaited);
    enum coll_operation operation = collective.operation;
    item.operation = (uint8_t)operation;
    item.persistent = collective.form.kind == COLL_PERSISTENT;
    item.number = collective.number;
    /* An intercommunicator's two groups give different roots and sizes. */
    item.has_root = !state.local && operation <= COLL_SCATTER;
    if (item.has_root) item.root = collective.root;
    item.has_bytes = !state.local && (operation == COLL_BCAST || operation == COLL_REDUCE ||
                                      operation == COLL_ALLREDUCE);
    if (item.has_bytes) item.bytes = collective.bytes;
    add(observer, item);
}

static void add_send(struct observer *observer, const void *address, bool awaited) {
    struct send send;
    if (!OBSERVE(observer->pid, send, address)) return;
    struct item item =
        message_item(send.stage == SEND_HELD ? ITEM_HELD : ITEM_SEND, send.envelope,
                     peer_rank(observer, send.request.awaited), send.packet.payload.bytes);
    item.age = age_of(send.date);
    item.awaited = awaited;
    add(observer, item);
}

static void visit_request(struct observer *observer, const void *address) {
    struct request request;
    struct request_methods methods;
    if (!OBSERVE(observer->pid, request, address) || !request.object.references ||
        !request_pending(&request) || !OBSERVE(observer->pid, methods, request.methods))
        return;
    bool awaited = is_awaited(observer, &request, address);
    if (methods.kind == REQUEST_SEND) add_send(observer, address, awaited);
    if (methods.kind == REQUEST_COLLECTIVE) add_collective(observer, address, awaited);
    if (methods.kind == REQUEST_GENERALIZED && awaited)
        add(observer, new_item(ITEM_OUTSIDER, 0, PEER_OUTSIDE, true));
}

static void visit_posted(struct observer *observer, const void *node) {
    const struct receive *address = CONTAINER_OF(node, struct receive, posted.order);
    struct receive receive;
    if (!OBSERVE(observer->pid, receive, address)) return;
    struct item item =
        message_item(ITEM_RECEIVE, receive.posted.pattern,
                     peer_rank(observer, receive.request.awaited), receive.sink.buffer.bytes);
    item.has_bytes = !receive.claiming;
    if (receive.posted.number <= observer->posted_dated) item.age = age_of(receive.posted.date);
    item.awaited = is_awaited(observer, &receive.request, address);
    add(observer, item);
}

static void visit_unexpected(struct observer *observer, const void *node) {
    struct arrival arrival;
    if (!OBSERVE(observer->pid, arrival, CONTAINER_OF(node, struct arrival, unexpected.order)))
        return;
    struct item item = message_item(ITEM_UNEXPECTED, arrival.unexpected.envelope,
                                    peer_rank(observer, arrival.peer), arrival.bytes);
    item.age = age_of(arrival.unexpected.date);
    if (arrival.form != ARRIVAL_ANNOUNCED) observer->snapshot->summary.queue_bytes += arrival.bytes;
    add(observer, item);
}

static void visit_list(struct observer *observer, const struct list *head, visitor *visit) {
    struct list links;
    if (!OBSERVE(observer->pid, links, head)) return;
    const struct list *previous = head, *node = links.next;
    for (size_t left = MOST_SLOTS; left && node != head; left--) {
        if (!OBSERVE(observer->pid, links, node) || links.previous != previous) return;
        visit(observer, node);
        previous = node;
        node = links.next;
    }
}

static process_id first_member(const struct observer *observer, const struct group *address,
                               int *size) {
    struct group group;
    if (!OBSERVE(observer->pid, group, address)) return UINT64_MAX;
    *size += group.roster.size;
    process_id first = group.roster.first;
    if (group.roster.members) OBSERVE(observer->pid, first, group.roster.members);
    return first;
}

static bool is_mentioned(const struct snapshot *snapshot, uint64_t context) {
    FOR_EACH_IN (struct item, item, snapshot->items)
        if (item->context - context < CONTEXT_LOCAL) return true;
    return false;
}

static void visit_comm(struct observer *observer, const void *address) {
    struct bytes *scopes = &observer->snapshot->scopes;
    struct comm comm;
    if (!OBSERVE(observer->pid, comm, address) || !comm.group) return;
    if (scopes->length >= max_size(observer->limit, IDLE_SCOPES) * sizeof(struct scope) &&
        !is_mentioned(observer->snapshot, comm.user.id))
        return;
    struct scope scope = {.context = comm.user.id};
    scope.first = first_member(observer, comm.group, &scope.size);
    scope.first = min_size(scope.first, first_member(observer, comm.remote, &scope.size));
    if (comm.coll) OBSERVE(observer->pid, scope.collectives, &comm.coll->started);
    observe_name(observer->pid, scope.name, comm.name, sizeof scope.name);
    bytes_append(scopes, &scope, sizeof scope);
}

static void add_locks(struct observer *observer, const void *address) {
    struct window window;
    struct member member;
    if (!OBSERVE(observer->pid, window, address)) return;
    const struct member *next = window.first_member;
    for (int left = window.size; left > 0 && OBSERVE(observer->pid, member, next); left--) {
        if (member.access >= ACCESS_SHARED)
            add(observer, new_item(ITEM_LOCK, context_of(observer, window.comm),
                                   peer_rank(observer, member.peer), false));
        next = member.next;
    }
}

/* A window stands in the place of its private communicator. */
static void name_window(struct observer *observer, const void *address) {
    struct window window;
    if (!OBSERVE(observer->pid, window, address)) return;
    uint64_t context = context_of(observer, window.comm);
    FOR_EACH_IN (struct scope, each, observer->snapshot->scopes) {
        if (each->context != context) continue;
        struct scope *scope = (struct scope *)each;
        scope->is_window = true;
        observe_name(observer->pid, scope->name, window.name, sizeof scope->name);
    }
}

static void visit_peer(struct observer *observer, const void *address) {
    const struct peer *peer = CONTAINER_OF(address, struct peer, all);
    struct peer copy;
    OBSERVE(observer->pid, copy, peer);
    traffic_add(&observer->snapshot->summary.traffic, &copy.traffic);
    if (copy.dead && !copy.link.endpoint)
        add(observer, new_item(ITEM_DEATH, 0, peer_rank(observer, peer), false));
}

/* Adds what the rank waits for, unless that is among its requests. */
static void add_wait(struct observer *observer) {
    const void *subject = observer->rest.subject;
    int peer = peer_rank(observer, observer->rest.awaited);
    if (observer->rest.reason == WAIT_COLLECTIVE) {
        add_collective(observer, subject, true);
    } else if (observer->rest.reason == WAIT_PROBE) {
        struct envelope pattern;
        OBSERVE(observer->pid, pattern, subject);
        struct item item = message_item(ITEM_PROBE, pattern, peer, 0);
        item.awaited = true;
        add(observer, item);
    } else if (observer->rest.reason == WAIT_WINDOW) {
        add(observer, new_item(ITEM_WINDOW, window_context(observer, subject), PEER_ANY, true));
    } else if (observer->rest.reason == WAIT_TARGET) {
        struct member member;
        OBSERVE(observer->pid, member, subject);
        add(observer, new_item(ITEM_TARGET, window_context(observer, member.window),
                               peer_rank(observer, member.peer), true));
    } else if (observer->rest.reason == WAIT_OUTSIDER) {
        add(observer, new_item(ITEM_OUTSIDER, 0, PEER_OUTSIDE, true));
    } else {
        FOR_EACH_IN (struct item, item, observer->snapshot->items)
            if (item->awaited) return;
        bool leaving = observer->snapshot->summary.leaving && peer == PEER_ANY;
        add(observer, new_item(leaving ? ITEM_COLLECTIVE : ITEM_PEER, 0, peer, true));
    }
}

pid_t observe_python(pid_t pid, const struct roots *roots, char traceback[PYTHON_STACK_BYTES]) {
    int64_t since;
    OBSERVE(pid, since, &roots->waits->rest.since);
    if (since != roots->python.since ||
        !observe_bytes(pid, traceback, roots->python.traceback, PYTHON_STACK_BYTES))
        return 0;
    traceback[PYTHON_STACK_BYTES - 1] = '\0';
    return roots->python.thread;
}

bool observe_is_inside(pid_t pid, const struct roots *roots, bool *inside) {
    struct engine_lock lock;
    if (!OBSERVE(pid, lock, roots->lock)) return false;
    *inside = lock.depth;
    for (int number = 0; number < ENDPOINTS; number++)
        *inside |= lock.endpoints[number].mutex.taken;
    /* A thread that waits has let go of its lock. */
    unsigned in_use = 0;
    if (lock.threaded) observe_bytes(pid, &in_use, roots->endpoints_in_use, sizeof in_use);
    for (; in_use && !*inside; in_use &= in_use - 1) {
        const struct list *waits = &roots->endpoints[__builtin_ctz(in_use)].waits, *first;
        *inside = observe_bytes(pid, &first, &waits->next, sizeof(void *)) && first != waits;
    }
    return true;
}

/* Reads those that are in use, and returns how many there are. */
static int read_endpoints(const struct observer *observer, struct endpoint *copies) {
    unsigned in_use;
    int count = 0;
    observe_bytes(observer->pid, &in_use, observer->roots.endpoints_in_use, sizeof in_use);
    for (int number = 0; number < ENDPOINTS; number++)
        if (in_use >> number & 1)
            count += OBSERVE(observer->pid, copies[count], &observer->roots.endpoints[number]);
    return count;
}

static void visit_endpoint(struct observer *observer, const struct endpoint *copy) {
    const struct match_queues *queues = &copy->p2p->queues;
    traffic_add(&observer->snapshot->summary.traffic, &copy->peers.former);
    visit_list(observer, &observer->roots.endpoints[copy->number].peers.all, visit_peer);
    if (!OBSERVE(observer->pid, observer->posted_dated, &queues->posted_dated)) return;
    visit_list(observer, &queues->posted.order, visit_posted);
    visit_list(observer, &queues->unexpected.order, visit_unexpected);
}

static void read_activity(struct observer *observer, uint64_t achievements,
                          struct summary *summary) {
    struct wait_state waits;
    bool inside = false;
    OBSERVE(observer->pid, waits, observer->roots.waits);
    observe_is_inside(observer->pid, &observer->roots, &inside);
    summary->taken = clock_nanoseconds();
    summary->waited = waits.waited;
    summary->state = inside ? STATE_IN_MPI : STATE_COMPUTING;
    if (!waits.rest.since || waits.rest.achievements != achievements) return;
    observer->rest = waits.rest;
    summary->state = STATE_WAITING;
    summary->awaits_any = waits.rest.reason == WAIT_ANY_REQUEST;
    summary->resting_for = summary->taken - waits.rest.since;
    summary->waited += summary->taken - waits.waited_until;
}

bool observe_rank(pid_t pid, const struct rank_entry *entry, size_t limit,
                  struct snapshot *snapshot) {
    const struct debug_record *record = (const struct debug_record *)entry->debug_record;
    struct observer observer = {.pid = pid, .limit = limit, .snapshot = snapshot};
    struct summary *summary = &snapshot->summary;
    const struct roots *roots = &observer.roots;
    summary->rank = entry->rank;
    summary->pid = entry->pid;
    summary->leaving = record->leaving;
    /* The pid may be another process's by now, or in another namespace. */
    if (!OBSERVE(pid, observer.roots, record->roots) || roots->launch_id != record->job_id ||
        process_rank(roots->identity) != entry->rank)
        return false;
    observe_name(pid, summary->host, roots->host, sizeof summary->host);
    observe_name(pid, summary->program, roots->program, sizeof summary->program);

    struct endpoint copies[ENDPOINTS];
    int count = read_endpoints(&observer, copies);
    uint64_t achievements = 0;
    for (int i = 0; i < count; i++) achievements += copies[i].achievements;
    read_activity(&observer, achievements, summary);
    observe_bytes(pid, &summary->queue_bytes, roots->aside, sizeof *roots->aside);
    for (int i = 0; i < count; i++)
        if (copies[i].p2p) visit_endpoint(&observer, &copies[i]);
    visit_objects(&observer, OBJECT_REQUEST, visit_request);
    visit_objects(&observer, OBJECT_WINDOW, add_locks);
    if (summary->state == STATE_WAITING) add_wait(&observer);

    for (size_t i = 0; i < COUNT_OF(roots->predefined); i++)
        visit_comm(&observer, roots->predefined[i]);
    visit_objects(&observer, OBJECT_COMM, visit_comm);
    visit_objects(&observer, OBJECT_WINDOW, name_window);
    return true;
}
