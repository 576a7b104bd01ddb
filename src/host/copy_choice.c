#include "host/copy_choice.h"

#include "base/clock.h"
#include "host/host.h"

/* Trials begin close together, and end up costing about one part in this many. */
enum { FIRST_TRIAL = 16, TRIAL_SHARE = 128 };

/* The rings' first samples measure page faults, and single trials would not warm them. */
enum { WARM_SAMPLES = 6 };

int64_t copy_clock(void) {
    struct timespec now;
    clock_gettime(host_is_crowded() ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * SECOND + now.tv_nsec;
}

enum copy_way copy_choose(struct copy_choice *choice) {
    uint64_t by_ring = choice->costs[COPY_BY_RING], by_kernel = choice->costs[COPY_BY_KERNEL];
    /* The kernel has to win clearly, since the receiver then pays for data that is not in its
     * cache. */
    enum copy_way best =
        choice->warm_samples == WARM_SAMPLES && by_kernel && 5 * by_kernel < 4 * by_ring
            ? COPY_BY_KERNEL
            : COPY_BY_RING;
    if (++choice->messages < max_size(choice->next_trial, FIRST_TRIAL)) return best;
    size_t ratio = max_size(by_ring, by_kernel) / max_size(min_size(by_ring, by_kernel), 1);
    choice->next_trial = (uint16_t)min_size(4 * (size_t)choice->messages,
                                            TRIAL_SHARE * min_size(max_size(ratio, 1), 16));
    choice->messages = 0;
    return best == COPY_BY_RING ? COPY_BY_KERNEL : COPY_BY_RING;
}

/* An interruption or a page fault only ever adds time, so a rise is believed slowly. */
void copy_record(struct copy_choice *choice, enum copy_way way, int64_t nanoseconds, size_t bytes) {
    size_t before = choice->costs[way],
           sample = min_size((size_t)nanoseconds * 1024 / (bytes / 1024 + 1) + 1, UINT32_MAX);
    choice->warm_samples += way == COPY_BY_RING && choice->warm_samples < WARM_SAMPLES;
    choice->costs[way] = (uint32_t)(before ? min_size(sample, before + before / 8 + 1) : sample);
}

/* A crowded rank's clock does not count waiting anyway. */
void copy_timer_add(struct copy_timer *timer) {
    if (!timer->count++ && host_is_crowded()) timer->since = copy_clock();
}

void copy_timer_hear(struct copy_timer *timer, enum peer_news news) {
    if (!timer->count || timer->has_data || host_is_crowded()) return;
    if (news == PEER_FETCHED)
        timer->since = 0;
    else if (!timer->since)
        timer->since = copy_clock();
    if (news == PEER_SENT_DATA)
        timer->has_data = true;
    else
        timer->is_two_way = news == PEER_FETCHED;
}

void copy_timer_finish(struct copy_timer *timer, size_t bytes, struct copy_choice *choice) {
    timer->bytes += bytes;
    if (--timer->count) return;
    if (choice && timer->bytes >= SHORTEST_TIMED)
        copy_record(choice, COPY_BY_RING, (copy_clock() - timer->since) << timer->is_two_way,
                    timer->bytes);
    *timer = (struct copy_timer){0};
}
