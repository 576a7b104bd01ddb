#include "os/fair_mutex.h"

#include "os/futex.h"

static void show(struct fair_mutex *mutex, bool taken) {
    atomic_store_explicit(&mutex->taken, taken, memory_order_relaxed);
}

bool fair_mutex_try(struct fair_mutex *mutex) {
    if (mutex->overtakes >= MUTEX_OVERTAKES || pthread_mutex_trylock(&mutex->mutex)) return false;
    if (fair_mutex_has_line(mutex)) mutex->overtakes++;
    show(mutex, true);
    return true;
}

void fair_mutex_lock(struct fair_mutex *mutex) {
    if (fair_mutex_try(mutex)) return;
    uint32_t ticket = mutex->next_ticket++;
    _Atomic uint32_t *bell = &mutex->bells[ticket % MUTEX_BELLS],
                     *next = &mutex->bells[(ticket + 1) % MUTEX_BELLS];
    for (uint32_t rings = *bell; mutex->first_ticket != ticket; rings = *bell)
        futex_wait(bell, rings, FOREVER);
    pthread_mutex_lock(&mutex->mutex);
    show(mutex, true);
    mutex->overtakes = 0;
    mutex->first_ticket++;
    ++*next;
    if (fair_mutex_has_line(mutex)) futex_wake_all(next);
}

void fair_mutex_unlock(struct fair_mutex *mutex) {
    show(mutex, false);
    pthread_mutex_unlock(&mutex->mutex);
}
