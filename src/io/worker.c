/* The thread lives while it has work. */
#include "io/worker.h"

#include "base/memory.h"
#include "os/thread.h"

struct work {
    struct request request;
    struct list queue;
    void (*function)(void *), *argument;
};

static struct list unfinished = LIST_INIT(unfinished);

static void *run(void *unused) {
    engine_enter();
    while (!list_empty(&unfinished)) {
        struct work *work = CONTAINER_OF(unfinished.next, struct work, queue);
        engine_leave();
        work->function(work->argument);
        engine_enter();
        list_remove(&work->queue);
        request_complete(&work->request);
    }
    engine_leave();
    return unused;
}

struct request *worker_start(void (*function)(void *), void *argument) {
    struct work *work = must_have(request_new(sizeof *work, NULL, NULL));
    work->function = function;
    work->argument = argument;
    /* Without the library's prefix it counts as the program's, so its work is no standstill. */
    if (list_empty(&unfinished)) pthread_detach(thread_start("mpi-files", run, NULL));
    list_append(&unfinished, &work->queue);
    return &work->request;
}
