/* How a sleeping rank is woken. The sleeper arms its doorbell, looks for work once more, and
 * sleeps. Whoever gives it work publishes that, and then rings the doorbell if it is armed.
 *
 * The ringer uses no fence, which would stall every send until its cache line had crossed. So its
 * store may still be on its way while it reads "not armed" and the sleeper looks in vain. A store
 * lands within microseconds, and the first sleep after arming lasts at most DOORBELL_FIRST_SLEEP,
 * so the look after that one sees it; any later ringer sees the doorbell armed. */
#pragma once

#include "base/clock.h"
#include "base/compiler.h"

#include <stdatomic.h>

/* Longer than the kernel's tick, so that no timer has to be reprogrammed for it. */
enum { DOORBELL_FIRST_SLEEP = 10 * MILLISECOND, DOORBELL_ARMED = 1 };

/* The low bit says "armed". The rest counts rings, so that no thread misses one. */
struct doorbell {
    _Atomic uint32_t word;
};

void doorbell_wake(struct doorbell *doorbell);

static inline void doorbell_ring(struct doorbell *doorbell) {
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(atomic_load_explicit(&doorbell->word, memory_order_relaxed) & DOORBELL_ARMED))
        doorbell_wake(doorbell);
}

/* This rank's own doorbell. Arm and disarm it under the engine's lock, in pairs. */
uint32_t doorbell_arm(void);
void doorbell_disarm(void);

extern INTERNAL int doorbell_armings; /* Not yet undone. */

/* Sleeps unless it has rung since `ticket` came from doorbell_arm. True if it has. */
bool doorbell_sleep(uint32_t ticket, int64_t nanoseconds);

void doorbell_ring_own(void);
