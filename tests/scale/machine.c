#include "scale/machine.h"

#include "base/memory.h"
#include "base/settings.h"
#include "coll/node/channel.h"
#include "host/layout.h"
#include "layout.h"
#include "modules/hardware.h"
#include "p2p/p2p.h"

#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_BYTES = 256 << 10 };

extern const struct hardware_module module;

/* One end of a message. */
struct end {
    struct request request;
    struct list queue;
    struct buffer buffer;
    int rank, peer, tag;
    int64_t ready, number;
    bool is_real;
    struct end *other; /* Of a send that has been matched. */
};

/* Lies beside a flag in the segment. */
struct flag {
    int64_t written;
    int readers;
};

static struct rank {
    ucontext_t context;
    char *stack;
    struct comm comm;
    struct rank_entry entry;
    int host, local_rank;
    int64_t clock, last_load;
    struct flag *last_flag;
    int64_t sending_until, receiving_until, port_event;
    struct list sends, receives; /* To it and by it, not yet matched. */
    struct list matched;         /* Its sends that wait for a port, oldest first. */
    struct list watching;        /* In a set of waiters. */
    size_t arena_used;
    bool is_due, has_port_event, is_opening, has_finished;
} * ranks, *current;

static struct host {
    int64_t *sending_until, *receiving_until; /* By adapter. */
    size_t (*entered)[SEAT_LEVELS];           /* By the part's number. */
    struct seat *seats;
} * hosts;

static struct machine machine;
static struct outcome outcome;
static size_t segment_bytes;
static bool data_moves, any_opened;
static void (*running)(struct comm *comm);
static ucontext_t scheduler;

/* Events, in a binary heap. */

enum happening { ARRIVES, RUNS, TRIES_PORT }; /* In this order, at one time. */

static struct event {
    int64_t time;
    enum happening what;
    void *subject;
} * events;
static size_t event_count;

static bool precedes(struct event one, struct event other) {
    return one.time != other.time ? one.time < other.time : one.what < other.what;
}

static void schedule(int64_t time, enum happening what, void *subject) {
    struct event event = {time, what, subject};
    size_t place = event_count++;
    for (; place && precedes(event, events[(place - 1) / 2]); place = (place - 1) / 2)
        events[place] = events[(place - 1) / 2];
    events[place] = event;
}

static struct event next_event(void) {
    struct event first = events[0], last = events[--event_count];
    size_t place = 0;
    for (size_t child; (child = 2 * place + 1) < event_count; place = child) {
        child += child + 1 < event_count && precedes(events[child + 1], events[child]);
        if (!precedes(events[child], last)) break;
        events[place] = events[child];
    }
    events[place] = last;
    return first;
}

static int64_t later(int64_t one, int64_t other) {
    return one > other ? one : other;
}

static void wake(struct rank *rank, int64_t time) {
    if (rank->is_due || rank->has_finished) return;
    rank->is_due = true;
    schedule(later(time, rank->clock), RUNS, rank);
}

/* A host. */

static const int *seat_of(const struct rank *rank) {
    return hosts[rank->host].seats[rank->local_rank].parts;
}

static int64_t line_between(const struct rank *one, const struct rank *other) {
    if (seat_of(one)[SEAT_PACKAGE] != seat_of(other)[SEAT_PACKAGE]) return LINE_BETWEEN_PACKAGES;
    if (seat_of(one)[SEAT_CACHE] != seat_of(other)[SEAT_CACHE]) return LINE_BETWEEN_CACHES;
    return one == other ? 0 : LINE_IN_CACHE;
}

static void count_crossings(const struct rank *from, const struct rank *to, size_t bytes) {
    for (int level = 0; level < SEAT_LEVELS; level++) {
        if (seat_of(from)[level] == seat_of(to)[level]) continue;
        size_t *entered = &hosts[to->host].entered[seat_of(to)[level]][level];
        outcome.entered[level] = max_size(outcome.entered[level], *entered += bytes);
    }
}

/* Whose arena has the address, or NULL. */
static struct rank *owner_of(const volatile void *address) {
    size_t offset = (uintptr_t)address - (uintptr_t)segment_base;
    return offset < segment_bytes ? &ranks[offset / SEGMENT_ARENA_BYTES - 1] : NULL;
}

