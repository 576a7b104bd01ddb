#include "host/contention.h"

#include "boot/boot.h"
#include "host/layout.h"

#include <sched.h>

enum {
    FIRST_ABSTENTION = 4 * MILLISECOND,
    /* Trying a yield again this often loses the waiting ranks a few percent. */
    LONGEST_ABSTENTION = 64 * MILLISECOND,
    TURNS_TO_FORGET = 32,
    /* A move takes some 20 us, and the kernel may have had its reasons. */
    BETWEEN_MOVES = 2 * MILLISECOND,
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

/* Within the thread's affinity, which it leaves as it was. */
static void move_to(const cpu_set_t *wanted, const cpu_set_t *allowed) {
    if (!sched_setaffinity(0, sizeof *wanted, wanted))
        sched_setaffinity(0, sizeof *allowed, allowed);
}

/* -1 if ranks are bound to different sets. */
static int find_home(const cpu_set_t *allowed) {
    int place = job.local_rank % job.host_processors;
    for (int cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(allowed) == job.host_processors; cpu++)
        if (CPU_ISSET(cpu, allowed) && !place--) return cpu;
    return -1;
}

void contention_go_home(int64_t now) {
    static _Thread_local struct {
        int processor;
        int64_t next_move;
    } home = {-1, 0};
    cpu_set_t allowed, wanted = {0};
    if (now < home.next_move || sched_getcpu() == home.processor ||
        sched_getaffinity(0, sizeof allowed, &allowed))
        return;
    home.processor = find_home(&allowed);
    home.next_move = now + (home.processor < 0 ? SECOND : BETWEEN_MOVES);
    if (home.processor < 0 || sched_getcpu() == home.processor ||
        now < get(&segment_processor((unsigned)home.processor)->abstain_until))
        return;
    CPU_SET(home.processor, &wanted);
    move_to(&wanted, &allowed);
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
    move_to(&others, &allowed);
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
