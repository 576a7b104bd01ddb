#include "p2p/stall.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "engine/wait.h"
#include "os/futex.h"
#include "p2p/fetch.h"
#include "p2p/held.h"

enum {
    FIRST_INTERVAL = MILLISECOND,
    LONGEST_INTERVAL = 128 * MILLISECOND,
    STALLED = MILLISECOND / 2, /* With nothing achieved for this long. */
    /* A receiver may keep busy for ever while it looks out for a later message from the sender. */
    OVERDUE = 200 * MILLISECOND,
    HOPELESS = SECOND,
};

struct stall_query {
    process_id sender, receiver;
    process_id checkpoint; /* Brent's way to notice a cycle that the sender is not part of. */
    uint32_t hops;
    uint8_t overdue;
    uint8_t hopeless; /* Each rank so far has long been in a call that only the next can end. */
};

static void query(struct flow *flow, int64_t now) {
    int64_t waited = now - flow->stall.since;
    struct stall_query query = {.sender = process_of(job.id, job.rank),
                                .receiver = flow->peer->link.process,
                                .overdue = waited >= OVERDUE,
                                .hopeless = waited >= HOPELESS && wait_state.blocking &&
                                            wait_state.awaited};
    peer_signal_quietly(flow->peer, PACKET_STALL_QUERY, &query, sizeof query);
    flow->stall.interval = (int64_t)min_size(
        max_size(2 * (size_t)flow->stall.interval, FIRST_INTERVAL), LONGEST_INTERVAL);
    flow->stall.next_query = now + flow->stall.interval;
}

static bool holds_up_program(const struct flow *flow) {
    return !list_empty(&flow->held.bufferable) &&
           (!wait_state.awaited || wait_state.awaited == flow->peer);
}

void stall_relieve(void) {
    LIST_FOR_EACH (node, &flows_with_held_sends) {
        struct flow *flow = CONTAINER_OF(node, struct flow, held.flows);
        if (holds_up_program(flow)) held_set_aside(flow);
    }
}

int64_t stall_when_idle(void) {
    int64_t now = clock_nanoseconds(), until_next = FOREVER;
    LIST_FOR_EACH (node, &flows_with_held_sends) {
        struct flow *flow = CONTAINER_OF(node, struct flow, held.flows);
        if (!holds_up_program(flow)) continue;
        if (!flow->stall.since)
            flow->stall = (struct stall_clock){.since = now, .next_query = now + FIRST_INTERVAL};
        if (now >= flow->stall.next_query) query(flow, now);
        if (flow->stall.next_query - now < until_next) until_next = flow->stall.next_query - now;
    }
    return until_next;
}

/* How long the program has been trying in vain, or -1 if it is computing. Times are taken only
 * when queries come, so that waits and tests need not read the clock. */
static int64_t time_stalled(void) {
    static uint64_t achievements, attempts;
    static int64_t achieved_at, attempted_at;
    int64_t now = clock_nanoseconds();
    if (achievements != wait_state.achievements || !achieved_at) achieved_at = now;
    if (attempts != wait_state.attempts) attempted_at = now;
    achievements = wait_state.achievements;
    attempts = wait_state.attempts;
    return now - attempted_at < STALLED ? now - achieved_at : -1;
}

static void pass_on(struct stall_query query, struct peer *next) {
    process_id self = process_of(job.id, job.rank);
    if (query.checkpoint == self) return;
    if ((query.hops & (query.hops + 1)) == 0) query.checkpoint = self;
    query.hops++;
    peer_signal_quietly(next, PACKET_STALL_QUERY, &query, sizeof query);
}

static void query_arrived(struct peer *from, const void *header) {
    struct stall_query query = *(const struct stall_query *)header;
    int64_t stalled = time_stalled();
    if (stalled < 0) return;
    struct peer *next = wait_state.awaited;
    /* Ranks of two jobs may have no way to each other. */
    if (next && next->link.process != query.sender &&
        (process_job(next->link.process) != job.id || process_job(query.sender) != job.id))
        next = NULL;
    bool elsewhere = next && next->link.process != query.sender;
    query.hopeless &= next && wait_state.blocking && stalled >= HOPELESS;
    if (!elsewhere && stalled >= STALLED) {
        peer_signal_quietly(peer_of(query.sender), PACKET_RELIEF, &query, sizeof query);
    } else if (!query.hops && query.overdue && fetch_is_hungry(from)) {
        query.hopeless = false;
        peer_signal_quietly(from, PACKET_RELIEF, &query, sizeof query);
    } else if (elsewhere && (wait_state.blocking || stalled >= STALLED)) {
        pass_on(query, next);
    }
}

static void report_limit(const struct stall_query *query, int64_t waited) {
    static bool warned;
    int receiver = process_rank(query->receiver);
    size_t limit = settings.flow_overflow_limit;
    if (query->hopeless)
        fatal(
            "deadlock: rank %d cannot receive this rank's messages until it sends more, and those "
            "already buffered fill flow_overflow_limit (%zu bytes). Receive sooner, use MPI_Isend, "
            "or raise that setting.",
            receiver, limit);
    if (warned || waited < HOPELESS) return;
    warned = true;
    warn_user("rank %d is not receiving this rank's messages, and those already buffered fill "
              "flow_overflow_limit (%zu bytes), so this rank waits. If the job is stuck, receive "
              "sooner, use MPI_Isend, or raise that setting.",
              receiver, limit);
}

static void relief_arrived(struct peer *from, const void *header) {
    (void)from;
    const struct stall_query *query = header;
    struct flow *flow = flow_of(peer_of(query->receiver));
    int64_t now = clock_nanoseconds();
    if (!flow->stall.since) return; /* Credit has come meanwhile. */
    uint64_t aside_before = held_aside_bytes();
    /* If a useless answer ended the back-off too, queries would breed on a slow link. */
    if (!held_set_aside(flow))
        report_limit(query, now - flow->stall.since);
    else if (held_aside_bytes() != aside_before)
        flow->stall = (struct stall_clock){.since = now, .next_query = now};
}

void stall_open(void) {
    peer_on_signal(PACKET_STALL_QUERY, query_arrived);
    peer_on_signal(PACKET_RELIEF, relief_arrived);
}
