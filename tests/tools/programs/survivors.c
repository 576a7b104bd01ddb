/* Usage: survivors FILE VICTIM... Each victim is killed at a random moment of a random program. */
#include "simulation/rank/survivor.h"

#include <dlfcn.h>
#include <signal.h>
#include <time.h>

static int survivors;

static bool some_are_still_to_die(int round) {
    (void)round;
    return crew.members > survivors;
}

static void die_soon(void) {
    const char *given = getenv("LATEST_DEATH"); /* Up to 2000 ms, for slow networks. */
    int latest = 1000000 * (given ? (int)strtol(given, NULL, 10) : 60);
    uint64_t chance = random_seed() * 64 + (uint64_t)rank;
    timer_t timer;
    int delay = 1 + random_below(&chance, latest);
    struct itimerspec time = {.it_value = {delay / 1000000000, delay % 1000000000}};
    struct sigevent death = {.sigev_signo = SIGKILL,
                             .sigev_notify_function = dlsym(RTLD_DEFAULT, "mock_verbs_kill")};
    death.sigev_notify = death.sigev_notify_function ? SIGEV_THREAD : SIGEV_SIGNAL;
    CHECK(!timer_create(CLOCK_MONOTONIC, &death, &timer));
    CHECK(!timer_settime(timer, 0, &time, NULL));
}

int main(int count, char **words) {
    test_start();
    survivors = size - (count - 2);
    for (int i = 2; i < count; i++)
        if (strtol(words[i], NULL, 10) == rank) die_soon();
    const char *left_by_others = getenv("SURVIVORS"); /* For a test that does the killing. */
    if (left_by_others) survivors = (int)strtol(left_by_others, NULL, 10);
    printf("working\n");
    int left = work_and_survive(random_seed(), 1 << 19, words[1], some_are_still_to_die);
    if (crew.me == 0) printf("%d survived\n", left);
    return test_finish();
}