static bool is_read_from_afar(const void *from, size_t bytes) {
    struct rank *owner = owner_of(from);
    if (owner && owner != current) count_crossings(owner, current, bytes);
    return owner && owner != current;
}

/* What hooks.h names. */

void model_copy(void *to, const void *from, size_t bytes) {
    current->clock += (int64_t)bytes * (is_read_from_afar(from, bytes) ? SHARED_BYTE : LOCAL_BYTE);
    if (bytes && (data_moves || current->is_opening)) memmove(to, from, bytes);
}

void model_buffer_copy(const struct buffer *to, const struct buffer *from, size_t bytes) {
    model_copy(to->base, from->base, bytes);
}

void model_copy_from_peer(void *restrict to, const void *restrict from, size_t bytes) {
    model_copy(to, from, bytes);
}

void model_copy_for_peer(struct copy_costs *costs, void *restrict to, const void *restrict from,
                         size_t bytes) {
    (void)costs;
    model_copy(to, from, bytes);
}

void model_combine(const struct reducer *reducer, const void *left, const void *right, void *out,
                   size_t bytes) {
    is_read_from_afar(left, bytes);
    is_read_from_afar(right, bytes);
    current->clock += (int64_t)bytes * COMBINED_BYTE;
    if (data_moves) reducer_combine_packed(reducer, left, right, out, bytes);
}

static struct flag *flag_at(const volatile void *word) {
    return (struct flag *)((char *)word + segment_bytes);
}

void model_store(const volatile void *word) {
    current->is_opening = false;
    *flag_at(word) = (struct flag){.written = current->clock};
}

void model_load(const volatile void *word, memory_order order) {
    if (order != memory_order_acquire) return;
    struct flag *flag = current->last_flag = flag_at(word);
    current->last_load = current->clock;
    current->clock = later(current->clock, flag->written) + line_between(owner_of(word), current);
    bool is_slot = (uintptr_t)word % sizeof(struct outbox_slot) == 0 &&
                   (uintptr_t)word % (4 * SLOT_BYTES_MAX) != offsetof(struct outbox, finished);
    if (++flag->readers > outcome.watchers + 1 && is_slot) outcome.watchers = flag->readers - 1;
}

/* The last load has found nothing, and will be made again. */
bool model_join(struct waiters *waiters) {
    struct list *list = (struct list *)waiters->bits;
    current->clock = current->last_load;
    current->last_flag->readers--;
    if (!waiters->any) list_init(list);
    waiters->any = true;
    list_remove(&current->watching);
    list_append(list, &current->watching);
    return false;
}

void model_wake(struct waiters *waiters) {
    waiters->any = false;
    LIST_DRAIN (struct rank, rank, (struct list *)waiters->bits, watching)
        wake(rank, current->clock);
}

segment_offset model_allocate(size_t bytes) {
    any_opened = current->is_opening = true;
    current->arena_used += bytes;
    return (size_t)(current - ranks + 1) * SEGMENT_ARENA_BYTES + current->arena_used - bytes;
}

void model_prefault(void *start, size_t bytes) {
    (void)start, (void)bytes;
}

void model_wait(void) {
    swapcontext(&current->context, &scheduler);
}

/* Messages. */

static void free_end(struct object *object) {
    free(object);
}

static void try_port_at(struct rank *sender, int64_t time) {
    if (sender->has_port_event && sender->port_event <= time) return;
    sender->has_port_event = true;
    schedule(sender->port_event = time, TRIES_PORT, sender);
}

static int post(bool sends, const struct buffer *buffer, int peer, int tag,
                struct request **request) {
    static const struct request_methods methods;
    struct end *end = must_allocate_bytes(sizeof *end, "messages");
    *end = (struct end){
        .request = {.object = {.references = 1, .destroy = free_end}, .methods = &methods},
        .buffer = *buffer,
        .rank = (int)(current - ranks),
        .peer = peer,
        .tag = tag,
        .ready = current->clock,
        .is_real = data_moves || current->is_opening};
    static int64_t posted;
    end->number = posted++;
    *request = &end->request;
    struct rank *receiver = sends ? &ranks[peer] : current;
    LIST_FOR_EACH_ITEM (struct end, other, sends ? &receiver->receives : &receiver->sends, queue) {
        if (other->peer != end->rank || other->rank != peer || other->tag != tag) continue;
        struct end *send = sends ? end : other;
        list_remove(&other->queue);
        send->other = sends ? other : end;
        send->ready = later(end->ready, other->ready);
        struct list *matched = &ranks[send->rank].matched, *next = matched;
        while (next->previous != matched &&
               CONTAINER_OF(next->previous, struct end, queue)->number > send->number)
            next = next->previous;
        list_append(next, &send->queue);
        try_port_at(&ranks[send->rank], send->ready);
        return SL_SUCCESS;
    }
    list_append(sends ? &receiver->sends : &receiver->receives, &end->queue);
    return SL_SUCCESS;
}

