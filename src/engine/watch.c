/* A thread cannot sleep on a futex and on descriptors at once. So sleepers use only the doorbell,
 * and in a job with a network this file's thread rings it when that network has traffic. */
#include "base/error.h"
#include "engine/state.h"
#include "os/thread.h"
#include "transport/shm/doorbell.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

static pthread_t watcher;
static int watched = -1;

static void *watch(void *unused) {
    for (struct epoll_event event;;)
        if (epoll_wait(watched, &event, 1, -1) > 0) doorbell_ring_own();
    return unused;
}

/* One-shot, so that the thread sleeps through traffic that the program is polling for itself. */
static void watch_once(int descriptor) {
    if (watched < 0) {
        watched = epoll_create1(EPOLL_CLOEXEC);
        if (watched < 0)
            fatal("cannot wait for the network: %s; check `ulimit -n`", strerror(errno));
        watcher = thread_start("sluice-watch", watch);
    }
    struct epoll_event event = {.events = EPOLLIN | EPOLLONESHOT};
    if (epoll_ctl(watched, EPOLL_CTL_MOD, descriptor, &event) &&
        epoll_ctl(watched, EPOLL_CTL_ADD, descriptor, &event))
        fatal("cannot wait for the network: %s", strerror(errno));
}

uint32_t watch_arm(void) {
    uint32_t ticket = doorbell_arm();
    for (int index = 0; index < engine.network_count; index++)
        watch_once(engine.networks[index]->descriptor());
    return ticket;
}

void watch_stop(void) {
    if (watched < 0) return;
    pthread_cancel(watcher);
    pthread_join(watcher, NULL);
    close(watched);
    watched = -1;
}
