#include "transport/burst.h"

#include "transport/transport.h"

/* Being wrong costs a tick, and being wary a tenth of that for each burst. */
enum { MOST_CAUTION = 60, PROMPT_TO_FORGIVE = 128 };
enum { OVERFLOWS_PER_CLOCK = 32 };

struct burst_habit burst_habits[ENDPOINTS];

void burst_judge(struct burst_habit *habit, int64_t now) {
    if (now - habit->open_since >= BURST_LATE) {
        if (burst_may_wait(habit)) /* So that a program that alternates is seldom late. */
            habit->caution = (int)min_size(2 * (size_t)habit->caution + 4, MOST_CAUTION);
        habit->prompt = 0;
    } else if (now - habit->last_counted >= BURST_LATE) { /* Blocking sends poll one by one. */
        habit->last_counted = now;
        if (habit->prompt < PROMPT_TO_FORGIVE)
            habit->prompt++;
        else
            habit->caution = 0;
    }
    habit->open_since = 0;
}

bool burst_grows(int endpoint) {
    struct burst_habit *habit = &burst_habits[endpoint];
    /* Reading the clock for each packet would slow a stream by a tenth (ofi/stream-tiny). */
    if (!habit->open_since || ++habit->overflows % OVERFLOWS_PER_CLOCK == 0)
        burst_extend(habit, clock_nanoseconds());
    return burst_may_wait(habit);
}

void burst_overflowed(const struct transport_host *host, int endpoint) {
    (burst_grows(endpoint) ? host->needs_polling : host->needs_polling_soon)(endpoint);
}
