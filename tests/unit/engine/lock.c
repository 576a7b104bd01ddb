/* The lock excludes, also while it turns into a mutex, and no thread can keep it from another. */
#include "engine/lock.h"
#include "engine/state.h"

#include "deny.h"
#include "unit/unit.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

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

static atomic_bool latecomer_is_done;

static void *come_late(void *unused) {
    engine_enter();
    entries++;
    engine_leave();
    enter_often((void *)ROUNDS);
    latecomer_is_done = true;
    return unused;
}

/* The first thread is in turn outside, inside, in a callback and in a wait. */
static bool stays_exact_through_the_switch(void) {
    pthread_t latecomer;
    int own = 0;
    engine_enter();
    engine_leave();
    if (engine_lock.threaded || pthread_create(&latecomer, NULL, come_late, NULL)) return false;
    for (; !latecomer_is_done; own++) {
        engine_enter();
        int seen = entries;
        engine_enter();
        entries = seen + 1;
        if (own % 2) lock_resume(lock_suspend());
        if (own % 3) lock_step_in(lock_step_out());
        engine_leave();
        engine_leave();
    }
    pthread_join(latecomer, NULL);
    return engine_lock.threaded && entries == own + 1 + ROUNDS;
}

/* A process switches only once. */
static void holds_in_new_processes(bool (*holds)(void)) {
    for (int trial = 0; trial < 20; trial++) {
        int status = -1;
        pid_t child = fork();
        if (!child) _exit(!holds());
        waitpid(child, &status, 0);
        assert_int_equal(status, 0);
    }
}

TEST(a_second_thread_turns_the_lock_into_a_mutex) {
    holds_in_new_processes(stays_exact_through_the_switch);
}

static bool stays_exact_with_no_barrier(void) {
    return deny_system_call(SYS_membarrier) && stays_exact_through_the_switch();
}

static void *help_until_denied_and_after(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        if (round == ROUNDS / 2 && !deny_system_call(SYS_membarrier)) abort();
        while (!lock_enter_as_helper()) sched_yield();
        entries++;
        lock_leave_as_helper();
    }
    latecomer_is_done = true;
    return unused;
}

static bool helper_falls_back_on_the_mutex(void) {
    pthread_t helper;
    int own = 0;
    engine_enter();
    lock_prepare_for_helper();
    engine_leave();
    if (pthread_create(&helper, NULL, help_until_denied_and_after, NULL)) return false;
    for (; !latecomer_is_done; own++) {
        enter_often((void *)1);
        sched_yield();
    }
    pthread_join(helper, NULL);
    return engine_lock.threaded && entries == own + ROUNDS;
}

TEST(a_refused_barrier_turns_the_lock_into_a_mutex) {
    if (prctl(PR_GET_SECCOMP) < 0) skip(); /* qemu-user has no filters. */
    holds_in_new_processes(stays_exact_with_no_barrier);
    holds_in_new_processes(helper_falls_back_on_the_mutex);
}

TEST(a_thread_that_never_pauses_lets_a_waiter_in) {
    engine_enter();
    lock_always_wide();
    engine_leave();
    for (int trial = 0; trial < 20; trial++) {
        pthread_t waiter;
        engine_enter();
        entries = 0;
        assert_int_equal(pthread_create(&waiter, NULL, enter_often, (void *)1), 0);
        while (!lock_wanted_by_program()) sched_yield();
        for (int overtakes = 0; !entries && overtakes <= MUTEX_OVERTAKES; overtakes++) {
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
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_thread_turns_the_lock_into_a_mutex),
        cmocka_unit_test(a_refused_barrier_turns_the_lock_into_a_mutex),
        cmocka_unit_test(a_thread_that_never_pauses_lets_a_waiter_in),
        cmocka_unit_test(many_threads_lose_no_update),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
