#include "world/dynamic/async_call.h"

#include "engine/wait.h"
#include "host/doorbell.h"
#include "os/thread.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool engine_is_open = true;

static void *run_and_wake(void *argument) {
    struct async_call *call = argument;
    call->run(call);
    call->done = true;
    pthread_mutex_lock(&mutex);
    if (engine_is_open) doorbell_ring_own(0);
    pthread_mutex_unlock(&mutex);
    return NULL;
}

void async_call_start(struct async_call *call, const char *name, void (*run)(struct async_call *)) {
    call->run = run;
    call->done = false;
    call->thread = thread_start(name, run_and_wake, call);
}

void async_call_await(struct async_call *call) {
    struct wait wait = wait_begin_for(NULL, WAIT_OUTSIDER, NULL, NULL);
    while (!call->done) wait_step(&wait);
    wait_end(&wait);
    pthread_join(call->thread, NULL);
}

void async_calls_stop_waking(void) {
    pthread_mutex_lock(&mutex);
    engine_is_open = false;
    pthread_mutex_unlock(&mutex);
}
