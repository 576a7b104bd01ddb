#include "host/contention.h"

#include "boot/boot.h"
#include "host/layout.h"

#include <sched.h>

enum {
    FIRST_ABSTENTION = 4 * MILLISECOND,
    /* Trying a yield again this often loses the waiting ranks a few percent. */
    LONGEST_ABSTENTION = 64 * MILLISECOND,
    TURNS_TO_FORGET = 32,
};

static struct processor_record *this_processor(void) {
    return segment_processor((unsigned)sched_getcpu());
}

static int64_t get(const _Atomic int64_t *field) {
    return atomic_load_explicit(field, memory_order_relaxed);
}

static void set(_Atomic int64_t *field, int64_t value) {
    atomic_store_explicit(field, value, memory_order_relaxed);
}

void contention_note_pause(int64_t now) {
    set(&this_processor()->last_pause, now);
}

void contention_note_yield(int endpoint, bool yields) {
    atomic_store_explicit(&segment_inbox(job.local_rank, endpoint)->reader_yielded_on,
                          yields ? sched_getcpu() + 1 : 0, memory_order_relaxed);
}

void contention_avoid(int local_rank, int endpoint, int64_t now) {
    int here = sched_getcpu();
    cpu_set_t allowed;
    if (segment_inbox(local_rank, endpoint)->reader_yielded_on != here + 1 ||
        sched_getaffinity(0, sizeof allowed, &allowed))
        return;
    cpu_set_t others = allowed;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &others) &&
            (cpu == here || now < get(&segment_processor((unsigned)cpu)->abstain_until)))
            CPU_CLR(cpu, &others);
    if (!sched_setaffinity(0, sizeof others, &others))
        sched_setaffinity(0, sizeof allowed, &allowed);
}

/* One long turn may be chance, so the first brings no abstention. */
void contention_note_return(int64_t paused, int64_t now) {
    struct processor_record *record = this_processor();
    int64_t length = get(&record->abstention);
    if (now - paused < LONG_TURN || now - get(&record->last_pause) < LONG_TURN) {
        if (!length) return;
        set(&record->short_turns, get(&record->short_turns) + 1);
        if (get(&record->short_turns) >= TURNS_TO_FORGET) set(&record->abstention, 0);
        return;
    }
    set(&record->last_pause, now);
    set(&record->short_turns, 0);
    set(&record->abstain_until, now + length);
    set(&record->abstention,
        length ? (int64_t)min_size(4 * (size_t)length, LONGEST_ABSTENTION) : FIRST_ABSTENTION);
}

bool contention_is_recent(int64_t now) {
    return now < get(&this_processor()->abstain_until);
}
