/* Under MPI_THREAD_MULTIPLE the lock excludes, and no thread can keep it from another. */
#include "engine/lock.h"
#include "engine/state.h"

#include "unit/unit.h"

#include <pthread.h>
#include <sched.h>

enum { THREADS = 20, ROUNDS = 2000 };

static int entries; /* Guarded by the lock. */

static void *enter_often(void *rounds) {
    for (intptr_t round = 0; round < (intptr_t)rounds; round++) {
        engine_enter();
        int seen = entries;
        if (round % 100 == 1) sched_yield();
        entries = seen + 1;
        engine_leave();
    }
    return NULL;
}

TEST(a_thread_that_never_pauses_lets_a_waiter_in) {
    for (int trial = 0; trial < 20; trial++) {
        pthread_t waiter;
        engine_enter();
        entries = 0;
        assert_int_equal(pthread_create(&waiter, NULL, enter_often, (void *)1), 0);
        while (!lock_wanted_by_program()) sched_yield();
        for (int overtakes = 0; !entries && overtakes <= LOCK_OVERTAKES; overtakes++) {
            engine_leave();
            engine_enter();
        }
        assert_int_equal(entries, 1);
        engine_leave();
        pthread_join(waiter, NULL);
    }
}

TEST(many_threads_lose_no_update) {
    pthread_t threads[THREADS];
    entries = 0;
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, enter_often, (void *)ROUNDS), 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    assert_int_equal(entries, THREADS * ROUNDS);
    assert_false(lock_wanted_by_program());
}

int main(void) {
    engine_enter();
    lock_allow_threads();
    engine_leave();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_that_never_pauses_lets_a_waiter_in),
        cmocka_unit_test(many_threads_lose_no_update),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
