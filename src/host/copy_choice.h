/* Whether a long message from this host goes better through the rings, in two pipelined copies, or
 * by the kernel's one. That depends on the processor, the kernel, the caches and what else runs, so
 * each pair times the way that it uses, and now and then the other. */
#pragma once

#include "base/compiler.h"

enum copy_way { COPY_BY_RING, COPY_BY_KERNEL };

/* The times of shorter messages say more about latency than about copying. */
enum { SHORTEST_TIMED = 32 << 10 };

/* It starts as zeroes. */
struct copy_choice {
    uint32_t costs[2]; /* By way, in nanoseconds for a MiB. */
    uint16_t messages, next_trial;
    uint8_t warm_samples; /* The first few of the rings. */
};

/* In nanoseconds. Where ranks share processors, it stands still while others run. */
int64_t copy_clock(void);

enum copy_way copy_choose(struct copy_choice *choice);
void copy_record(struct copy_choice *choice, enum copy_way way, int64_t nanoseconds, size_t bytes);

/* Times the messages that are on their way through the rings together. The wait for a peer's first
 * answer is left out: if that peer is busy with the kernel's copies, both ends would find the rings
 * slow for ever. It starts as zeroes. */
struct copy_timer {
    int64_t since; /* 0 until the peer has answered. */
    size_t bytes;
    int count;
    bool has_data;
    bool is_two_way; /* The peer fetched data meanwhile, so it has no time to spare for writing. */
};

void copy_timer_add(struct copy_timer *timer);
enum peer_news { PEER_CLEARED, PEER_SENT_DATA, PEER_FETCHED /* By the kernel's copy. */ };
void copy_timer_hear(struct copy_timer *timer, enum peer_news news);
/* Records a sample after the last of them, unless `choice` is NULL. */
void copy_timer_finish(struct copy_timer *timer, size_t bytes, struct copy_choice *choice);

static inline void copy_timer_leave_out(struct copy_timer *timer, int64_t nanoseconds) {
    if (timer->since) timer->since += nanoseconds;
}
