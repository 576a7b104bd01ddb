/* Once rank 0 has long been blocked, it sends four waves over the job, each after every rank has
 * answered the last. They go by packets down a tree of hosts' first ranks, and within a host
 * through the segment. Ranks answer only as they rest, so a busy or stopped rank just holds the
 * wave up.
 *
 *   GATHER   Answer once you have long been blocked yourself, with no packet waiting to leave.
 *   CHECK    Have you done anything since? Most sweeps end here.
 *   FLUSH    The same, once an echo has come back over each of your network links.
 *   CONFIRM  The same, with a snapshot.
 *
 * If nobody has, then all stood still from the end of GATHER on. Links keep order, so every earlier
 * packet had been handled by the end of FLUSH. Each rank then polled and looked at its condition
 * once more before it confirmed, so nothing is left that could move any of them. */
#include "diagnose/sweep.h"

#include "base/settings.h"
#include "boot/boot.h"
#include "diagnose/debug_record.h"
#include "diagnose/report.h"
#include "diagnose/standstill.h"
#include "diagnose/stillness.h"
#include "engine/engine.h"
#include "os/futex.h"
#include "transport/transports.h"

#include <string.h>

enum { FAN_OUT = 4, LOOK_AT_TESTS = 100 * MILLISECOND };

/* A wave is a word: one of these, PROOF_ONLY once a suspicion has been printed, and a count. */
enum question { GATHER = 1, CHECK, FLUSH, CONFIRM };
enum { QUESTION_BITS = 7, PROOF_ONLY = 8, NEXT_SWEEP = 16 };

enum finding { MOVED = 1, DOUBTFUL = 2 };

static bool closed;

/* Every rank's part. */
static struct {
    uint32_t noticed, answered; /* Waves. */
    uint64_t activity;          /* When it answered GATHER. */
    bool doubtful, called;
    atomic_int echoes_due;
} own;

/* A host beneath this one. */
struct branch {
    struct sink sink;
    struct bytes snapshots;
};

/* The part of a host's first rank. */
static struct {
    uint32_t asked, begun, finished; /* Waves. */
    int64_t not_before;              /* At rank 0: when the next sweep may begin. */
    int branches_due;
    struct branch branches[FAN_OUT];
    struct packet answer;
    struct bytes snapshots;
} lead;

static enum question question_of(uint32_t wave) {
    return wave & QUESTION_BITS;
}

static struct debug_record *host(void) {
    return debug_record_of(0);
}

static struct peer *first_rank_of(int host) {
    return peer_of(process_of(job.id, boot_first_rank_of(host)));
}

/* A router may add a peer as it posts, even to the last, and that is called too. */
static void call_network_peers(const struct list *peers) {
    for (struct list *node = peers->next; node != peers; node = node->next) {
        struct peer *peer = CONTAINER_OF(node, struct peer, all);
        if (process_job(peer->link.process) != job.id || peer->link.local_rank >= 0) continue;
        own.echoes_due++;
        peer_signal_quietly(peer, PACKET_CALL, NULL, 0);
    }
}

static void call_arrived(struct peer *from, const void *header) {
    (void)header;
    if (!closed) peer_signal_quietly(from, PACKET_ECHO, NULL, 0);
}

static void echo_arrived(struct peer *from, const void *header) {
    (void)from, (void)header;
    own.echoes_due--;
}

static int64_t answer(uint32_t findings) {
    own.answered = own.noticed;
    atomic_fetch_or(&host()->findings, findings);
    if (atomic_fetch_sub(&host()->unanswered, 1) == 1) segment_wake(0);
    return job.local_rank ? FOREVER : 0;
}

/* Each of these steps returns the nanoseconds until it needs calling again. */
static int64_t take_own_part(int64_t now) {
    uint32_t wave = host()->wave;
    if (wave == own.answered) return FOREVER;
    if (wave != own.noticed) {
        own.noticed = wave;
        own.called = false;
        return 0; /* The wait polls and looks at its condition before it comes here again. */
    }
    if (question_of(wave) == GATHER) {
        int64_t due = stillness_due(now, wave & PROOF_ONLY, &own.doubtful);
        if (due) return due;
        own.activity = stillness_activity();
        return answer(0);
    }
    if (own.echoes_due) return FOREVER;
    if (stillness_activity() != own.activity) return answer(MOVED);
    if (question_of(wave) == FLUSH && !own.called) {
        own.called = true;
        standstill_relieve(); /* Or a token sent later might still get the rank going. */
        /* Also those of communicators that this rank has yet to make, where others may call. */
        for (int number = 0; number < transports_endpoints(); number++)
            call_network_peers(&engine_use_endpoint(number)->peers.all);
        return 0;
    }
    if (question_of(wave) == CONFIRM) {
        own.doubtful |= wait_state.rest.in_tests || stillness_has_doubt();
        report_own_snapshot();
    }
    return answer(own.doubtful ? DOUBTFUL : 0);
}

static void wave_arrived(struct peer *from, const void *header) {
    (void)from;
    lead.asked = *(const uint32_t *)header;
}

static void branch_answered(struct sink *sink) {
    (void)sink;
    lead.branches_due--;
}