int model_isend(const struct buffer *data, int dest, int tag, struct context *context,
                enum send_mode mode, struct request **request) {
    (void)context, (void)mode;
    return post(true, data, dest, tag, request);
}

int model_irecv(const struct buffer *room, int source, int tag, struct context *context,
                struct request **request) {
    (void)context;
    return post(false, room, source, tag, request);
}

static int64_t pass_adapter(int64_t *until, const struct rank *rank, int64_t now, size_t bytes) {
    until +=
        spread_part(placement_size(&job.placement, rank->host), machine.adapters, rank->local_rank);
    return *until = later(*until, now) + (int64_t)bytes * NETWORK_BYTE;
}

static int64_t carry(struct rank *from, struct rank *to, int64_t now, size_t bytes) {
    if (from->host != to->host)
        return NETWORK_MESSAGE +
               later(pass_adapter(hosts[from->host].sending_until, from, now, bytes),
                     pass_adapter(hosts[to->host].receiving_until, to, now, bytes));
    count_crossings(from, to, bytes);
    return now + HOST_MESSAGE + line_between(from, to) + (int64_t)bytes * SHARED_BYTE;
}

static void try_port(struct rank *sender, int64_t now) {
    if (!sender->has_port_event || sender->port_event != now) return;
    sender->has_port_event = false;
    struct end *send = LIST_FIRST(struct end, &sender->matched, queue);
    struct rank *receiver = &ranks[send->peer];
    int64_t start = later(send->ready, later(sender->sending_until, receiver->receiving_until));
    bool is_local = sender->host == receiver->host; /* Then the receiver's core copies it. */
    if (is_local) start = later(start, receiver->clock);
    if (start <= now) {
        start = sender->sending_until = receiver->receiving_until =
            carry(sender, receiver, now, send->buffer.bytes);
        if (is_local) receiver->clock = start;
        list_remove(&send->queue);
        schedule(start, ARRIVES, send);
    }
    if (!list_empty(&sender->matched)) try_port_at(sender, start);
}

static void complete(struct end *end, int64_t now) {
    struct rank *rank = &ranks[end->rank];
    const struct collective *collective = end->request.listener;
    end->request.state = REQUEST_COMPLETE;
    end->request.completed(&end->request);
    if (collective->messages) return;
    rank->clock = later(rank->clock, now);
    wake(rank, now);
}

static void arrive(struct end *send, int64_t now) {
    struct end *receive = send->other;
    if (send->buffer.bytes > receive->buffer.bytes) errx(1, "a message is too long for its room");
    if (send->is_real && send->buffer.bytes)
        memcpy(receive->buffer.base, send->buffer.base, send->buffer.bytes);
    receive->request.status.bytes = send->buffer.bytes;
    complete(receive, now);
    complete(send, now);
}

/* Running. */

static void run_program(void) {
    running(&current->comm);
    current->has_finished = true;
    outcome.time = later(outcome.time, current->clock);
}

static void resume(struct rank *rank, int64_t now) {
    rank->is_due = false;
    rank->clock = later(rank->clock, now);
    current = rank;
    job.rank = rank->comm.rank;
    job.host = rank->host;
    job.local_rank = rank->local_rank;
    job.local_size = placement_size(&job.placement, rank->host);
    job.seats = hosts[rank->host].seats;
    own_entry = &rank->entry;
    swapcontext(&scheduler, &rank->context);
}

static NOINLINE void start_rank(struct rank *rank, int64_t now) {
    rank->has_finished = false;
    getcontext(&rank->context);
    rank->context.uc_stack = (stack_t){.ss_sp = rank->stack, .ss_size = STACK_BYTES};
    rank->context.uc_link = &scheduler;
    makecontext(&rank->context, run_program, 0);
    wake(rank, now);
}

