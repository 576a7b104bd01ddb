/* A mutex that no thread can keep from another. Threads that find it taken line up, and only the
 * first waits on it. Others may pass the line MUTEX_OVERTAKES times, which spares a context switch
 * for each call. All zeroes is an unlocked one. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { MUTEX_OVERTAKES = 256, MUTEX_BELLS = 16 };

struct fair_mutex {
    pthread_mutex_t mutex;
    atomic_bool taken; /* For the inspector. This and the next are written by the holder. */
    atomic_int overtakes;
    _Atomic uint32_t next_ticket, first_ticket;
    _Atomic uint32_t bells[MUTEX_BELLS]; /* By ticket, so that a step of the line wakes few. */
};

bool fair_mutex_try(struct fair_mutex *mutex);
void fair_mutex_lock(struct fair_mutex *mutex);
void fair_mutex_unlock(struct fair_mutex *mutex);

static inline bool fair_mutex_has_line(const struct fair_mutex *mutex) {
    uint32_t first = mutex->first_ticket;
    return mutex->next_ticket != first;
}