static struct sink *answer_arrived(struct link *from, uint8_t kind, const void *header,
                                   const void *payload, size_t bytes) {
    (void)kind, (void)payload;
    if (closed) return NULL;
    struct branch *branch =
        &lead.branches[(boot_host_of(process_rank(from->process)) - 1) % FAN_OUT];
    atomic_fetch_or(&host()->findings, *(const uint32_t *)header);
    char *room = bytes ? bytes_reserve(&branch->snapshots, bytes) : NULL;
    branch->snapshots.length = bytes;
    branch->sink = (struct sink){buffer_of_bytes(room, bytes), .filled = branch_answered};
    return &branch->sink;
}

static void begin_wave(void) {
    lead.begun = lead.asked;
    host()->findings = 0;
    host()->unanswered = job.local_size;
    host()->wave = lead.begun;
    segment_wake_all();
    for (int branch = 1; branch <= FAN_OUT; branch++) {
        int below = job.host * FAN_OUT + branch;
        if (below >= job.host_count) break;
        lead.branches_due++;
        peer_signal_quietly(first_rank_of(below), PACKET_WAVE, &lead.begun, sizeof lead.begun);
    }
}

static void collect_snapshots(void) {
    for (int local_rank = 0; local_rank < job.local_size; local_rank++) {
        const struct debug_record *record = debug_record_of(local_rank);
        bytes_append(&lead.snapshots, segment_at(record->snapshot), record->snapshot_bytes);
    }
    for (struct branch *branch = lead.branches; branch < lead.branches + FAN_OUT; branch++) {
        bytes_append(&lead.snapshots, branch->snapshots.data, branch->snapshots.length);
        bytes_free(&branch->snapshots);
    }
}

static void answer_sent(struct packet *packet) {
    bytes_free(&lead.snapshots);
    packet->sent = NULL;
}

static void pass_answer_up(uint32_t findings) {
    struct peer *above = first_rank_of((job.host - 1) / FAN_OUT);
    lead.answer =
        (struct packet){.payload = buffer_of_bytes(lead.snapshots.data, lead.snapshots.length),
                        .sent = answer_sent,
                        .kind = PACKET_ANSWER,
                        .header_bytes = sizeof(uint64_t)};
    memcpy(lead.answer.header, &findings, sizeof findings);
    if (peer_post_quietly(above, &lead.answer)) answer_sent(&lead.answer);
}

static void decide(uint32_t findings, int64_t now) {
    uint32_t wave = lead.finished;
    if (!(findings & MOVED) && question_of(wave) != CONFIRM) {
        lead.asked = wave + 1;
        return;
    }
    if (!(findings & MOVED)) {
        report_standstill(&lead.snapshots, !(findings & DOUBTFUL));
        wave |= PROOF_ONLY;
    }
    bytes_free(&lead.snapshots);
    if (findings) lead.asked = ((wave & ~QUESTION_BITS) + NEXT_SWEEP) | GATHER;
    lead.not_before = now + settings.deadlock_delay * MILLISECOND;
}

static int64_t lead_host(int64_t now) {
    if (lead.asked != lead.begun) {
        if (now < lead.not_before) return lead.not_before - now;
        int64_t due = question_of(lead.asked) == GATHER
                          ? stillness_due(now, lead.asked & PROOF_ONLY, &(bool){false})
                          : 0;
        if (!due) begin_wave();
        return due;
    }
    if (lead.finished == lead.begun || host()->unanswered || lead.branches_due || lead.answer.sent)
        return FOREVER;
    lead.finished = lead.begun;
    if (question_of(lead.begun) == CONFIRM) collect_snapshots();
    if (job.rank)
        pass_answer_up(host()->findings);
    else
        decide(host()->findings, now);
    return 0;
}

int64_t sweep_take_part(int64_t now) {
    if (settings.on_deadlock == DEADLOCK_IGNORE) return FOREVER;
    int64_t as_leader = job.local_rank ? FOREVER : lead_host(now), as_rank = take_own_part(now);
    return as_leader < as_rank ? as_leader : as_rank;
}

bool sweep_take_part_in_tests(const struct vain_test *test, int64_t now) {
    static _Atomic int64_t next_look;
    static atomic_bool is_suspect;
    if (now < next_look || settings.on_deadlock == DEADLOCK_IGNORE) return is_suspect;
    next_look = now + LOOK_AT_TESTS;
    lock_widen();
    int64_t since = stillness_spinning_since(test, now);
    is_suspect = now - since >= settings.suspicion_delay * MILLISECOND;
    if (!is_suspect) return false;
    /* Only for the moment: nothing would tell that the loop has ended. */
    struct rest before = wait_state.rest;
    wait_state.rest =
        (struct rest){wait_achievements(), since, WAIT_ANY_REQUEST, NULL, test->awaited, true};
    sweep_take_part(now);
    wait_state.rest = before;
    return true;
}

void sweep_open(void) {
    if (job.rank == 0) lead.asked = GATHER;
    peer_on_signal(PACKET_WAVE, wave_arrived);
    packet_handlers[PACKET_ANSWER] = answer_arrived;
    peer_on_signal(PACKET_CALL, call_arrived);
    peer_on_signal(PACKET_ECHO, echo_arrived);
}

void sweep_close(void) {
    closed = true;
}
