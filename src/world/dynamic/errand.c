#include "world/dynamic/errand.h"

#include "engine/wait.h"
#include "host/doorbell.h"
#include "os/thread.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool engine_is_open = true;

static void *run_and_wake(void *argument) {
    struct errand *errand = argument;
    errand->run(errand);
    errand->done = true;
    pthread_mutex_lock(&mutex);
    if (engine_is_open) doorbell_ring_own();
    pthread_mutex_unlock(&mutex);
    return NULL;
}

void errand_start(struct errand *errand, const char *name, void (*run)(struct errand *)) {
    errand->run = run;
    errand->done = false;
    errand->thread = thread_start_with(name, run_and_wake, errand);
}

void errand_await(struct errand *errand) {
    struct wait wait = wait_begin_for(WAIT_OUTSIDER, NULL, NULL);
    while (!errand->done) wait_step(&wait);
    wait_end(&wait);
    pthread_join(errand->thread, NULL);
}

void errands_stop_waking(void) {
    pthread_mutex_lock(&mutex);
    engine_is_open = false;
    pthread_mutex_unlock(&mutex);
}
