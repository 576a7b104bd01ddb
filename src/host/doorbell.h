/* How a sleeping thread is woken. Each endpoint has a doorbell. The sleeper arms its doorbell,
 * looks for work once more, and sleeps. Whoever gives it work publishes that, and then rings the
 * doorbell if it is armed.
 *
 * The ringer uses no fence, which would stall every send until its cache line had crossed. So its
 * store may still be on its way while it reads "not armed" and the sleeper looks in vain. A store
 * lands within microseconds, and the first sleep after arming lasts at most DOORBELL_FIRST_SLEEP,
 * so the look after that one sees it; any later ringer sees the doorbell armed. On ARM the read may
 * also run ahead of the store, but only by what the processor has in flight, which is as brief. */
#pragma once

#include "base/clock.h"
#include "base/compiler.h"

#include <stdatomic.h>

/* Longer than the kernel's tick, so that no timer has to be reprogrammed for it. */
enum { DOORBELL_FIRST_SLEEP = 10 * MILLISECOND, DOORBELL_ARMED = 1 };

/* The low bit says "armed". The rest counts rings, so that no thread misses one. */
struct doorbell {
    _Atomic uint32_t word;
    atomic_uint deputies;  /* Endpoints whose sleepers stand in for this one, as bits. */
    atomic_int local_rank; /* If there are any. */
};

void doorbell_wake(struct doorbell *doorbell);

static inline void doorbell_ring(struct doorbell *doorbell) {
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(atomic_load_explicit(&doorbell->word, memory_order_relaxed) & DOORBELL_ARMED))
        doorbell_wake(doorbell);
}

/* Arms the doorbells of these endpoints of this rank, as bits, for a sleeper on `own`, which is
 * among them. Arm and disarm them under all the engine's locks, in pairs. */
uint32_t doorbell_arm(int own, unsigned endpoints);
void doorbell_disarm(unsigned endpoints);

extern INTERNAL int doorbell_armings; /* Not yet undone. */

/* Sleeps unless it has rung since `ticket` came from doorbell_arm. True if it has. */
bool doorbell_sleep(int own, uint32_t ticket, int64_t nanoseconds);

void doorbell_ring_own(int endpoint);

/* Wakes all of this rank's sleepers, even if a ringer has died half way. Safe in any thread. */
void doorbell_rouse_all(void);