struct outcome machine_run(void (*program)(struct comm *comm), bool moves_data) {
    static int64_t start;
    running = program;
    data_moves = moves_data;
    do {
        start += outcome.time;
        any_opened = false;
        outcome = (struct outcome){0};
        for (int host = 0; host < job.host_count; host++)
            memset(hosts[host].entered, 0, (size_t)job.host_processors * sizeof *hosts->entered);
        for (int rank = 0; rank < job.size; rank++) start_rank(&ranks[rank], start);
        while (event_count) {
            struct event event = next_event();
            if (event.what == RUNS) resume(event.subject, event.time);
            if (event.what == TRIES_PORT) try_port(event.subject, event.time);
            if (event.what == ARRIVES) arrive(event.subject, event.time);
        }
        for (int rank = 0; rank < job.size; rank++)
            if (!ranks[rank].has_finished) errx(1, "rank %d hangs", rank);
        outcome.time -= start;
    } while (any_opened);
    return outcome;
}

static void *reserve(size_t bytes) {
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) err(1, "%zu bytes of address space", bytes);
    return start;
}

/* The launcher's own binding gives the seats. */
static void build_host(struct host *host, int size) {
    host->sending_until = must_allocate((size_t)machine.adapters, sizeof(int64_t), "adapters");
    host->receiving_until = must_allocate((size_t)machine.adapters, sizeof(int64_t), "adapters");
    host->entered = must_allocate((size_t)job.host_processors, sizeof *host->entered, "counts");
    host->seats = must_allocate((size_t)size, sizeof *host->seats, "seats");
    struct processor_set *shares = must_allocate((size_t)size, sizeof *shares, "shares");
    module.share(size, shares);
    if (!CPU_COUNT_S(sizeof *shares, shares->words)) errx(1, "%d ranks do not fit on a host", size);
    for (int index = 0; index < size; index++) host->seats[index] = module.locate(&shares[index]);
    free(shares);
}

static void build_job(void) {
    int host_count = (machine.ranks + machine.per_host - 1) / machine.per_host;
    int *host_of = must_allocate((size_t)machine.ranks, sizeof *host_of, "hosts");
    const char **names = (const char **)must_allocate((size_t)host_count, sizeof *names, "hosts");
    for (int host = 0; host < host_count; host++) names[host] = "host";
    for (int rank = 0; rank < machine.ranks; rank++)
        host_of[rank] = machine.cyclic ? rank % host_count : rank / machine.per_host;
    setenv("HWLOC_SYNTHETIC", machine.topology, true);
    job = (struct job){.id = 1, .size = machine.ranks, .host_processors = module.count("pu")};
    if (set_layout(host_count, names, host_of)) errx(1, "the layout is refused");
    free(host_of);
    free((void *)names);
    networks.costs = (struct costs){NETWORK_MESSAGE, NETWORK_BYTE, machine.adapters};
    settings.coll_shared_after = 0;
    doorbell_armings = 1; /* So that a rank says what it waits for. */
}

void machine_build(const struct machine *given) {
    static struct group everyone;
    machine = *given;
    build_job();
    size_t count = (size_t)job.size;
    everyone.roster = roster_of_range(process_of(job.id, 0), 1, job.size);
    segment_bytes = (count + 1) * SEGMENT_ARENA_BYTES;
    segment_base = reserve(2 * segment_bytes);
    events = reserve((count + 4) * count * sizeof *events);
    hosts = must_allocate((size_t)job.host_count, sizeof *hosts, "hosts");
    for (int host = 0; host < job.host_count; host++)
        build_host(&hosts[host], placement_size(&job.placement, host));
    ranks = must_allocate(count, sizeof *ranks, "ranks");
    char *stacks = reserve(count * STACK_BYTES);
    for (int number = 0; number < job.size; number++) {
        struct rank *rank = &ranks[number];
        rank->stack = stacks + (size_t)number * STACK_BYTES;
        rank->comm = (struct comm){.rank = number,
                                   .size = job.size,
                                   .group = &everyone,
                                   .collective.roster = &everyone.roster};
        rank->host = boot_host_of(number);
        rank->local_rank = boot_local_rank_of(number);
        list_init(&rank->sends);
        list_init(&rank->receives);
        list_init(&rank->matched);
        list_init(&rank->watching);
    }
}

bool model_reaches(process_id process) {
    return boot_host_of(process_rank(process)) == job.host;
}
